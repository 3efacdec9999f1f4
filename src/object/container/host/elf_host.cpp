// A section that is not loaded, or that ends the file's memory, simply grows. Any other has code and data after it
// whose addresses must stay, so if it outgrows its place it moves to a new segment above all others:
//
//   before   [headers .text] [.rodata .hip_fatbin .eh_frame] [.data .bss]
//   after    [headers .text] [.rodata]           [.eh_frame] [.data .bss] [program headers, .hip_fatbin]
//
// The old segment is cut in two, so that the old contents leave the file. That takes more program headers than there is
// room for, so their table moves to the new segment too. A section there grows in place the next time.
#include "object/container/host/elf_host.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "object/bounds.hpp"
#include "object/container/host/host_pointers.hpp"
#include "object/elf/outline.hpp"
#include "object/elf/reader.hpp"

namespace wavesmith::core {
namespace {

constexpr std::uint64_t least_page = 1 << 12, largest_page = 1 << 30;

bool is_load(const Elf64_Phdr& segment) { return segment.p_type == PT_LOAD; }

class HostEditor {
 public:
  explicit HostEditor(const RangeReader& host)
      : host_(host),
        outline_(read_outline(host, host.whole(), Detail::sections)),
        file_(outline_.bytes),
        header_(file_.header()),
        segments_(file_.segments().begin(), file_.segments().end()),
        edits_(host) {
    if (header_.e_shoff == 0) throw_error("it has no section headers");
    for (std::size_t i = 0; i < file_.sections().size(); ++i)
      sections_.push_back(load<Elf64_Shdr>(&outline_.bytes[header_.e_shoff + i * sizeof(Elf64_Shdr)]));
    for (const Elf64_Phdr& segment : segments_) {
      if (!is_load(segment)) continue;
      if (segment.p_align > largest_page || segment.p_memsz > INT64_MAX / 2 || segment.p_vaddr > INT64_MAX / 2)
        throw_error("the segment at {:#x} has an impossible size, address or alignment", segment.p_vaddr);
      page_ = std::max(page_, std::bit_ceil(segment.p_align));
    }
  }

  Draft run(std::span<const Replacement> replacements) {
    for (const Replacement& each : replacements) replace(each);
    header_.e_shoff = edits_.moved(header_.e_shoff);
    header_.e_phoff = edits_.moved(header_.e_phoff);
    for (Elf64_Shdr& section : std::span(sections_).subspan(1)) section.sh_offset = edits_.moved(section.sh_offset);
    for (Elf64_Phdr& segment : segments_) segment.p_offset = edits_.moved(segment.p_offset);
    const Draft added = homeless_.empty() ? Draft() : add_segment();
    edits_.set(0, header_);
    edits_.overwrite(file_.header().e_shoff, table_bytes(sections_));
    if (homeless_.empty() && !segments_.empty()) edits_.overwrite(file_.header().e_phoff, table_bytes(segments_));
    Draft result = edits_.finish();
    if (!homeless_.empty()) result.pad_to(header_.e_phoff);
    result.append(added);
    return result;
  }

 private:
  template <typename Entry>
  static Bytes table_bytes(const std::vector<Entry>& table) {
    return {reinterpret_cast<const std::uint8_t*>(table.data()), table.size() * sizeof(Entry)};
  }

  [[nodiscard]] std::uint64_t memory_end() const {
    std::uint64_t end = 0;
    for (const Elf64_Phdr& segment : segments_) {
      if (is_load(segment)) end = std::max(end, segment.p_vaddr + segment.p_memsz);
    }
    return end;
  }

  void replace(const Replacement& replacement) {
    const auto found = std::ranges::find_if(file_.sections(), [&](const ElfSection& section) {
      return Range{section.offset, section.data.size()} == replacement.old;
    });
    const std::size_t index = found - file_.sections().begin();
    Elf64_Shdr& section = sections_.at(index);
    const std::uint64_t size = replacement.draft.size();
    const bool is_loaded = file_.is_linked() && (section.sh_flags & SHF_ALLOC) != 0;
    if (is_loaded && size > section.sh_size) {
      const auto home = home_of(section);
      if (section.sh_addr + section.sh_size != memory_end()) {
        vacate(home, replacement.old);
        homeless_.emplace_back(index, &replacement);
        return;
      }
      home->p_memsz = home->p_filesz += size - section.sh_size;
    }
    edits_.fit(replacement.old, replacement.old.size, replacement.draft, page_);
    section.sh_size = size;
    if (is_loaded || !file_.is_linked())
      retarget_pointers(host_, file_, index, replacement, is_loaded ? section.sh_addr : 0, edits_);
  }

