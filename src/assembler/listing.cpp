#include "assembler/listing.hpp"

#include <elf.h>

#include <algorithm>

#include "syntax/print.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

constexpr std::size_t comment_column = 40;

std::string section_name(std::string_view name) {
  return name.find('$') != std::string_view::npos ? format("\"{}\"", name) : spell_name(name);
}

std::string section_attributes(const Assembler& as, const OpenSection& section) {
  std::string text = "\"";
  for (const Spelling& flag : section_flag_letters()) {
    if ((section.flags & flag.value) != 0) text += flag.name;
  }
  const auto types = section_type_names();
  const auto type = std::ranges::find(types, section.type, &Spelling::value);
  text += type != types.end() ? format("\",@{}", type->name) : format("\",@{:#x}", section.type);
  if (section.entry_size != 0) text += format(",{}", section.entry_size);
  if ((section.flags & SHF_LINK_ORDER) != 0) {
    text += "," + (section.linked_to != 0 ? spell_name(as.symbols[section.linked_to].name) : "0");
  }
  if (section.group != 0)
    text += format(",{}{}", spell_name(as.symbols[section.group].name), section.comdat ? ",comdat" : "");
  if (section.unique != SectionKey().unique) text += format(",unique,{}", section.unique);
  return text;
}

}  // namespace

void list_label(Assembler& as, SymbolId label) { list(as, "{}:", spell_name(as.symbols[label].name)); }

void list_bytes(Assembler& as, std::string_view bytes) {
  if (as.listing == nullptr || bytes.empty()) return;
  if (bytes.size() == 1) {
    list(as, "\t.byte\t{}", std::uint8_t(bytes[0]));
  } else if (bytes.back() == '\0') {
    list(as, "\t.asciz\t{}", quote(bytes.substr(0, bytes.size() - 1)));
  } else {
    list(as, "\t.ascii\t{}", quote(bytes));
  }
}

void list_section(Assembler& as) {
  if (as.listing == nullptr) return;
  const OpenSection& section = as.sections[whole_section(as, as.section)];
  const std::uint32_t subsection = as.sections[as.section].subsection;
  if ((section.name == ".text" || section.name == ".data") && section.unique == SectionKey().unique &&
      section.group == 0) {
    list(as, "\t{}{}", section.name, subsection != 0 ? format("\t{}", subsection) : "");
    return;
  }
  list(as, "\t.section\t{},{}", section_name(section.name), section_attributes(as, section));
  if (subsection != 0) list(as, "\t.subsection\t{}", subsection);
}

void append_instruction(TextBuffer& out, const Instruction& instruction, const Target& target,
                        const Instruction* encoded, std::string_view symbolic, const OperandFixup& fixup) {
  constexpr std::size_t longest_comment = comment_column + 16 + std::size_t{5} * max_instruction_size;
  char* const start = put(out.reserve(max_instruction_text + 2 * symbolic.size() + longest_comment), '\t');
  char* at = print_instruction(start, instruction, target, symbolic);
  if (encoded != nullptr) {
    char* const comment = std::max(at + 1, start + comment_column);
    std::fill(at, comment, ' ');
    at = put(comment, "; encoding: ");
    for (unsigned i = 0; i < encoded->size; ++i) {
      at = put(at, i == 0 ? '[' : ',');
      const bool waits = fixup.deferred != 0 && i - fixup.offset < size_of(fixup);
      at = waits ? put(at, 'A') : put_hex_digits(put(at, "0x"), encoded->bytes[i], 2);
    }
    at = put(at, ']');
  }
  out.commit(put(at, '\n'));
}

void list_instruction(Assembler& as, const ParsedInstruction& parsed) {
  const OperandFixup& fixup = parsed.fixup;
  const std::string symbolic = fixup.deferred != 0 ? expression_text(as, {.deferred = fixup.deferred}) : "";
  const bool shown = as.options.show_encoding;
  append_instruction(*as.listing, parsed.instruction, as.target, shown ? &parsed.instruction : nullptr, symbolic,
                     fixup);
  if (!shown || fixup.deferred == 0) return;
  const std::string kind =
      fixup.kind == OperandFixup::Kind::branch
          ? "fixup_si_sopp_br"
          : format("FK_{}_{}", is_pc_relative(as, fixup.deferred) ? "PCRel" : "Data", size_of(fixup));
  list(as, "{:{}};   fixup A - offset: {}, value: {}, kind: {}", "", comment_column, fixup.offset, symbolic, kind);
}

}  // namespace wavesmith::core
