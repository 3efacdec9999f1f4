// Everything that one run of the assembler knows. The functions that work on it are in the headers below.
#pragma once

#include <deque>
#include <memory>
#include <memory_resource>
#include <string>
#include <vector>

#include "assembler/expression.hpp"
#include "assembler/input.hpp"
#include "assembler/options.hpp"
#include "assembler/sections.hpp"
#include "assembler/statement.hpp"
#include "assembler/symbols.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

/// The state of a family of directives, made when the source first uses one.
class Extension {
 public:
  virtual ~Extension() = default;

  /// Before each instruction's bytes, while this is Assembler::instruction_hook.
  virtual void at_instruction(Assembler& /*as*/, std::string_view /*mnemonic*/) {}

  /// After each label that the source names, while this is Assembler::label_hook.
  virtual void at_label(Assembler& /*as*/, SymbolId /*label*/, std::string_view /*where*/) {}

  /// At the end of the source. It may emit anything.
  virtual void before_layout(Assembler& /*as*/) {}

  /// Every label has its offset. It may add sections and labels, and emit or overwrite bytes, but leave no Gap.
  virtual void after_layout(Assembler& /*as*/) {}
};

struct Assembler {
  explicit Assembler(const AssemblerOptions& given) : options(given), target(given.target) {}

  const AssemblerOptions& options;
  Target target;

  // Input.
  const char* at = nullptr;    // the cursor
  const char* end = nullptr;   // of the text being read
  std::string_view directive;  // the name of the one being carried out
  std::deque<Source> sources;  // the first is the main file
  std::vector<Call> calls;

  // Output.
  std::vector<Symbol> symbols;
  std::vector<Node> nodes;
  std::vector<OpenSection> sections;
  std::vector<Patch> patches;
  SectionId section = 0;
  std::vector<std::string_view> file_symbols;  // from `.file "name"`
  std::vector<Diagnostic> diagnostics;
  std::uint32_t error_count = 0;

  std::vector<std::pair<const void*, std::unique_ptr<Extension>>> extensions;
  Extension* instruction_hook = nullptr;
  Extension* label_hook = nullptr;
};

/// The assembler's one T, which derives from Extension. Their hooks run in the order in which they were made.
template <typename T>
T& extension(Assembler& as) {
  static constexpr char key = 0;
  for (const auto& [owner, state] : as.extensions) {
    if (owner == &key) return static_cast<T&>(*state);
  }
  return static_cast<T&>(*as.extensions.emplace_back(&key, std::make_unique<T>()).second);
}

/// Starts the register counts of a kernel again, as `.amdgpu_hsa_kernel` does.
void start_kernel_scope(Assembler& as);

/// With native options, takes the wave size for the code at `kernel` from its descriptor.
void declare_wave_size(Assembler& as, SymbolId kernel, bool wave32);

}  // namespace wavesmith::core
