add_subdirectory(search)
add_subdirectory(formats)
add_subdirectory(synth)
add_subdirectory(split)
