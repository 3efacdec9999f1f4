# scripts/fuzz runs these. Without libFuzzer they are only compiled, so that they keep up with the library.
add_library(fuzz_entry OBJECT entry.cpp)
target_link_libraries(fuzz_entry PUBLIC wavesmith_core)

# Tracing comparisons halves the speed, and helps only where files have magic numbers.
if(WAVESMITH_SANITIZE MATCHES fuzzer)
  get_target_property(untraced wavesmith_core SOURCES)
  list(FILTER untraced EXCLUDE REGEX "/src/object/")
  set_property(SOURCE ${untraced} TARGET_DIRECTORY wavesmith_core APPEND
    PROPERTY COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
endif()

foreach(name assembler binary decoder emulator linker metadata)
  if(WAVESMITH_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp)
    target_compile_options(fuzz_${name} PRIVATE -O0)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE fuzz_entry)
endforeach()
