# Each source would spend two seconds on parsing the same library headers. GCC can reuse them only
# under the same options, so they are precompiled once for each level of optimisation.

function(chirpgrid_precompile name)
  cmake_parse_arguments(ARG "" "" "HEADERS;OPTIONS;LIBRARIES" ${ARGN})
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  target_compile_options(${name} PRIVATE ${ARG_OPTIONS})
  target_link_libraries(${name} PRIVATE protobuf::libprotobuf ${ARG_LIBRARIES})
  list(TRANSFORM ARG_HEADERS REPLACE ".+" "<\\0>")
  target_precompile_headers(${name} PRIVATE ${ARG_HEADERS})
  set_property(GLOBAL APPEND PROPERTY CHIRPGRID_PRECOMPILED ${name})
endfunction()

# Gives the target those headers that were compiled with its own options, if any were.
function(chirpgrid_reuse_headers target)
  get_property(options TARGET ${target} PROPERTY COMPILE_OPTIONS)
  list(REMOVE_ITEM options -w)
  get_property(candidates GLOBAL PROPERTY CHIRPGRID_PRECOMPILED)
  foreach(headers ${candidates})
    get_property(their_options TARGET ${headers} PROPERTY COMPILE_OPTIONS)
    if(target IN_LIST candidates OR NOT "${options}" STREQUAL "${their_options}")
      continue()
    endif()
    target_precompile_headers(${target} REUSE_FROM ${headers})
    target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:${headers},COMPILE_DEFINITIONS>)
    target_compile_options(${target} PRIVATE $<TARGET_PROPERTY:${headers},COMPILE_OPTIONS>)
    get_property(flags TARGET ${headers} PROPERTY COMPILE_FLAGS)
    chirpgrid_sources_of(sources folder ${target})
    foreach(source ${sources})
      get_property(own_options SOURCE ${source} DIRECTORY ${folder} PROPERTY COMPILE_OPTIONS)
      if(own_options)
        set_property(SOURCE ${source} DIRECTORY ${folder} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
        set(flags "")  # They would hold back a source that asks for more optimisation.
      endif()
    endforeach()
    set_target_properties(${target} PROPERTIES COMPILE_FLAGS "${flags}")
  endforeach()
endfunction()

set(common_headers
  algorithm array atomic bit chrono cmath complex condition_variable deque functional future map
  memory mutex numbers numeric optional queue random set span string thread unordered_map vector
  fmt/core.h google/protobuf/generated_message_reflection.h google/protobuf/message.h
  google/protobuf/reflection_ops.h google/protobuf/wire_format.h)
set(program_headers ${common_headers}
  filesystem fstream sstream variant google/protobuf/map_field.h
  nlohmann/json.hpp spdlog/spdlog.h ${CMAKE_CURRENT_LIST_DIR}/extern_templates.h)

chirpgrid_precompile(chirpgrid_optimized_headers HEADERS ${common_headers}
  OPTIONS ${CHIRPGRID_OPTIMIZED_OPTIONS} LIBRARIES fmt::fmt)
chirpgrid_precompile(chirpgrid_program_headers HEADERS ${program_headers} LIBRARIES spdlog::spdlog)
# In code that only moves messages, these passes and the inlining of long functions take a sixth of
# the compiler's time, and gain little.
if(CHIRPGRID_JOINED_LIBRARIES AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set_target_properties(chirpgrid_program_headers PROPERTIES COMPILE_FLAGS "-fno-dse -fno-tree-pta \
-fno-forward-propagate -fno-ipa-modref -fno-tree-bit-ccp -fno-tree-dominator-opts -fno-tree-reassoc \
-fno-tree-sink -fno-tree-slsr -fno-inline-functions-called-once -fstack-reuse=none \
--param=max-inline-insns-single=12")
endif()
if(CHIRPGRID_TESTS)
  find_package(GTest REQUIRED)
  chirpgrid_precompile(chirpgrid_test_headers HEADERS ${program_headers} gmock/gmock.h
    OPTIONS -O0 LIBRARIES spdlog::spdlog GTest::gmock)
endif()

chirpgrid_targets_under(targets ${PROJECT_SOURCE_DIR})
foreach(target ${targets})
  get_target_property(type ${target} TYPE)
  if(type MATCHES "^(EXECUTABLE|OBJECT_LIBRARY|STATIC_LIBRARY)$")
    chirpgrid_reuse_headers(${target})
  endif()
endforeach()
