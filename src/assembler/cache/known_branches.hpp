// A compiler's branches all differ in their label, so the InstructionCache is of no use to them. This remembers what
// is left when the label is taken away.
#pragma once

#include <string>
#include <vector>

#include "base/name_table.hpp"
#include "codec/instruction.hpp"

namespace wavesmith::core {

class KnownBranches {
 public:
  /// Null unless the mnemonic has been seen with nothing but a label after it.
  [[nodiscard]] const Instruction* find(std::string_view mnemonic) const {
    const std::uint32_t number = index_.find(mnemonic, MnemonicOf{branches_});
    return number != 0 ? &branches_[number - 1].instruction : nullptr;
  }

  void add(std::string_view mnemonic, const Instruction& instruction) {
    std::uint32_t& number = index_.entry(mnemonic, MnemonicOf{branches_});
    if (number != 0) return;
    branches_.push_back({std::string(mnemonic), instruction});
    number = std::uint32_t(branches_.size());
  }

 private:
  struct Branch {
    std::string mnemonic;
    Instruction instruction;
  };

  struct MnemonicOf {
    const std::vector<Branch>& branches;
    std::string_view operator()(std::uint32_t number) const { return branches[number - 1].mnemonic; }
  };

  NameIndex index_;  // to one more than the index
  std::vector<Branch> branches_;
};

}  // namespace wavesmith::core
