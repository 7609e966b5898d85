# What `cmake --install` puts where. Each component is one Debian package.

include(GNUInstallDirs)

if(CHIRPGRID_BOINC)
  add_subdirectory(boinc)
endif()

# gpuclient starts its helpers from its own folder, so that folder is private and bin/ gets a link.
set(private_dir lib/chirpgrid)
set(staged ${CMAKE_CURRENT_BINARY_DIR})

set(sides client)
if(CHIRPGRID_SERVER)
  list(APPEND sides server)
  install(TARGETS gpuserver DESTINATION bin COMPONENT server)
  install(FILES nginx/mirror.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/chirpgrid-server/examples
    COMPONENT server)
endif()
install(TARGETS gpuclient gpuclient-opencl gpuclient-probe DESTINATION ${private_dir} COMPONENT client)
file(CREATE_LINK ../${private_dir}/gpuclient ${staged}/gpuclient SYMBOLIC)
install(FILES ${staged}/gpuclient DESTINATION bin COMPONENT client)

# As plain files, the workers go on finding cuFFT in the toolkits that built them.
foreach(worker cuda cuda12)
  install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gpuclient-${worker}
    DESTINATION ${private_dir} COMPONENT ${worker} OPTIONAL)
endforeach()

function(install_generated side kind name destination)
  set(file ${staged}/gpu${side}.${kind})
  install(CODE "execute_process(
    COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} \"$<TARGET_FILE:gpu${side}>\" --generate ${kind}
    OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)" COMPONENT ${side})
  install(FILES ${file} DESTINATION ${destination} RENAME ${name} COMPONENT ${side})
endfunction()

foreach(side ${sides})
  set(program gpu${side})
  set(share ${CMAKE_INSTALL_DATADIR})
  install_generated(${side} man ${program}.1 ${CMAKE_INSTALL_MANDIR}/man1)
  install_generated(${side} bash ${program} ${share}/bash-completion/completions)
  install_generated(${side} fish ${program}.fish ${share}/fish/vendor_completions.d)
  install_generated(${side} zsh _${program} ${share}/zsh/site-functions)

  install(FILES systemd/${program}.service DESTINATION lib/systemd/system COMPONENT ${side})
  foreach(kind sysusers tmpfiles)
    install(FILES systemd/${program}.${kind} DESTINATION lib/${kind}.d
      RENAME chirpgrid-${side}.conf COMPONENT ${side})
  endforeach()

  set(docs ${share}/doc/chirpgrid-${side})
  install(FILES settings/${program}.toml DESTINATION ${docs}/examples COMPONENT ${side})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${docs} COMPONENT ${side})
endforeach()
install(FILES slurm/chirpgrid.sbatch DESTINATION ${share}/doc/chirpgrid-client/examples
  COMPONENT client)
