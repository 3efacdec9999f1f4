// The directives that become ELF notes: HSA and PAL metadata, and the name of the ISA.
#include <algorithm>
#include <map>

#include "assembler/directives/abi.hpp"
#include "base/format.hpp"
#include "isa/triple.hpp"
#include "object/elf/elf.hpp"
#include "object/metadata/metadata.hpp"

namespace wavesmith::core {
namespace {

void emit_note(Assembler& as, std::string_view owner, std::uint32_t type, Bytes contents) {
  const SectionId before = as.section;
  switch_section(as, section_named(as, ".note", SHT_NOTE, as.target.os == Os::amdhsa ? SHF_ALLOC : 0));
  emit_integer(as, owner.size() + 1, 4);
  emit_integer(as, contents.size(), 4);
  emit_integer(as, type, 4);
  emit_text(as, owner);
  emit_zeros(as, 1);
  emit_alignment(as, 4);
  emit_bytes(as, contents);
  emit_alignment(as, 4);
  switch_section(as, before);
}

bool is_one_of(char byte, std::string_view bytes) { return bytes.find(byte) != bytes.npos; }

constexpr auto starts_comment_or_quote = [] {
  std::array<bool, 256> table{};
  for (const char byte : std::string_view(";/#'\"")) table[std::uint8_t(byte)] = true;
  return table;
}();

// Where the assembler's comment starts in a line of YAML. YAML's own may stay unless its bytes could be refused.
std::size_t comment_start(std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char byte = line[i];
    if (!starts_comment_or_quote[std::uint8_t(byte)]) continue;
    if (byte == ';' || line.substr(i).starts_with("//")) return i;
    if (byte == '/' || (i > 0 && !is_one_of(line[i - 1], " \t[{,'"))) continue;
    if (byte == '#') {
      if (std::any_of(line.begin() + i, line.end(), [](char later) { return std::uint8_t(later) > '~'; })) return i;
      continue;
    }
    for (++i; i < line.size() && line[i] != byte; ++i) {
      if (byte == '"' && line[i] == '\\') ++i;
    }
  }
  return line.size();
}

// The block as libyaml takes it, with every byte in its old line and column. A tab indents by one, as in LLVM.
std::string plain_yaml(std::string_view block) {
  std::string yaml;
  yaml.reserve(block.size());
  bool in_comment = false;
  while (!block.empty()) {
    const std::string_view line = block.substr(0, block.find('\n'));
    block.remove_prefix(std::min(block.size(), line.size() + 1));
    std::size_t indent = 0;
    for (; indent < line.size(); ++indent) {
      const std::string_view pair = line.substr(indent, 2);
      if (pair == (in_comment ? "*/" : "/*")) {
        in_comment = !in_comment;
        ++indent;
      } else if (!in_comment && line[indent] != ' ' && line[indent] != '\t') {
        break;
      }
    }
    const std::string_view rest = line.substr(indent);
    yaml.append(indent, ' ').append(rest.substr(0, comment_start(rest))).append(1, '\n');
    if (rest.starts_with("-\t")) {
      for (auto at = yaml.begin() + yaml.rfind('\n', yaml.size() - 2) + indent + 2; *at == '\t'; ++at) *at = ' ';
    }
  }
  return yaml;
}

// The word at a line and column of the block, or else the directive's name.
std::string_view place_in(std::string_view block, const MetadataError& error, std::string_view otherwise) {
  for (std::uint32_t line = 0; line < error.line && !block.empty(); ++line) {
    block.remove_prefix(std::min(block.size() - 1, block.find('\n')) + 1);
  }
  if (block.empty()) return otherwise;
  const std::string_view line = block.substr(0, block.find('\n'));
  const std::string_view rest = line.substr(std::min<std::size_t>(error.column, line.size()));
  return rest.substr(0, rest.find_first_of(" \t\r:,]}"));
}

MetadataLimits limits_of(const Assembler& as) {
  return {as.options.limits.metadata_depth, has(as, Quirk::metadata_aliases) ? as.options.limits.metadata_aliases : 0};
}

std::vector<std::uint8_t> read_metadata(Assembler& as, MetadataKind kind, std::string_view last) {
  const std::string_view name = as.directive;
  const std::string_view block = read_lines_until(as, last);
  try {
    const bool is_plain =
        std::ranges::none_of(std::string_view(";/#\t"), [&](char byte) { return is_one_of(byte, block); });
    return metadata_from_yaml(is_plain ? block : plain_yaml(block), kind, limits_of(as),
                              has(as, Quirk::metadata_as_written) ? MetadataStyle::as_written : MetadataStyle::llvm);
  } catch (const MetadataError& error) {
    fail(as, place_in(block, error, name), error.what());
  }
}

// An object has one PAL note, at its end: either a block, or pairs, which add up.
struct PalNote : Extension {
  std::vector<std::uint8_t> document;
  std::map<std::uint32_t, std::uint32_t> registers;

