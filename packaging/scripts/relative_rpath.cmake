# cmake -DFILE=BINARY -P relative_rpath.cmake: the compiler adds its own folder to the places where a binary looks for
# libraries. On another machine, anyone might own that folder.
file(READ_ELF "${FILE}" RPATH places)
list(FILTER places INCLUDE REGEX "^[$]ORIGIN")
list(JOIN places : places)
file(RPATH_SET FILE "${FILE}" NEW_RPATH "${places}")
