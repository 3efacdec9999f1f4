#include "fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  wavesmith::fuzzing::fuzz({data, size});
  return 0;
}
