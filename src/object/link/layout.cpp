// Orders the outputs, groups them into segments, and gives them addresses and places in the file.
//
// The file has no gaps between segments. Instead, each segment starts one page further on in memory than it would,
// at the same offset within its page, so that pages with different rights never share an address.
#include <algorithm>
#include <numeric>

#include "base/format.hpp"
#include "object/link/state.hpp"

namespace wavesmith::core::linking {
namespace {

constexpr std::uint64_t address_limit = std::uint64_t(1) << 48;

bool is_loaded(const Output& output) { return (output.header.sh_flags & SHF_ALLOC) != 0; }
bool has_bytes(const Output& output) { return output.header.sh_type != SHT_NOBITS; }

bool is_relro(const Output& output) {
  static constexpr char names[][16] = {".dynamic",    ".got",        ".relro_padding", ".data.rel.ro",
                                       ".bss.rel.ro", ".ctors",      ".dtors",         ".jcr",
                                       ".eh_frame",   ".init_array", ".fini_array",    ".preinit_array"};
  const std::uint32_t type = output.header.sh_type;
  if (!is_loaded(output) || (output.header.sh_flags & SHF_WRITE) == 0) return false;
  return type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY || type == SHT_PREINIT_ARRAY ||
         std::find(std::begin(names), std::end(names), output.name) != std::end(names);
}

std::uint32_t rank_of(const Output& output) {
  enum Rank : std::uint8_t { notes, tables, constants, code, writable_code, relro, data, unloaded };
  const Elf64_Shdr& header = output.header;
  const bool writable = (header.sh_flags & SHF_WRITE) != 0;
  if (!is_loaded(output)) return 2 * unloaded;
  Rank rank = header.sh_type == SHT_NOTE ? notes : header.sh_type == SHT_PROGBITS ? constants : tables;
  if (writable) rank = output.relro ? relro : data;
  if ((header.sh_flags & SHF_EXECINSTR) != 0) rank = writable ? writable_code : code;
  return 2 * rank + (has_bytes(output) ? 0 : 1);
}

void sort_outputs(Link& link) {
  if (link.outputs.size() >= SHN_LORESERVE - 1) {
    report(
        link, none,
        format("the code object would have {} sections, and the limit is {}", link.outputs.size(), SHN_LORESERVE - 2));
    stop_if_failed(link);
  }
  std::uint64_t name_bytes = 1;
  for (Output& output : link.outputs) {
    output.relro = is_relro(output);
    output.rank = rank_of(output);
    output.header.sh_name = std::uint32_t(name_bytes);
    name_bytes += output.name.size() + 1;
  }
  link.chunks[link.tables.shstrtab].size = name_bytes;
  link.order.resize(link.outputs.size());
  std::iota(link.order.begin(), link.order.end(), 0);
  std::sort(link.order.begin(), link.order.end(), [&](std::uint32_t a, std::uint32_t b) {
    return std::pair(link.outputs[a].rank, a) < std::pair(link.outputs[b].rank, b);
  });
  for (std::uint32_t i = 0; i < link.order.size(); ++i) link.outputs[link.order[i]].number = i + 1;
}

void check_address(Link& link, const Output& output, std::uint64_t value) {
  if (value <= address_limit) return;
  report(link, none, format("section '{}' does not fit in a GPU's address space of 48 bits", output.name));
  stop_if_failed(link);
}

void measure(Link& link, Output& output) {
  std::uint64_t size = 0;
  for (std::uint32_t i = output.first; i != none; i = link.chunks[i].next) {
    Chunk& chunk = link.chunks[i];
    chunk.offset = align_up(size, chunk.alignment);
    size = chunk.offset + chunk.size;
    check_address(link, output, std::max(size, chunk.size));
  }
  output.header.sh_size = size;
  if (const std::uint32_t linked = link.chunks[output.first].link; linked != none) {
    output.header.sh_link = link.outputs[holder_of(link, link.chunks[linked]).output].number;
  }
}

// Sections with SHF_LINK_ORDER follow the order of the sections that they describe.
void sort_by_links(Link& link, Output& output) {
  std::vector<std::pair<std::int64_t, std::uint32_t>> members;
  for (std::uint32_t i = output.first; i != none; i = link.chunks[i].next) {
    if (link.chunks[i].link == none) {
      members.emplace_back(INT64_MAX, i);
    } else {
      const Chunk& described = holder_of(link, link.chunks[link.chunks[i].link]);
      members.emplace_back(std::uint64_t(link.outputs[described.output].number) << 47 | described.offset, i);
    }
  }
  std::sort(members.begin(), members.end());
  relist(link, output, members);
  measure(link, output);
}

// A segment, with the outputs at its ends. The first of all starts with the file's headers instead.
struct Span {
  std::uint32_t type;
  std::uint32_t flags;
  std::uint64_t alignment;
  const Output* first = nullptr;
  const Output* last = nullptr;

