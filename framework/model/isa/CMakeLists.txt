# The instruction set: the families, and the table that finds an instruction among them.
# decoder/family.h says how to add an instruction.

add_subdirectory(decoder)
add_subdirectory(arithmetic)
add_subdirectory(control)
add_subdirectory(memory)
add_subdirectory(matrix)
add_subdirectory(texture)
add_subdirectory(tma)
add_subdirectory(warpgroup)

_warpcheck_folder(
  SOURCES instruction_set.cc
  USES model/isa/arithmetic model/isa/control model/isa/matrix model/isa/memory model/isa/tma
    model/isa/texture model/isa/warpgroup)
