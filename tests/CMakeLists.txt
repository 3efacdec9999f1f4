# The folders mirror src/. Each becomes one test program.
find_package(GTest REQUIRED)

add_library(test_support STATIC support/samples.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC wavesmith_core)

file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_compile_options(${folder}_test PRIVATE -O0)
  wavesmith_unite_folders(${folder}_test)
  target_link_libraries(${folder}_test PRIVATE test_support GTest::gmock GTest::gtest_main)
  target_compile_definitions(${folder}_test PRIVATE WAVESMITH_BUILD_DIR="${PROJECT_BINARY_DIR}")
  add_dependencies(${folder}_test wavesmith_program)
  add_test(NAME ${folder} COMMAND ${folder}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

add_dependencies(api_test wavesmith_shared)

# A real client of code objects.
target_link_libraries(object_test PRIVATE amd_comgr)
target_compile_definitions(object_test PRIVATE WAVESMITH_PROGRAM="$<TARGET_FILE:wavesmith_program>")

set_source_files_properties(isa/generator_test.cpp PROPERTIES COMPILE_DEFINITIONS WAVESMITH_ISAGEN="${WAVESMITH_ISAGEN}")

# The differential tester, in a quick run.
add_executable(differ_seeds ${PROJECT_SOURCE_DIR}/tools/differ/seeds.cpp)
target_link_libraries(differ_seeds PRIVATE test_support)
set(differ ${PROJECT_SOURCE_DIR}/tools/differ/differ.py --build ${PROJECT_BINARY_DIR})
foreach(job forms mnemonics differences)
  add_test(NAME ${job}_against_llvm COMMAND ${differ} ${job})
endforeach()
add_test(NAME mutants_against_llvm COMMAND ${differ} mutants --rate 0.3)
foreach(job mnemonics aliases words)
  add_test(NAME spelled_${job}_against_llvm COMMAND ${PROJECT_SOURCE_DIR}/tools/differ/spellings.py --build ${PROJECT_BINARY_DIR} ${job})
endforeach()

# The fuzzers' seeds come from the examples and the tests, and must keep up with them.
add_test(NAME fuzz_seeds COMMAND ${PROJECT_SOURCE_DIR}/fuzz/seeds.py ${PROJECT_BINARY_DIR} seeds)

include(${PROJECT_SOURCE_DIR}/cmake/Llvm.cmake)
target_link_libraries(codec_test PRIVATE wavesmith_llvm)
