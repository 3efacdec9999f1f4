// What LLVM's instruction descriptors say, behind an interface that needs none of its headers.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace wavesmith::testing {

/// Each is a phrase such as `reads exec`, `writes scc`, `1 results` or `load`.
using Facts = std::set<std::string>;

/// For each line, the facts of the instruction that LLVM assembles it to, or nothing if LLVM refuses it.
std::vector<std::optional<Facts>> llvm_facts(const std::vector<std::string>& lines, const std::string& processor,
                                             const std::string& attributes);

/// LLVM is no judge of what it has dropped, or of what only a later version has.
bool llvm_knows_processor(const std::string& name);
bool llvm_knows_mnemonic(const std::string& name);

}  // namespace wavesmith::testing
