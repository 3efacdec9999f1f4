# The library in process, beside LLVM's. scripts/bench-library builds and runs it.
find_package(benchmark REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Llvm.cmake)

add_executable(library_bench library.cpp llvm.cpp run.cpp)
target_compile_definitions(library_bench PRIVATE WAVESMITH_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
target_include_directories(library_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(library_bench PRIVATE
  wavesmith::static wavesmith_llvm lldELF lldCommon z zstd benchmark::benchmark_main)
