# chirpgrid_list_source(OUT PART ANALYSIS...)
# Writes a source file that lists one part of each of these analyses, and sets OUT to its path. Each
# analysis defines the function NAME_PART(), and the file defines the list that a header declares.
function(chirpgrid_list_source out part)
  set(analysis workunits/analysis.h "const Analysis*" all_analyses)
  set(searchers gpu/searcher.h SearcherFactory all_searchers)
  set(cuda gpu/cuda/card.h cuda::ScreenerFactory cuda::all_screeners)
  set(opencl gpu/opencl/screeners.h opencl::ScreenerFactory opencl::all_screeners)
  list(POP_FRONT ${part} header type function)
  list(TRANSFORM ARGN APPEND "_${part}()" OUTPUT_VARIABLE calls)
  list(JOIN calls ";\n${type} " declarations)
  list(JOIN calls ", " calls)
  set(${out} ${CMAKE_CURRENT_BINARY_DIR}/${part}_list.cc PARENT_SCOPE)
  file(CONFIGURE OUTPUT ${part}_list.cc @ONLY CONTENT [[
#include "@header@"
namespace chirpgrid {
@type@ @declarations@;
auto @function@() -> const std::vector<@type@>& {
  static const std::vector<@type@> list{@calls@};
  return list;
}
}
]])
endfunction()

# chirpgrid_list_library(NAME PART)
# That list for CHIRPGRID_ANALYSES, linked with each one's library chirpgrid_NAME_PART. It is alone
# in its object file, so a program that has a longer list of its own never links it.
function(chirpgrid_list_library name part)
  chirpgrid_list_source(source ${part} ${CHIRPGRID_ANALYSES})
  list(TRANSFORM CHIRPGRID_ANALYSES REPLACE ".+" "chirpgrid_\\0_${part}" OUTPUT_VARIABLE parts)
  chirpgrid_library(${name} SOURCES ${source} PUBLIC ${parts})
endfunction()
