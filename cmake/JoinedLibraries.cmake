# A third of the time that a library takes to compile goes on templates that its neighbours
# instantiate too. So a clean build compiles groups of libraries as one source file each. The
# libraries remain as empty archives that bring in their group, so nothing else needs to know.
# File-local names must be unique within a group.

# Hands the target's sources to the group, but for those with options of their own.
function(chirpgrid_move_sources target group)
  chirpgrid_sources_of(sources folder ${target})
  foreach(source ${sources})
    get_property(own_options SOURCE ${source} DIRECTORY ${folder} PROPERTY COMPILE_OPTIONS)
    get_property(apart SOURCE ${source} DIRECTORY ${folder} PROPERTY SKIP_UNITY_BUILD_INCLUSION)
    if(source MATCHES "\\.cc$" AND NOT own_options AND NOT apart)
      target_sources(${group} PRIVATE ${source})
      set_property(SOURCE ${source} DIRECTORY ${folder} PROPERTY HEADER_FILE_ONLY ON)
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(${group} PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${group} PRIVATE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
endfunction()

# chirpgrid_join(GROUP FOLDER [ALSO TARGET...] [EXCEPT TARGET...])
# Joins the libraries under a folder. Number crunching stays apart.
function(chirpgrid_join group folder)
  cmake_parse_arguments(ARG "" "" "ALSO;EXCEPT" ${ARGN})
  add_library(${group} STATIC)
  add_dependencies(${group} chirpgrid_generated_sources)
  chirpgrid_targets_under(targets ${PROJECT_SOURCE_DIR}/${folder})
  foreach(target ${ARG_ALSO} ${targets})
    get_target_property(type ${target} TYPE)
    get_target_property(options ${target} COMPILE_OPTIONS)
    if(type STREQUAL "STATIC_LIBRARY" AND NOT "-O3" IN_LIST options AND NOT target IN_LIST ARG_EXCEPT)
      chirpgrid_move_sources(${target} ${group})
      target_link_libraries(${group} PRIVATE ${target})
      target_link_libraries(${target} INTERFACE $<LINK_ONLY:${group}>)
    endif()
  endforeach()
endfunction()

# Tests link the group too, so the program's main gets another name there.
function(chirpgrid_join_program group program)
  chirpgrid_move_sources(${program} ${group})
  get_target_property(libraries ${program} LINK_LIBRARIES)
  target_link_libraries(${group} PRIVATE ${libraries})
  set_property(TARGET ${program} PROPERTY LINK_LIBRARIES ${group})
  string(MAKE_C_IDENTIFIER ${program}_main main)
  set_target_properties(${group} PROPERTIES UNITY_BUILD_CODE_BEFORE_INCLUDE "#define main ${main}")
  file(CONFIGURE OUTPUT ${main}.cc CONTENT "int ${main}(int, char**);
int main(int argc, char** argv) { return ${main}(argc, argv); }\n")
  target_sources(${program} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${main}.cc)
  set_target_properties(${program} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endfunction()

# The CUDA worker and the probe link none of these, and so stay free of FFTW.
chirpgrid_join(chirpgrid_joined_client client)
chirpgrid_join_program(chirpgrid_joined_client gpuclient)
# A program may replace the list of analyses with its own.
chirpgrid_join(chirpgrid_joined_workunits workunits
  ALSO chirpgrid_command_line EXCEPT chirpgrid_analyses)
if(CHIRPGRID_SERVER)
  chirpgrid_join_program(chirpgrid_joined_workunits chirpgrid-planted)
  # In two parts, so that no compiler needs more than 2 GB.
  chirpgrid_join(chirpgrid_joined_server server EXCEPT chirpgrid_web)
  chirpgrid_join(chirpgrid_joined_site server/web)
  chirpgrid_join_program(chirpgrid_joined_site gpuserver)
endif()

# Each generated source has the same two file-local names. Later versions of protoc have more.
if(Protobuf_VERSION MATCHES "^3\\.21\\.")
  chirpgrid_join(chirpgrid_joined_messages proto)
  target_compile_options(chirpgrid_joined_messages PRIVATE -w)
  set_target_properties(chirpgrid_joined_messages PROPERTIES
    UNITY_BUILD_UNIQUE_ID FILE_ID
    UNITY_BUILD_CODE_BEFORE_INCLUDE [[
#define CHIRPGRID_PASTE(a, b) a##b
#define CHIRPGRID_UNIQUE(name, id) CHIRPGRID_PASTE(name, id)
#define schemas CHIRPGRID_UNIQUE(schemas_, FILE_ID)
#define file_default_instances CHIRPGRID_UNIQUE(instances_, FILE_ID)]])
endif()
