# chirpgrid_library(NAME [OPTIMIZED] SOURCES ... [PUBLIC ...] [PRIVATE ...])
# A static library whose headers are included by their path from the repository root. SOURCES may be
# patterns, so that a library can be a folder.
function(chirpgrid_library name)
  cmake_parse_arguments(ARG "OPTIMIZED" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_SOURCES})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  if(ARG_OPTIMIZED)
    target_compile_options(${name} PRIVATE ${CHIRPGRID_OPTIMIZED_OPTIONS})
  endif()
endfunction()

# chirpgrid_embed(TARGET NAME [ROOT FOLDER] FILE...)
# Lets the target include NAME, which holds the files as Embed.cmake writes them.
function(chirpgrid_embed target name)
  set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  cmake_parse_arguments(ARG "" ROOT "" ${ARGN})
  add_custom_command(OUTPUT ${name} DEPENDS ${script} ${ARG_UNPARSED_ARGUMENTS}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${name} "-DINPUTS=${ARG_UNPARSED_ARGUMENTS}"
      -DROOT=${ARG_ROOT} -P ${script} VERBATIM)
  add_custom_target(${target}_files DEPENDS ${name})
  add_dependencies(chirpgrid_generated_sources ${target}_files)
  add_dependencies(${target} ${target}_files)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# chirpgrid_test(NAME SOURCES ... [LIBRARIES ...])
# A GoogleTest program, each of whose cases is a CTest test.
function(chirpgrid_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE
    ${ARG_LIBRARIES} chirpgrid_test_support GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES TIMEOUT ${CHIRPGRID_TEST_TIMEOUT_S})
endfunction()

# The targets of a folder and of all below it.
function(chirpgrid_targets_under result folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child ${children})
    chirpgrid_targets_under(more ${child})
    list(APPEND targets ${more})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# The full paths of a target's sources, and the folder that holds their properties.
function(chirpgrid_sources_of result folder target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(own_folder ${target} SOURCE_DIR)
  list(TRANSFORM sources PREPEND ${own_folder}/ REGEX "^[^/]")
  set(${result} ${sources} PARENT_SCOPE)
  set(${folder} ${own_folder} PARENT_SCOPE)
endfunction()
