# Builds the generator and runs it on isa/. It rewrites only the files whose text changes.
file(GLOB_RECURSE isagen_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/isagen/*.cpp)
file(GLOB_RECURSE isa_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/isa/*.isa)
add_executable(isagen EXCLUDE_FROM_ALL ${isagen_sources})
target_compile_options(isagen PRIVATE -O1)
target_include_directories(isagen PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tools/isagen)
set(WAVESMITH_ISAGEN $<TARGET_FILE:isagen> CACHE STRING "The generator, which may come from another build")

set(WAVESMITH_GENERATED ${PROJECT_BINARY_DIR}/generated)
set(isa_outputs features.hpp processors.inc dialects.hpp dialects.inc vocabulary.hpp tables.inc counters.hpp dependencies.inc
  natives.hpp operations.inc formulas.inc loops.inc scalars.inc updates.inc omissions.txt)
list(TRANSFORM isa_outputs PREPEND ${WAVESMITH_GENERATED}/isa/)
add_custom_command(
  OUTPUT ${WAVESMITH_GENERATED}/stamp
  BYPRODUCTS ${isa_outputs}
  COMMAND ${WAVESMITH_ISAGEN} ${PROJECT_SOURCE_DIR}/isa ${WAVESMITH_GENERATED}/isa
  COMMAND ${CMAKE_COMMAND} -E touch ${WAVESMITH_GENERATED}/stamp
  DEPENDS ${WAVESMITH_ISAGEN} ${isa_files}
  COMMENT "Generating tables from isa/")
add_custom_target(wavesmith_isa_tables DEPENDS ${WAVESMITH_GENERATED}/stamp)
