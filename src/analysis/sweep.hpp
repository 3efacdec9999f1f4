// A bound on the registers of a kernel that calls nothing, from one pass over its bytes. Compiled code repeats itself,
// so few instructions are decoded, and this takes a fraction of the time that following the code does.
#pragma once

#include <optional>
#include <vector>

#include "analysis/registers.hpp"

namespace wavesmith::core {

class RegisterSweep {
 public:
  /// `code_size` is that of all the code.
  explicit RegisterSweep(std::size_t code_size);

  /// Nothing if execution may leave these bytes, or if some are no instruction or change the VGPRs' banks.
  std::optional<Extents> extents_of(Bytes code, const Target& target);

 private:
  struct Known {
    std::uint64_t first_words = 0;
    std::uint32_t third_word = 0;
    std::int32_t distance = 0;  // of a branch
    std::uint16_t vgprs = 0, agprs = 0, sgprs = 0;
    std::uint8_t size = 0;
    bool wave32 : 1 = false;
    bool uses_vcc : 1 = false;
    bool may_be_last : 1 = false;
  };

  Known& slot_for(std::uint64_t words) { return known_[(words * 0x9e3779b97f4a7c15 >> 32) & (known_.size() - 1)]; }
  const Known* look_up(Bytes code, const Target& target);

  std::vector<Known> known_;
  std::size_t budget_;  // in bytes: kernels may share code, but not without end
};

}  // namespace wavesmith::core