  void add(const Output& output) {
    if (first == nullptr) first = &output;
    last = &output;
    alignment = std::max(alignment, output.header.sh_addralign);
  }
};

constexpr std::uint32_t first_load = 1;

std::vector<Span> plan_segments(Link& link) {
  std::vector<Span> spans;
  spans.reserve(12);
  spans.push_back({PT_PHDR, PF_R, 8});
  spans.push_back({PT_LOAD, PF_R, page_size});
  Span relro{PT_GNU_RELRO, PF_R, 1};
  for (const std::uint32_t index : link.order) {
    Output& output = link.outputs[index];
    if (!is_loaded(output)) break;
    const std::uint64_t bits = output.header.sh_flags;
    const std::uint32_t flags = PF_R | ((bits & SHF_WRITE) != 0 ? PF_W : 0) | ((bits & SHF_EXECINSTR) != 0 ? PF_X : 0);
    const Output* previous = spans.back().last;
    if (flags != spans.back().flags ||
        (previous != nullptr && ((previous->relro && !output.relro) || (!has_bytes(*previous) && has_bytes(output))))) {
      spans.push_back({PT_LOAD, flags, page_size});
    }
    spans.back().add(output);
    output.load = std::uint32_t(spans.size() - 1);
    if (output.relro) relro.add(output);
  }
  spans.emplace_back(Span{PT_DYNAMIC, PF_R | PF_W, 1}).add(link.outputs[link.chunks[link.tables.dynamic].output]);
  relro.alignment = 1;
  spans.push_back(relro);
  spans.push_back({PT_GNU_STACK, PF_R | PF_W, 0});
  for (const std::uint32_t index : link.order) {
    const Output& output = link.outputs[index];
    if (output.header.sh_type != SHT_NOTE || !is_loaded(output)) continue;
    const Span& open = spans.back();
    if (open.type != PT_NOTE || open.last->number + 1 != output.number ||
        open.alignment != output.header.sh_addralign) {
      spans.push_back({PT_NOTE, PF_R, 1});
    }
    spans.back().add(output);
  }
  return spans;
}

bool starts_segment(const Output& output, std::span<const Span> spans) {
  return output.load != first_load && spans[output.load].first == &output;
}

void assign_addresses(Link& link, std::span<const Span> spans, std::uint64_t address) {
  for (const std::uint32_t index : link.order) {
    Output& output = link.outputs[index];
    if (!is_loaded(output)) break;
    Elf64_Shdr& header = output.header;
    if (starts_segment(output, spans)) address = align_up(address, page_size) + address % page_size;
    header.sh_addr = align_up(address, header.sh_addralign);
    address = header.sh_addr + header.sh_size;
    // The padding fills the rest of the page, which the next segment skips anyway.
    if (output.first == link.tables.relro_padding) header.sh_size = align_up(address, page_size) - address;
    check_address(link, output, address);
  }
}

bool is_empty_load(const Span& span) {
  return span.type == PT_LOAD && span.last->header.sh_addr + span.last->header.sh_size == span.first->header.sh_addr;
}

void assign_offsets(Link& link, std::span<const Span> spans, std::uint64_t offset) {
  for (const std::uint32_t index : link.order) {
    Output& output = link.outputs[index];
    Elf64_Shdr& header = output.header;
    const Span* load = is_loaded(output) && !is_empty_load(spans[output.load]) ? &spans[output.load] : nullptr;
    if (load != nullptr && starts_segment(output, spans)) {
      offset += (header.sh_addr - offset) & (load->alignment - 1);
    } else if (load == nullptr && (has_bytes(output) || !is_loaded(output))) {
      offset = align_up(offset, header.sh_addralign);
    } else if (has_bytes(output)) {
      offset = header.sh_addr -
               (output.load == first_load ? 0 : load->first->header.sh_addr - load->first->header.sh_offset);
    }
    header.sh_offset = offset;
    if (has_bytes(output)) offset += header.sh_size;
    check_size(link, offset);
  }
  link.headers_offset = align_up(offset, 8);
}

Elf64_Phdr make_segment(const Span& span, bool has_headers) {
  Elf64_Phdr segment{.p_type = span.type, .p_flags = span.flags, .p_align = span.alignment};
  if (span.first == nullptr) return segment;
  const Elf64_Shdr& last = span.last->header;
  segment.p_offset = has_headers ? 0 : span.first->header.sh_offset;
  segment.p_vaddr = segment.p_paddr = has_headers ? 0 : span.first->header.sh_addr;
  segment.p_filesz = last.sh_offset + (has_bytes(*span.last) ? last.sh_size : 0) - segment.p_offset;
  segment.p_memsz = last.sh_addr + last.sh_size - segment.p_vaddr;
  return segment;
}

}  // namespace

void lay_out(Link& link) {
  sort_outputs(link);
  for (Output& output : link.outputs) measure(link, output);
  for (Output& output : link.outputs) {
    if ((output.header.sh_flags & SHF_LINK_ORDER) != 0) sort_by_links(link, output);
  }
  const std::vector<Span> spans = plan_segments(link);
  // An empty segment is left out, but its header's room and its page stay.
  const std::uint64_t table_size = spans.size() * sizeof(Elf64_Phdr);
  assign_addresses(link, spans, sizeof(Elf64_Ehdr) + table_size);
  assign_offsets(link, spans, sizeof(Elf64_Ehdr) + table_size);
  link.segments.reserve(spans.size());
  for (const Span& span : spans) {
    if (!is_empty_load(span)) link.segments.push_back(make_segment(span, &span == &spans[first_load]));
  }
  Elf64_Phdr& table = link.segments.front();
  table.p_offset = table.p_vaddr = table.p_paddr = sizeof(Elf64_Ehdr);
  table.p_filesz = table.p_memsz = table_size;
  link.image.resize(link.headers_offset + (link.outputs.size() + 1) * sizeof(Elf64_Shdr));
}

void write_headers(Link& link, const ElfIdentity& identity) {
  const Chunk& names = link.chunks[link.tables.shstrtab];
  Elf64_Ehdr header = make_elf_header(ET_DYN, identity);
  if (const std::uint32_t start = find(link.global_index, "_start"); start != none) {
    header.e_entry = address_of(link, link.symbols[start]);
  }
  header.e_phoff = sizeof header;
  header.e_phentsize = sizeof(Elf64_Phdr);
  header.e_phnum = std::uint16_t(link.segments.size());
  header.e_shoff = link.headers_offset;
  header.e_shnum = std::uint16_t(link.outputs.size() + 1);
  header.e_shstrndx = std::uint16_t(link.outputs[names.output].number);

  std::uint8_t* out = link.image.data();
  emit(out, header);
  for (const Elf64_Phdr& segment : link.segments) emit(out, segment);
  out = link.image.data() + link.headers_offset + sizeof(Elf64_Shdr);
  for (const std::uint32_t index : link.order) {
    const Output& output = link.outputs[index];
    emit(out, output.header);
    put_name(bytes_in_image(link, names), output.header.sh_name, output.name);
  }
}

}  // namespace wavesmith::core::linking
