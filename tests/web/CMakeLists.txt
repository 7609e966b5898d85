chirpgrid_test(web_test SOURCES web_test.cc LIBRARIES chirpgrid_web)

# The system's Python, since that is the one that has the system's packages. All its tests share
# one filled server, so they are one test to CTest.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME Site WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMAND ${SYSTEM_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
    --programs=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set_tests_properties(Site PROPERTIES TIMEOUT ${CHIRPGRID_TEST_TIMEOUT_S} COST 100
  ENVIRONMENT TEST_TIMEOUT_S=${CHIRPGRID_TEST_TIMEOUT_S})
