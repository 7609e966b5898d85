# They share one installed wheel, one search and one server, so they are one test to CTest.
add_test(NAME Python COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set_tests_properties(Python PROPERTIES TIMEOUT ${CHIRPGRID_TEST_TIMEOUT_S} COST 100)
