cmake_minimum_required(VERSION 3.25)
project(wavesmith VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Assembler, linker, disassembler and checker for AMD GPU machine code")

option(WAVESMITH_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

include(cmake/IsaTables.cmake)
include(cmake/Library.cmake)
include(cmake/Program.cmake)

if(WAVESMITH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
