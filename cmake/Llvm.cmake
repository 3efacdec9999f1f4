# LLVM's library, for tests and benchmarks alone. Its own CMake package would also need all that it was built with.
include_guard(GLOBAL)
find_program(LLVM_CONFIG llvm-config-22 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
add_library(wavesmith_llvm INTERFACE)
target_include_directories(wavesmith_llvm SYSTEM INTERFACE ${llvm_prefix}/include)
target_link_directories(wavesmith_llvm INTERFACE ${llvm_prefix}/lib)
target_link_libraries(wavesmith_llvm INTERFACE LLVM-22)
