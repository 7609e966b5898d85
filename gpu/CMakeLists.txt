chirpgrid_library(chirpgrid_thread_pool SOURCES cpu/thread_pool.cc PUBLIC Threads::Threads)

foreach(analysis ${CHIRPGRID_ANALYSES})
  add_subdirectory(${analysis})
endforeach()
chirpgrid_list_library(chirpgrid_searcher_list searchers)

add_subdirectory(probe)
add_subdirectory(worker)
add_subdirectory(opencl)
if(CHIRPGRID_HAS_CUDA)
  add_subdirectory(cuda)
endif()
