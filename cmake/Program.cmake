# The wavesmith program. Linked statically it starts twice as fast, which is most of the time that a small kernel takes.
include(CheckLinkerFlag)

set(static_by_default OFF)
if(NOT WAVESMITH_SANITIZE AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  check_linker_flag(CXX -static WAVESMITH_CAN_LINK_STATICALLY)
  set(static_by_default ${WAVESMITH_CAN_LINK_STATICALLY})
endif()
option(WAVESMITH_STATIC_PROGRAM "Link the program statically" ${static_by_default})

file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cli/*.cpp)
add_executable(wavesmith_program ${program_sources})
add_executable(wavesmith::program ALIAS wavesmith_program)
set_target_properties(wavesmith_program PROPERTIES OUTPUT_NAME wavesmith EXPORT_NAME program)
target_compile_options(wavesmith_program PRIVATE $<$<CONFIG:Release>:-Os>)
target_compile_definitions(wavesmith_program PRIVATE WAVESMITH_VERSION="${PROJECT_VERSION}")
target_link_libraries(wavesmith_program PRIVATE wavesmith_core)
if(WAVESMITH_SANITIZE OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_compile_definitions(wavesmith_program PRIVATE WAVESMITH_SANITIZED)
endif()
if(WAVESMITH_SANITIZE)
  target_precompile_headers(wavesmith_program PRIVATE ${WAVESMITH_COMMON_HEADERS})
  target_compile_options(wavesmith_program PRIVATE
    $<$<CXX_COMPILER_ID:Clang>:-fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/cmake/sanitizer-ignore.txt>)
endif()
# Libraries are linked by name (`yaml`, `z`), not by the path of a shared object, so that this picks their archives.
if(WAVESMITH_STATIC_PROGRAM)
  target_link_options(wavesmith_program PRIVATE -static -Wl,--gc-sections)
endif()
