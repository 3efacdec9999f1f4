#include "isa/dialect.hpp"

#include <iterator>
#include <string>

#include "base/format.hpp"

namespace wavesmith::core {

#include "isa/dialects.inc"

Dialect Dialect::with_version(unsigned version) const {
  std::string known;
  for (unsigned i = 0; i < std::size(llvm_versions); ++i) {
    if (llvm_versions[i] == version) return {std::uint8_t(i << layer_count | number % (1U << layer_count))};
    known += format("{}{}", i == 0 ? "" : " or ", llvm_versions[i]);
  }
  throw_error("the LLVM version must be {}, not {}", known, version);
}

}  // namespace wavesmith::core
