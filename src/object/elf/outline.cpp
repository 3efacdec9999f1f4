#include "object/elf/outline.hpp"

#include <algorithm>
#include <map>

#include "object/bounds.hpp"
#include "object/elf/reader.hpp"
#include "object/kernel/descriptor.hpp"
#include "object/kernel/kernel_code.hpp"

namespace wavesmith::core {
namespace {

// Nothing is checked here but bounds: ElfFile says what is wrong with the headers.
void fill_section_table(Sketch& sketch, const Elf64_Ehdr& header, Detail detail) {
  const Bytes bytes = sketch.contents().bytes;
  if (header.e_shoff == 0 || !holds(bytes, header.e_shoff, sizeof(Elf64_Shdr))) return;
  sketch.fill(header.e_shoff, sizeof(Elf64_Shdr));
  const auto null = load<Elf64_Shdr>(&bytes[header.e_shoff]);
  const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : null.sh_size;
  const std::uint64_t names_index = header.e_shstrndx == SHN_XINDEX ? null.sh_link : header.e_shstrndx;
  const std::uint64_t size = table_size(count, sizeof(Elf64_Shdr));
  if (names_index >= count || !holds(bytes, header.e_shoff, size)) return;
  sketch.fill(header.e_shoff, size);
  const auto names = load<Elf64_Shdr>(&bytes[header.e_shoff + names_index * sizeof(Elf64_Shdr)]);
  // In an unlinked object they share a table with the symbols' names, which may be half of the file.
  if (detail == Detail::target && names.sh_size > 1 << 16) return;
  if (holds(bytes, names.sh_offset, names.sh_size)) sketch.fill(names.sh_offset, names.sh_size);
}

void fill_bytes(Sketch& sketch, Bytes part) {
  if (!part.empty()) sketch.fill(part.data() - sketch.contents().bytes.data(), part.size());
}

// Descriptors lie side by side, so those of a section are read in one piece.
void fill_kernels(Sketch& sketch, const ElfFile& file) {
  for (const ElfSection& section : file.sections()) {
    if (section.type == SHT_SYMTAB || section.type == SHT_DYNSYM || section.type == SHT_SYMTAB_SHNDX) {
      fill_bytes(sketch, section.data);
      if (section.link < file.sections().size()) fill_bytes(sketch, file.sections()[section.link].data);
    }
  }
  std::map<SectionIndex, Bytes> pieces;
  for (const Symbol& symbol : file.symbols(true)) {
    const bool is_descriptor = symbol.type == STT_OBJECT && symbol.name.ends_with(".kd");
    if (symbol.section >= file.sections().size() || (!is_descriptor && symbol.type != symbol_type_hsa_kernel)) continue;
    const Bytes bytes = file.contents(symbol, is_descriptor ? descriptor_size : kernel_code_size);
    Bytes& piece = pieces.try_emplace(symbol.section, bytes).first->second;
    piece = {std::min(piece.data(), bytes.data()), std::max(piece.data() + piece.size(), bytes.data() + bytes.size())};
  }
  for (const auto& [section, piece] : pieces) fill_bytes(sketch, piece);
  if (file.is_linked()) return;
  for (const ElfSection& section : file.sections()) {
    if (holds_relocations(section) && pieces.contains(section.info)) fill_bytes(sketch, section.data);
  }
}

}  // namespace

SharedBytes read_outline(const RangeReader& reader, Range range, Detail detail) {
  if (detail == Detail::whole) return reader.read(range);
  Sketch sketch(reader, range);
  const Bytes bytes = sketch.contents().bytes;
  sketch.fill(0, sizeof(Elf64_Ehdr));
  if (sketch.is_complete() || !is_elf(bytes)) return sketch.contents();
  const auto header = load<Elf64_Ehdr>(bytes.data());
  // Without section headers, the tables are found by following one to the next.
  if (header.e_shoff == 0 && is_amdgpu_elf(bytes)) return reader.read(range);
  sketch.fill(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  fill_section_table(sketch, header, detail);
  if (detail == Detail::sections) return sketch.contents();
  const ElfFile file(bytes);
  for (const ElfSection& section : file.sections()) {
    if (section.type == SHT_NOTE) fill_bytes(sketch, section.data);
  }
  if (detail == Detail::kernels) fill_kernels(sketch, file);
  return sketch.contents();
}

}  // namespace wavesmith::core
