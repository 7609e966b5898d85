add_executable(make_units_for_tests make_units.cc)
target_link_libraries(make_units_for_tests PRIVATE chirpgrid_formats chirpgrid_synth)

# The quick ones. scripts/check-release.sh runs the rest.
foreach(topic boinc containers install mirrors)
  add_test(NAME Deploy.${topic} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${PROJECT_BINARY_DIR}
    -m "not slow" ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set_tests_properties(Deploy.${topic} PROPERTIES LABELS deploy
    TIMEOUT ${CHIRPGRID_TEST_TIMEOUT_S}
    SKIP_REGULAR_EXPRESSION "No module named pytest;= [0-9]+ skipped(, [0-9]+ (deselected|warnings?))* in ")
endforeach()
