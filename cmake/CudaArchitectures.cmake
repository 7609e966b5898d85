# Which compute capabilities, such as 86, the CUDA worker is built for.

# The capabilities of this machine's NVIDIA cards. It gives "all" for a card that no driver can name
# yet, so that the build works once a driver does.
function(chirpgrid_find_cards result)
  cmake_parse_arguments(ARG "" "ROOT" "" ${ARGN})  # Tests make up a file system there.
  find_program(nvidia_smi nvidia-smi PATHS ${ARG_ROOT}/usr/lib/wsl/lib NO_CACHE)
  execute_process(COMMAND ${nvidia_smi} --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE answer RESULT_VARIABLE failed ERROR_QUIET TIMEOUT 30)
  if(NOT failed AND answer MATCHES "^([0-9]+\\.[0-9]\n)+$")
    string(REPLACE "." "" answer "${answer}")
    string(REGEX MATCHALL "[0-9]+" cards "${answer}")
    set(${result} ${cards} PARENT_SCOPE)
    return()
  endif()

  file(GLOB signs ${ARG_ROOT}/dev/nvidiactl ${ARG_ROOT}/usr/lib/wsl/lib/libcuda.so.1)
  file(GLOB devices ${ARG_ROOT}/sys/bus/pci/devices/*/modalias)
  foreach(device ${devices})
    file(STRINGS ${device} nvidia_display REGEX "^pci:v000010DE.*bc03")
    list(APPEND signs ${nvidia_display})
  endforeach()
  if(signs)
    set(${result} all PARENT_SCOPE)
  else()
    set(${result} "" PARENT_SCOPE)
  endif()
endfunction()

# The capabilities, rising, that this toolkit should make machine code for. The arguments are those
# of cards, or "all".
function(chirpgrid_choose_architectures result toolkit_version)
  # Machine code runs on later cards of its own major version, so 86 serves 89 too.
  set(known 75 80 86 90)
  # CUDA 13 has dropped these, and 12.0 cannot yet emulate half precision for the oldest.
  if(toolkit_version VERSION_GREATER_EQUAL 12.4 AND toolkit_version VERSION_LESS 13)
    list(PREPEND known 50 60 70)
  endif()
  if(toolkit_version VERSION_GREATER_EQUAL 12.8)
    list(APPEND known 100 120)
  endif()

  set(chosen "")
  foreach(card ${ARGN})
    if(card STREQUAL "all")
      list(APPEND chosen ${known})
      continue()
    elseif(NOT card MATCHES "^[0-9]+$")
      message(FATAL_ERROR "CHIRPGRID_CUDA_ARCHITECTURES has '${card}'. "
        "It takes native, all, or compute capabilities such as 86.")
    endif()
    # A card that is too old gets the oldest, so that `gpuclient doctor` can say what it needs.
    list(GET known 0 nearest)
    foreach(architecture ${known})
      if(architecture LESS_EQUAL card)
        set(nearest ${architecture})
      endif()
    endforeach()
    list(APPEND chosen ${nearest})
  endforeach()
  list(REMOVE_DUPLICATES chosen)
  list(SORT chosen COMPARE NATURAL)
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()
