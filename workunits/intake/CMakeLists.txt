# Apart, because the analyses use it.
chirpgrid_library(chirpgrid_recording_splitter
  SOURCES recording_splitter.cc
  PUBLIC chirpgrid_split)

chirpgrid_library(chirpgrid_intake
  SOURCES input_walk.cc recording_flags.cc request.cc search_plan.cc unit_making.cc
  PUBLIC chirpgrid_command_line chirpgrid_formats chirpgrid_recordings chirpgrid_signals
    chirpgrid_split)
