chirpgrid_test(trust_test
  SOURCES hoarding_test.cc omissions_test.cc siege.cc test_units_test.cc
  LIBRARIES chirpgrid_server_testing nlohmann_json::nlohmann_json)
