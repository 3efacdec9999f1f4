// llvm-readelf's text for notes: AMD's, of every code object version, and the build ID.
#include <algorithm>
#include <optional>

#include "base/io/sink.hpp"
#include "base/printable.hpp"
#include "cli/llvm/readelf.hpp"
#include "object/bounds.hpp"
#include "object/metadata/metadata.hpp"

namespace wavesmith::cli::readelf {
namespace {

using core::Bytes;
using core::ElfNote;
using core::format;

// Nothing means that the bytes are not what the type calls for.
using Reading = std::optional<std::string>;

std::uint32_t word(Bytes data, std::size_t index) { return core::load<std::uint32_t>(&data[4 * index]); }

std::string hex_bytes(Bytes data, std::string_view before_each) {
  std::string text;
  for (const std::uint8_t byte : data) text += format("{}{:02x}", before_each, byte);
  return text;
}

// Line by line, so that line ends are kept.
Reading read_text(Bytes data) {
  std::string_view rest = core::text_of(data);
  if (rest.ends_with('\0')) rest.remove_suffix(1);
  std::string text;
  for (std::size_t end = 0; (end = rest.find('\n')) != rest.npos; rest.remove_prefix(end + 1))
    text += core::printable(std::string(rest.substr(0, end))) + '\n';
  return text + core::printable(std::string(rest));
}

Reading read_version(Bytes data) {
  return data.size() != 8 ? Reading() : format("[Major: {}, Minor: {}]", word(data, 0), word(data, 1));
}

Reading read_hsail(Bytes data) {
  if (data.size() != 12) return std::nullopt;
  return format("[HSAIL Major: {}, HSAIL Minor: {}, Profile: {}, Machine Model: {}, Default Float Round: {}]",
                word(data, 0), word(data, 1), data[8], data[9], data[10]);
}

// The sizes of two names, three numbers, and the names with their terminators.
Reading read_isa(Bytes data) {
  constexpr std::size_t names_at = 16;
  if (data.size() < names_at) return std::nullopt;
  const std::size_t vendor = word(data, 0) & 0xffff, architecture = word(data, 0) >> 16;
  if (vendor == 0 || architecture == 0 || !core::holds(data, names_at, vendor + architecture)) return std::nullopt;
  return format("[Vendor: {}, Architecture: {}, Major: {}, Minor: {}, Stepping: {}]",
                *read_text(data.subspan(names_at, vendor - 1)),
                *read_text(data.subspan(names_at + vendor, architecture - 1)), word(data, 1), word(data, 2),
                word(data, 3));
}

Reading read_pairs(Bytes data) {
  if (data.size() % 8 != 0) return std::nullopt;
  std::string text;
  for (std::size_t i = 0; i < data.size() / 4; i += 2) text += format("[{}: {}]", word(data, i), word(data, i + 1));
  return text;
}

struct AmdNote {
  std::uint32_t type;
  char name[32];
  char title[32];
  Reading (*read)(Bytes);
};

constexpr AmdNote amd_notes[] = {
    {core::note_hsa_code_object_version, "NT_AMD_HSA_CODE_OBJECT_VERSION", "AMD HSA Code Object Version", read_version},
    {2, "NT_AMD_HSA_HSAIL", "AMD HSA HSAIL Properties", read_hsail},
    {core::note_hsa_isa_version, "NT_AMD_HSA_ISA_VERSION", "AMD HSA ISA Version", read_isa},
    {core::note_hsa_metadata, "NT_AMD_HSA_METADATA", "AMD HSA Metadata", read_text},
    {core::note_hsa_isa_name, "NT_AMD_HSA_ISA_NAME", "AMD HSA ISA Name", read_text},
    {core::note_pal_metadata, "NT_AMD_PAL_METADATA", "AMD PAL Metadata", read_pairs},
};

std::string unread(Bytes data) { return data.empty() ? "" : format("   description data:{}\n", hex_bytes(data, " ")); }

std::string metadata(Bytes data) {
  try {
    return format("    AMDGPU Metadata:\n        {}\n", core::metadata_to_plain_yaml(data));
  } catch (const Error&) {
    return unread(data);
  }
}

// The type's name, and the lines below it.
std::string description(const ElfNote& note) {
  if (note.name == "AMDGPU" && note.type == core::note_amdgpu_metadata)
    return "NT_AMDGPU_METADATA (AMDGPU Metadata)\n" + metadata(note.data);
  if (note.name == "GNU" && note.type == NT_GNU_BUILD_ID)
    return format("NT_GNU_BUILD_ID (unique build ID bitstring)\n    Build ID: {}\n", hex_bytes(note.data, ""));
  if (const auto* known = std::ranges::find(amd_notes, note.type, &AmdNote::type);
      note.name == "AMD" && known != std::end(amd_notes)) {
    return format("{0} ({1})\n    {1}:\n        {2}\n", known->name, known->title,
                  known->read(note.data).value_or(format("Invalid {}", known->title)));
  }
  const bool generic = note.name != "AMD" && note.name != "AMDGPU" && note.name != "GNU";
  return (generic && note.type == 1   ? "NT_VERSION (version)\n"
          : generic && note.type == 2 ? "NT_ARCH (architecture)\n"
                                      : format("Unknown note type: ({:#010x})\n", note.type)) +
         unread(note.data);
}

}  // namespace

std::string notes(const core::ElfFile& file) {
  std::string text;
  for (const core::ElfSection& section : file.sections()) {
    if (section.type != SHT_NOTE) continue;
    text += format("{}Displaying notes found {}\n  Owner                Data size \tDescription\n",
                   text.empty() ? "" : "\n",
                   has_section_headers(file)
                       ? "in: " + core::printable(std::string(section.name))
                       : format("at file offset {:#010x} with length {:#010x}:", section.offset, section.size));
    for (const ElfNote& note : core::ElfFile::notes(section)) {
      text +=
          format("  {:20} {:#010x}\t{}", core::printable(std::string(note.name)), note.data.size(), description(note));
    }
  }
  return text;
}

}  // namespace wavesmith::cli::readelf
