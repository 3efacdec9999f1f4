// Directives that choose the section, and those that write to a section of their own.
#include <elf.h>

#include <algorithm>

#include "assembler/input/pasted_text.hpp"
#include "assembler/listing.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

constexpr std::uint64_t loaded = SHF_ALLOC, code = loaded | SHF_EXECINSTR, data = loaded | SHF_WRITE;
constexpr std::uint64_t merged_strings = SHF_MERGE | SHF_STRINGS;
constexpr std::uint32_t call_graph_type = 0x6fff4c09;

constexpr Spelling flag_letters[] = {
    {"a", SHF_ALLOC},   {"e", SHF_EXCLUDE}, {"x", SHF_EXECINSTR},  {"w", SHF_WRITE}, {"M", SHF_MERGE},
    {"S", SHF_STRINGS}, {"T", SHF_TLS},     {"o", SHF_LINK_ORDER}, {"G", SHF_GROUP}, {"R", SHF_GNU_RETAIN}};
constexpr Spelling flag_words[] = {
    {"alloc", SHF_ALLOC}, {"execinstr", SHF_EXECINSTR}, {"write", SHF_WRITE}, {"tls", SHF_TLS}};
constexpr Spelling type_names[] = {{"progbits", SHT_PROGBITS},
                                   {"nobits", SHT_NOBITS},
                                   {"note", SHT_NOTE},
                                   {"init_array", SHT_INIT_ARRAY},
                                   {"fini_array", SHT_FINI_ARRAY},
                                   {"preinit_array", SHT_PREINIT_ARRAY},
                                   {"unwind", SHT_X86_64_UNWIND},
                                   {"llvm_call_graph_profile", call_graph_type},
                                   {"llvm_offloading", 0x6fff4c0b}};

struct Convention {
  enum class Reach : std::uint8_t {
    family,  // the name, or the name and a dot and more
    name,
    fixed,  // the name, whatever the directive says
  };
  std::string_view name;
  Reach reach;
  std::uint64_t flags;
  std::uint32_t type = SHT_PROGBITS;
  std::uint32_t entry_size = 0;
};

using enum Convention::Reach;
constexpr Convention conventions[] = {
    {".text", family, code},
    {".rodata.cst4", fixed, loaded | SHF_MERGE, SHT_PROGBITS, 4},
    {".rodata.cst8", fixed, loaded | SHF_MERGE, SHT_PROGBITS, 8},
    {".rodata.cst16", fixed, loaded | SHF_MERGE, SHT_PROGBITS, 16},
    {".rodata.cst32", fixed, loaded | SHF_MERGE, SHT_PROGBITS, 32},
    {".rodata", family, loaded},
    {".data", family, data},
    {".bss", family, data, SHT_NOBITS},
    {".tdata", family, data | SHF_TLS},
    {".tbss", family, data | SHF_TLS, SHT_NOBITS},
    {".init_array", family, data, SHT_INIT_ARRAY},
    {".fini_array", family, data, SHT_FINI_ARRAY},
    {".preinit_array", family, data, SHT_PREINIT_ARRAY},
    {".rodata1", name, loaded},
    {".data1", name, data},
    {".init", name, code},
    {".fini", name, code},
    {".eh_frame", fixed, loaded},
    {".gcc_except_table", fixed, loaded},
    {".debug_str.dwo", fixed, merged_strings | SHF_EXCLUDE, SHT_PROGBITS, 1},
    {".debug_str", fixed, merged_strings, SHT_PROGBITS, 1},
    {".debug_line_str", fixed, merged_strings, SHT_PROGBITS, 1},
};

Convention convention_for(std::string_view section) {
  for (const Convention& known : conventions) {
    if (section.size() < 2 || section[1] != known.name[1] || !section.starts_with(known.name)) continue;
    if (section.size() == known.name.size() || (known.reach == family && section[known.name.size()] == '.'))
      return known;
  }
  if (section.starts_with(".debug_") && section.ends_with(".dwo")) return {section, fixed, SHF_EXCLUDE};
  return {section, name, 0, std::uint32_t(section.starts_with(".note") ? SHT_NOTE : SHT_PROGBITS)};
}

void go_to(Assembler& as, SectionId id) {
  as.previous_section = std::exchange(as.section, id);
  if (as.listing != nullptr && (id != as.previous_section || !as.section_listed)) list_section(as);
  as.section_listed = true;
}

std::uint32_t read_subsection(Assembler& as) {
  if (at_end(as)) return 0;
  const Number number = read_number(as);
  if (!fits_unsigned(number.value, 31)) fail(as, number.where, "a subsection's number is from 0 to 2147483647");
  return std::uint32_t(number.value);
}

