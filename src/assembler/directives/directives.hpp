// The table of directives. Each family lists its own, next to the functions that carry them out.
#pragma once

#include <span>
#include <string_view>

namespace wavesmith::core {

struct Target;
enum class Quirk : std::uint8_t;

struct Assembler;

/// `run` starts with Assembler::at after the name, and leaves it in the last line that it reads, before that line's
/// end. In assembly output, a directive that prints nothing itself is shown as it was written.
struct Directive {
  std::string_view name;  // in lower case, with the dot
  void (*run)(Assembler& as);
};

using Directives = std::span<const Directive>;

struct KnownDirective {
  const Directive* directive = nullptr;
  bool moves_on = false;  // it may leave the statement, so it checks the end itself
  bool echoes = false;    // assembly output shows it as it was written
};

void register_directives(Assembler& as);

/// KnownDirective::moves_on, by a name in lower case.
bool moves_on(const Assembler& as, std::string_view name);

/// Carries out the directive with that name, in any case. Assembler::at is after the name.
void run_directive(Assembler& as, std::string_view name);

/// Carries out `name = ...`, with Assembler::at at the expression.
void read_assignment(Assembler& as, std::string_view name, bool assignable);

/// Fails unless the dialect has the directive that is being carried out. A block is passed over up to `last` first.
void require_quirk(Assembler& as, Quirk quirk, std::string_view last = {});

void define_target_symbols(Assembler& as);

/// Takes what a directive's name for the target says about the dialect, and fails if it is another target's.
/// Returns the target that it names.
Target follow_target_name(Assembler& as, std::string_view name, std::string_view where);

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
