# graphrun_add_plugin(NAME SOURCE...) builds NAME.so, a library of nodes for a graph's `plugins:`.
function(graphrun_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE graphrun::graphrun)
  # Hidden symbols keep one plugin's inline code, built with its own flags, out of another's.
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden
                                           VISIBILITY_INLINES_HIDDEN ON)
  target_link_options(${name} PRIVATE LINKER:--no-undefined LINKER:-Bsymbolic-functions)
endfunction()