void usual_section(Assembler& as) {
  const std::string_view section = as.directive;
  if (std::ranges::any_of(section, [](char c) { return c >= 'A' && c <= 'Z'; }))
    as.directive = keep(as, lower_case(section));
  const Convention usual = convention_for(as.directive);
  const std::uint32_t subsection = read_subsection(as);
  go_to(as, subsection_of(as, section_named(as, as.directive, usual.type, usual.flags), subsection));
}

struct Request {
  SectionKey key;
  std::uint64_t flags = 0;
  std::optional<std::uint32_t> type;
  std::uint64_t entry_size = 0;
  std::uint32_t subsection = 0;
  bool comdat = false;
};

std::string_view read_section_name(Assembler& as) {
  if (peek(as) == '"') return read_name(as);
  const char* first = as.at;
  as.at = word_end(first);
  refuse_lookalikes(as, as.at);
  while (!at_statement_end(as.at) && *as.at != ',' && skip_space(as.at) == as.at) ++as.at;
  if (as.at == first) fail_expected(as, "a section's name");
  return between(first, as.at);
}

std::uint64_t value_named(Assembler& as, std::span<const Spelling> known, std::string_view word,
                          std::string_view what) {
  const auto found = std::ranges::find(known, word, &Spelling::name);
  if (found == known.end()) fail(as, word, format("unknown section {} '{}'", what, word));
  return found->value;
}

// The word after the next comma, if it is this one.
bool accept_word(Assembler& as, std::string_view word) {
  if (peek(as) != ',' || word_at(skip_space(as.at + 1)) != word) return false;
  as.at = skip_space(as.at + 1) + word.size();
  return true;
}

void read_flags(Assembler& as, Request& request) {
  if (peek(as) == '#') {
    while (accept(as, '#')) {
      request.flags |= value_named(as, flag_words, read_name(as), "flag");
      if (peek(as) == ',' && *skip_space(as.at + 1) == '#') ++as.at;
    }
    return;
  }
  if (peek(as) != '"') fail_expected(as, "the section's flags in quotes");
  const std::string_view letters = read_name(as);
  NumberToken number;
  SyntaxError error;
  if (const char* at = letters.data(); is_digit(*at) && scan_number(at, number, error) && at == end_of(letters)) {
    if (number.real || number.value >> 32 != 0) fail(as, letters, "a section's flags must be from 0 to 0xffffffff");
    request.flags = std::uint32_t(number.value);
    return;
  }
  for (const char& letter : letters) {
    if (letter != '?') request.flags |= value_named(as, flag_letters, {&letter, 1}, "flag");
  }
  if (letters.find('?') != std::string_view::npos) {
    const OpenSection& last = as.sections[whole_section(as, as.section)];
    request.key.group = last.group;
    request.comdat = last.comdat;
  }
}

std::uint32_t read_type(Assembler& as) {
  if (!accept(as, '@') && !accept(as, '%') && peek(as) != '"') fail_expected(as, "a section type such as @progbits");
  if (!is_digit(peek(as))) return std::uint32_t(value_named(as, type_names, read_name(as), "type"));
  const Number type = read_number(as);
  if (!fits_unsigned(type.value, 32)) fail(as, type.where, "a section's type must be from 0 to 0xffffffff");
  return std::uint32_t(type.value);
}

void read_details(Assembler& as, Request& request) {
  const auto next_is = [&](std::string_view what) {
    if (!accept(as, ',')) fail_expected(as, format("a comma and {}", what));
  };
  if (accept(as, ',')) request.type = read_type(as);
  if ((request.flags & SHF_MERGE) != 0) {
    next_is("the type and the size of an entry");
    const Number size = read_number(as);
    if (size.value <= 0) fail(as, size.where, "the size of an entry must be positive");
    request.entry_size = std::uint64_t(size.value);
  }
  if ((request.flags & SHF_LINK_ORDER) != 0 && !accept_word(as, "0")) {
    next_is("a symbol in the section that this one goes with");
    const std::string_view linked = read_name(as);
    request.key.linked_to = find_symbol(as, linked);
    if (as.symbols[request.key.linked_to].kind != SourceSymbol::Kind::label)
      fail(as, linked, format("'{}' is no label", linked));
  }
  if ((request.flags & SHF_GROUP) != 0) {
    next_is("the group's name");
    request.key.group = symbol_named(as, is_digit(peek(as)) ? read_number(as).where : read_name(as));
    request.comdat = accept_word(as, "comdat");
  }
  if (accept_word(as, "unique")) {
    next_is("a number");
    const Number unique = read_number(as);
    if (std::uint64_t(unique.value) >= request.key.unique)
      fail(as, unique.where, "the number must be from 0 to 4294967294");
    request.key.unique = std::uint32_t(unique.value);
  }
}

Request read_request(Assembler& as, bool with_subsection) {
  Request request{{read_section_name(as)}};
  if (!accept(as, ',')) return request;
  if (with_subsection && peek(as) != '"' && peek(as) != '#') {
    request.subsection = read_subsection(as);
    if (!accept(as, ',')) return request;
  }
  read_flags(as, request);
  read_details(as, request);
  if (request.key.group != 0) request.flags |= SHF_GROUP;
  return request;
}