  std::vector<Elf64_Phdr>::iterator home_of(const Elf64_Shdr& section) {
    const auto home = std::ranges::find_if(segments_, [&](const Elf64_Phdr& segment) {
      return is_load(segment) && section.sh_addr - segment.p_vaddr == section.sh_offset - segment.p_offset &&
             holds(Range{0, segment.p_filesz}, {section.sh_offset - segment.p_offset, section.sh_size});
    });
    if (home == segments_.end()) throw_error("no segment loads the section at {:#x}", section.sh_addr);
    return home;
  }

  // Whole pages leave the file, so that what follows keeps its place within a page.
  void vacate(std::vector<Elf64_Phdr>::iterator home, Range old) {
    Draft rest;
    rest.pad_to(old.size % page_);
    edits_.replace(old, rest);
    Elf64_Phdr after = *home;
    const std::uint64_t passed = old.end() - home->p_offset;
    after.p_offset += passed;
    after.p_vaddr += passed;
    after.p_paddr += passed;
    after.p_filesz -= passed;
    after.p_memsz -= passed;
    home->p_memsz = home->p_filesz = old.offset - home->p_offset;
    if (after.p_memsz != 0) home = segments_.insert(home + 1, after) - 1;
    if (home->p_memsz == 0) segments_.erase(home);
  }

  // Before Linux 5.18, a program's headers are taken to lie as far from its first segment in memory as in the file.
  Elf64_Phdr place_segment() const {
    constexpr std::uint64_t most_padding = std::uint64_t(1) << 32;
    const std::uint64_t file_end = edits_.moved(host_.whole().size);
    Elf64_Phdr segment{.p_type = PT_LOAD,
                       .p_flags = PF_R,
                       .p_offset = align_up(file_end, page_),
                       .p_vaddr = align_up(memory_end(), page_),
                       .p_align = page_};
    const auto first = std::ranges::find_if(segments_, is_load);
    const bool is_program = header_.e_type == ET_EXEC ||
                            std::ranges::find(segments_, Elf64_Word(PT_INTERP), &Elf64_Phdr::p_type) != segments_.end();
    if (is_program && first != segments_.end()) {
      const std::uint64_t base = first->p_vaddr - first->p_offset;
      segment.p_offset = std::max(segment.p_offset, segment.p_vaddr - base);
      segment.p_vaddr = base + segment.p_offset;
      if (segment.p_offset - file_end > most_padding)
        throw_error("making room would pad the program with {} bytes", segment.p_offset - file_end);
    }
    return segment;
  }

  // Returns its contents.
  Draft add_segment() {
    Elf64_Phdr segment = place_segment();
    const std::uint64_t table_size = (segments_.size() + 1) * sizeof(Elf64_Phdr);
    if (segments_.size() + 1 >= PN_XNUM) throw_error("it has too many segments to take another");
    // GNU strip takes the table to end where the segment's first section starts.
    const std::uint64_t lead = align_up(table_size, least_page) - table_size;
    segment.p_offset += lead;
    segment.p_paddr = segment.p_vaddr += lead;
    segment.p_filesz = table_size;
    for (const auto& [index, replacement] : homeless_) {
      Elf64_Shdr& section = sections_[index];
      const std::uint64_t alignment = std::bit_ceil(std::min(section.sh_addralign, page_));
      const std::uint64_t start = align_up(lead + segment.p_filesz, alignment) - lead;
      section.sh_offset = segment.p_offset + start;
      section.sh_addr = segment.p_vaddr + start;
      section.sh_size = replacement->draft.size();
      segment.p_filesz = start + section.sh_size;
      if ((section.sh_flags & SHF_WRITE) != 0) segment.p_flags |= PF_W;
      retarget_pointers(host_, file_, index, *replacement, section.sh_addr, edits_);
    }
    segment.p_memsz = segment.p_filesz;
    segments_.insert(std::find_if(segments_.rbegin(), segments_.rend(), is_load).base(), segment);
    for (Elf64_Phdr& each : segments_) {
      if (each.p_type == PT_PHDR)
        each = {PT_PHDR,         PF_R,       segment.p_offset, segment.p_vaddr,
                segment.p_vaddr, table_size, table_size,       each.p_align};
    }
    header_.e_phoff = segment.p_offset;
    header_.e_phnum = Elf64_Half(segments_.size());

    const Bytes table = table_bytes(segments_);
    Draft contents(std::vector<std::uint8_t>(table.begin(), table.end()));
    for (const auto& [index, replacement] : homeless_) {
      contents.pad_to(sections_[index].sh_offset - segment.p_offset);
      contents.append(replacement->draft);
    }
    return contents;
  }

  const RangeReader& host_;
  SharedBytes outline_;
  ElfFile file_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Shdr> sections_;
  std::uint64_t page_ = least_page;
  Edits edits_;
  std::vector<std::pair<std::size_t, const Replacement*>> homeless_;  // the sections that move
};

}  // namespace

Draft replace_in_elf_host(const RangeReader& host, std::span<const Replacement> replacements) {
  return HostEditor(host).run(replacements);
}

}  // namespace wavesmith::core
