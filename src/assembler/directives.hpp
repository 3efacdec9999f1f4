// The table of directives. Each family lists its own, next to the functions that carry them out.
#pragma once

#include <span>
#include <string_view>

namespace wavesmith::core {

struct Assembler;

/// `run` starts with Assembler::at after the name, and leaves it in the last line that it reads, before that line's
/// end. In assembly output, a directive that prints nothing itself is shown as it was written.
struct Directive {
  std::string_view name;  // in lower case, with the dot
  void (*run)(Assembler& as);
};

using Directives = std::span<const Directive>;

Directives conditional_directives();
Directives macro_directives();
Directives control_directives();
Directives data_directives();
Directives section_directives();
Directives symbol_directives();
Directives target_directives();

/// Kernel descriptors and metadata.
Directives abi_directives();

/// `.file`, `.loc` and `.cfi_*`.
Directives debug_directives();

/// Called before the first statement if DebugOptions::generate is set.
void start_source_debug_info(Assembler& as);

}  // namespace wavesmith::core