SectionId read_section(Assembler& as, bool with_subsection) {
  const Request request = read_request(as, with_subsection);
  expect_end(as);
  const Convention usual = convention_for(request.key.name);
  const std::uint32_t type = request.type.value_or(usual.type);
  const std::uint64_t flags = request.flags | (usual.reach == fixed ? usual.flags & loaded : usual.flags);
  const SectionId id = usual.reach == fixed && request.key == SectionKey{request.key.name}
                           ? section_named(as, usual.name, usual.type, usual.flags, usual.entry_size)
                           : section_with_key(as, request.key, type, flags, request.entry_size);
  OpenSection& section = as.sections[id];
  if (const SourceSymbol& namesake = as.symbols[find_symbol(as, section.name)];
      id + 1 == as.sections.size() && namesake.kind == SourceSymbol::Kind::label && namesake.type != STT_SECTION &&
      namesake.section != id) {
    fail(as, request.key.name, format("'{}' is already the name of a label", section.name));
  }
  section.comdat |= request.comdat;
  const auto check = [&](std::string_view what, std::uint64_t before, std::uint64_t now) {
    if (before == now) return;
    report(as, Severity::error, request.key.name,
           format("the {} of '{}' cannot change from {:#x} to {:#x}", what, section.name, before, now));
  };
  if (request.type) check("type", section.type, type);
  if (request.type || request.flags != 0) {
    check("flags", section.flags, flags);
    check("entry size", section.entry_size, request.entry_size);
  }
  return subsection_of(as, id, request.subsection);
}

void push_section(Assembler& as) {
  const SectionId id = read_section(as, true);
  as.section_stack.emplace_back(as.section, as.previous_section);
  go_to(as, id);
}

void pop_section(Assembler& as) {
  if (as.section_stack.empty()) fail(as, as.directive, "this .popsection has no .pushsection");
  const auto [section, previous] = as.section_stack.back();
  as.section_stack.pop_back();
  if (section != 0) go_to(as, section);
  as.previous_section = previous;
}

void previous_section(Assembler& as) {
  if (as.previous_section == 0) fail(as, as.directive, "no section came before this one");
  go_to(as, as.previous_section);
}

void subsection(Assembler& as) {
  const std::uint32_t number = read_subsection(as);
  go_to(as, subsection_of(as, here(as).section, number));
}

template <typename Write>
void write_aside(Assembler& as, SectionId id, Write write) {
  list(as, "\t{}\t{}", as.directive, between(skip_space(end_of(as.directive)), as.at));
  const SectionId section = std::exchange(as.section, id);
  write();
  as.section = section;
}

void identify(Assembler& as) {
  const std::string text = read_string(as) + '\0';
  write_aside(as, section_named(as, ".comment", SHT_PROGBITS, merged_strings, 1), [&] {
    if (here(as).offset == 0) emit_zeros(as, 1);
    emit_text(as, text);
  });
}

void version_note(Assembler& as) {
  const std::string text = read_string(as) + '\0';
  write_aside(as, section_named(as, ".note", SHT_NOTE, 0), [&] {
    for (const std::uint64_t word : {text.size(), std::size_t{0}, std::size_t{NT_VERSION}}) emit_integer(as, word, 4);
    emit_text(as, text);
    emit_alignment(as, 4);
  });
}

void call_graph_edge(Assembler& as) {
  std::array<Expression, 2> ends;
  for (Expression& end : ends) {
    end = reference(as, symbol_named(as, read_name(as)));
    expect(as, ',');
  }
  const Number count = read_number(as);
  if (count.value < 0) fail(as, count.where, "the count is negative");
  write_aside(as, section_named(as, ".llvm.call-graph-profile", call_graph_type, SHF_EXCLUDE, 8), [&] {
    for (const Expression& end : ends) {
      as.fixups.add({here(as), position_of(as, as.directive), end.deferred, Fixup::Kind::relocation});
    }
    emit_integer(as, std::uint64_t(count.value), 8);
  });
}

constexpr Directive section_table[] = {
    {".section", [](Assembler& as) { go_to(as, read_section(as, false)); }},
    {".pushsection", push_section},
    {".popsection", pop_section},
    {".previous", previous_section},
    {".subsection", subsection},
    {".text", usual_section},
    {".data", usual_section},
    {".bss", usual_section},
    {".rodata", usual_section},
    {".tdata", usual_section},
    {".tbss", usual_section},
    {".ident", identify},
    {".version", version_note},
    {".cg_profile", call_graph_edge},
};

}  // namespace

Directives section_directives() { return section_table; }
std::span<const Spelling> section_flag_letters() { return flag_letters; }
std::span<const Spelling> section_type_names() { return type_names; }

}  // namespace wavesmith::core
