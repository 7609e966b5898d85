cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/../../../cmake/CudaArchitectures.cmake)

set(root ${CMAKE_CURRENT_BINARY_DIR}/made_up_machine)
file(REMOVE_RECURSE ${root})
set(ENV{PATH} ${root}/bin)
set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)

function(expect_build toolkit_version expected)
  chirpgrid_find_cards(cards ROOT ${root})
  chirpgrid_choose_architectures(chosen ${toolkit_version} ${cards})
  if(NOT "${chosen}" STREQUAL "${expected}")
    message(SEND_ERROR "CUDA ${toolkit_version} builds '${chosen}', and not '${expected}'")
  endif()
endfunction()

function(let_driver_say script)
  file(WRITE ${root}/bin/nvidia-smi "#!/bin/sh\n${script}\n")
  file(CHMOD ${root}/bin/nvidia-smi PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endfunction()

# Another maker's card and NVIDIA's audio device are no reason to compile kernels.
set(devices ${root}/sys/bus/pci/devices)
file(WRITE ${devices}/a/modalias "pci:v00001002d0000744Csv00001002sd00000E3Bbc03sc00i00\n")
file(WRITE ${devices}/b/modalias "pci:v000010DEd000022BAsv000010DEsd0000167Cbc04sc03i00\n")
expect_build(13.0 "")

# A card with no driver, or with one that fails or cannot name it.
file(WRITE ${devices}/c/modalias "pci:v000010DEd00002684sv000010DEsd0000167Cbc03sc00i00\n")
expect_build(13.0 "75;80;86;90;100;120")
let_driver_say("echo 'Driver/library version mismatch 580.1'; exit 18")
expect_build(12.4 "50;60;70;75;80;86;90")
let_driver_say("echo 8.6; echo '[N/A]'")
expect_build(12.0 "75;80;86;90")

let_driver_say("echo 12.0; echo 8.9; echo 8.6; echo 6.1")
expect_build(13.0 "75;86;120")
expect_build(12.4 "60;86;90")