  void before_layout(Assembler& as) override {
    std::vector<std::uint32_t> words;
    for (const auto& [number, value] : registers) words.insert(words.end(), {number, value});
    const Bytes pairs(reinterpret_cast<const std::uint8_t*>(words.data()), 4 * words.size());
    if (!document.empty()) {
      emit_note(as, "AMDGPU", note_amdgpu_metadata, document);
      if (!prints_text(as)) return;
      print_text(as, format("\t.amdgpu_pal_metadata\n{}\t.end_amdgpu_pal_metadata\n",
                            metadata_to_yaml(document, MetadataKind::pal, limits_of(as))));
    } else if (!pairs.empty()) {
      emit_note(as, "AMD", note_pal_metadata, pairs);
      if (prints_text(as)) print_text(as, format("\t.amd_amdgpu_pal_metadata {}\n", pal_pairs_to_text(pairs)));
    }
  }
};

std::uint32_t read_word(Assembler& as) {
  const Number number = read_number(as);
  if (!fits_either(number.value, 32)) fail(as, number.where, describe_overflow(number.value, 32));
  return std::uint32_t(number.value);
}

}  // namespace

void amdgpu_metadata(Assembler& as) {
  require_hsa(as, true, ".end_amdgpu_metadata");
  const Position position = position_of(as, as.directive);
  write_metadata(as, read_metadata(as, MetadataKind::hsa, ".end_amdgpu_metadata"), position);
}

void write_metadata(Assembler& as, Bytes note, Position position) {
  if (as.options.observer != nullptr) as.options.observer->metadata(position);
  emit_note(as, "AMDGPU", note_amdgpu_metadata, note);
  if (!prints_text(as)) return;
  print_text(as, format("\t.amdgpu_metadata\n{}\n\t.end_amdgpu_metadata\n",
                        metadata_to_yaml(note, MetadataKind::hsa, limits_of(as))));
}

void pal_metadata(Assembler& as) {
  auto& note = extension<PalNote>(as);
  const std::string_view name = as.directive;
  std::vector<std::uint8_t> document = read_metadata(as, MetadataKind::pal, ".end_amdgpu_pal_metadata");
  if (!note.registers.empty() || (!note.document.empty() && note.document != document))
    fail(as, name, "an object has one PAL note, so this block would replace the PAL metadata before it");
  note.document = std::move(document);
  if (prints_text(as)) print_text(as, "");
}

void pal_register_pairs(Assembler& as) {
  if (as.target.os != Os::amdpal) fail(as, as.directive, ".amd_amdgpu_pal_metadata needs the triple amdgcn-amd-amdpal");
  auto& note = extension<PalNote>(as);
  if (!note.document.empty())
    fail(as, as.directive, "an object has one PAL note, so these pairs would replace the block before them");
  do {
    const std::uint32_t number = read_word(as);
    if (!accept(as, ',')) fail_expected(as, "a comma and the register's value");
    note.registers[number] |= read_word(as);
  } while (accept(as, ','));
  if (prints_text(as)) print_text(as, "");
}

void isa_name_note(Assembler& as) {
  require_hsa(as, false);
  peek(as);
  const char* start = as.at;
  const std::string given = read_string(as);
  follow_target_name(as, given, {start, as.at});
  const std::string name = target_name(as.options.triple, as.target);
  emit_note(as, "AMD", note_hsa_isa_name, {reinterpret_cast<const std::uint8_t*>(name.data()), name.size()});
}

}  // namespace wavesmith::core
