// Assembly output: the source after macros, in LLVM's spelling.
#pragma once

#include <string_view>

#include "assembler/state.hpp"
#include "base/format.hpp"

namespace wavesmith::core {

/// Adds a line, if there is a listing.
template <typename... Args>
void list(Assembler& as, fmt::format_string<Args...> text, Args&&... args) {
  if (as.listing != nullptr) as.listing->append(fmt::format(text, std::forward<Args>(args)...) + '\n');
}

void list_label(Assembler& as, SymbolId label);
void list_bytes(Assembler& as, std::string_view bytes);
void list_section(Assembler& as);
void list_instruction(Assembler& as, const ParsedInstruction& parsed);

/// An indented line. With `encoded`, its bytes follow in a comment, where those of a `fixup` are the letter A.
void append_instruction(TextBuffer& out, const Instruction& instruction, const Target& target,
                        const Instruction* encoded, std::string_view symbolic = {}, const OperandFixup& fixup = {});

inline unsigned size_of(const OperandFixup& fixup) {
  return fixup.kind == OperandFixup::Kind::inline_integer ? 1 : 2U << unsigned(fixup.kind);
}

/// The letters of `.section`'s flags, and the names of its types.
struct Spelling {
  std::string_view name;
  std::uint64_t value;
};
std::span<const Spelling> section_flag_letters();
std::span<const Spelling> section_type_names();

}  // namespace wavesmith::core
