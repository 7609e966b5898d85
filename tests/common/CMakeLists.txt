chirpgrid_test(common_test
  SOURCES files_test.cc sqlite_test.cc text_test.cc
  LIBRARIES chirpgrid_common chirpgrid_sqlite)

find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME SystemCallsStayInTheirFiles COMMAND ${SYSTEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/os_calls_test.py)
