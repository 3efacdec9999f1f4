// Sections, symbols and kernels to spans and marks.
#include "disassembler/recover/recover.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "base/printable.hpp"
#include "disassembler/recover/alone.hpp"
#include "disassembler/recover/debug.hpp"
#include "disassembler/recover/names.hpp"
#include "disassembler/recover/references.hpp"
#include "object/elf/build_id.hpp"
#include "object/kernel/descriptor.hpp"
#include "object/kernel/kernel_code.hpp"
#include "object/metadata/metadata.hpp"

namespace wavesmith::core {
namespace {

using Kind = Span::Kind;

// What the assembler or the linker makes afresh.
bool is_table(const ElfSection& header, bool linked) {
  constexpr std::uint32_t types[] = {SHT_NULL,       SHT_SYMTAB,      SHT_STRTAB,          SHT_HASH,     SHT_DYNAMIC,
                                     SHT_DYNSYM,     SHT_GROUP,       SHT_SYMTAB_SHNDX,    SHT_GNU_HASH, SHT_GNU_versym,
                                     SHT_GNU_verdef, SHT_GNU_verneed, section_type_addrsig};
  if (holds_relocations(header) || std::ranges::find(types, header.type) != std::end(types)) return true;
  return linked && (header.name == ".got" || header.name == ".relro_padding" || header.name == ".eh_frame_hdr");
}

void read_sections(RecoveredObject& object, const Warn& warn) {
  Losses renamed;
  for (const ElfSection& header : object.input->elf.sections()) {
    const bool kept = !is_table(header, object.linked) && (object.style == Style::source || !is_debug(header));
    object.sections.push_back({header, kept});
    if (kept && !can_be_spelled(header.name)) renamed.add([&] { return printable(std::string(header.name)); });
  }
  renamed.report(warn, "a section is renamed, because a source can't spell its name");
}

// Compilers leave ten constants for each function. A listing needs them only if a relocation names one.
bool leave_out_constants(RecoveredObject& object) {
  const ElfFile& file = object.input->elf;
  if (object.style != Style::listing) return false;
  if (object.linked) return true;
  std::vector<SymbolIndex> indices = file.indices_without_constants();
  for (const ElfSection& table : file.sections()) {
    if (!holds_relocations(table) || table.info >= object.sections.size() || !object.sections[table.info].kept)
      continue;
    for (const Relocation& each : file.relocations(table)) {
      if (each.symbol != 0 && (each.symbol >= indices.size() || indices[each.symbol] == 0)) return false;
    }
  }
  object.symbol_indices = std::move(indices);
  return true;
}

void read_symbols(RecoveredObject& object, const Warn& warn) {
  const ElfFile& file = object.input->elf;
  std::vector<Symbol> symbols = file.symbols(leave_out_constants(object));
  const ElfSection* dynamic = file.find_section_of_type(SHT_DYNSYM);
  if (dynamic != nullptr && file.find_section_of_type(SHT_SYMTAB) != nullptr) {
    std::vector<std::string_view> names;
    for (const Symbol& symbol : symbols) {
      if (symbol.binding != STB_LOCAL) names.push_back(symbol.name);
    }
    const std::vector<Symbol> exported = file.symbols(*dynamic);
    // The two tables nearly always agree, and long names are slow to compare.
    if (names.size() + 1 != exported.size()) {
      std::sort(names.begin(), names.end());
      for (const Symbol& symbol : exported) {
        if (symbol.binding != STB_LOCAL && !std::binary_search(names.begin(), names.end(), symbol.name))
          symbols.push_back(symbol);
      }
    }
  }
  const Program program = read_declarations(file, object.target, std::move(symbols), object.input->wave_size_given);
  object.target = program.target;
  for (const ProgramKernel& kernel : program.kernels) object.kernels.push_back({kernel});
  object.symbols.reserve(program.symbols.size());
  for (Symbol symbol : program.symbols) {
    if (object.linked && symbol.section < object.sections.size())
      symbol.value -= object.sections[symbol.section].header.address;
    object.symbols.push_back({symbol});
  }
  spell_symbols(object).report(warn, "a symbol is renamed, because a source can't use its name or has it already");
}

bool has_code(const RecoveredObject& object, const ProgramKernel& kernel) {
  return kernel.section < object.sections.size() && object.sections[kernel.section].is_code() &&
         object.sections[kernel.section].kept && kernel.entry_offset <= object.sections[kernel.section].header.size;
}

// A kernel's name is a view of the name of the symbol that it was found by.
void match_kernels_to_symbols(RecoveredObject& object) {
  std::map<const char*, std::uint32_t> by_name;
  std::multimap<std::pair<SectionIndex, std::uint64_t>, std::uint32_t> by_place;
  for (std::uint32_t i = 0; i < object.kernels.size(); ++i) {
    const RecoveredKernel& kernel = object.kernels[i];
    if (kernel.kind == KernelSymbol::Kind::descriptor) by_name.emplace(kernel.name.data(), i);
    if (has_code(object, kernel)) by_place.emplace(std::pair(kernel.section, kernel.start_offset()), i);
  }
  for (SymbolIndex i = 0; i < object.symbols.size(); ++i) {
    RecoveredSymbol& symbol = object.symbols[i];
    if (symbol.spelling.empty() || !is_real_section(symbol.section)) continue;
    if (const auto found = by_name.find(symbol.name.data());
        found != by_name.end() && symbol.type == STT_OBJECT && symbol.name.ends_with(".kd")) {
      object.kernels[symbol.kernel = found->second].descriptor_symbol = i;
      by_name.erase(found);
      continue;
    }
    for (auto [each, end] = by_place.equal_range({symbol.section, symbol.value}); each != end; ++each) {
      if (object.kernels[each->second].name != symbol.name) continue;
      object.kernels[symbol.kernel = each->second].code_symbol = i;
      by_place.erase(each);
      break;
    }
  }
}

bool preloads_arguments(const RecoveredObject& object, const KernelSymbol& kernel) {
  return kernel.kind == KernelSymbol::Kind::descriptor && has(object.target, Feature::kernarg_preload) &&
         has(object.target, Feature::wave64) &&
         decode_descriptor(object.target, kernel.descriptor)[KernelField::user_sgpr_kernarg_preload_length] != 0;
}

// As program.hpp has it, code that is no kernel has the wave size of the object.
void mark_kernels(RecoveredObject& object) {
  const bool mixed = std::ranges::any_of(
      object.kernels, [&](const ProgramKernel& kernel) { return kernel.wave32 != object.target.wave32; });
  const auto wave_mark = [](bool wave32) { return wave32 ? Mark::Kind::wave32 : Mark::Kind::wave64; };
  std::map<std::pair<SectionIndex, std::uint64_t>, bool> waves;
  for (SectionIndex i = 0; mixed && i < object.sections.size(); ++i) {
    if (object.sections[i].is_code()) waves[{i, 0}] = object.target.wave32;
  }
  for (const RecoveredSymbol& symbol : object.symbols) {
    if (mixed && symbol.type == STT_FUNC && waves.contains({symbol.section, 0}) &&
        symbol.value < object.sections[symbol.section].header.size)
      waves[{symbol.section, symbol.value}] = object.target.wave32;
  }
  constexpr std::uint32_t power = std::countr_zero(kernel_alignment);
  for (const RecoveredKernel& kernel : object.kernels) {
    if (!has_code(object, kernel)) continue;
    RecoveredSection& section = object.sections[kernel.section];
    const std::uint64_t start = kernel.start_offset();
    if (mixed) waves[{kernel.section, start}] = kernel.wave32;
    if (start % kernel_alignment != 0 || section.header.alignment < kernel_alignment) continue;
    if (start != 0) section.marks.push_back({start, Mark::Kind::alignment, power});
    // Firmware that loads the arguments starts the kernel that much further on.
    if (kernel.size > kernel_alignment && preloads_arguments(object, kernel)) {
      section.marks.push_back({start + kernel_alignment, Mark::Kind::alignment, power});
    }
  }
  for (const auto& [place, wave32] : waves)
    object.sections[place.first].marks.push_back({place.second, wave_mark(wave32)});
}

void mark_symbols(RecoveredObject& object, const Warn& warn) {
  Losses outside;
  for (SymbolIndex i = 0; i < object.symbols.size(); ++i) {
    RecoveredSymbol& symbol = object.symbols[i];
    if (symbol.spelling.empty() || !is_real_section(symbol.section)) continue;
    RecoveredSection& section = object.sections[symbol.section];
    if (symbol.value > section.header.size) {
      outside.add([&] { return symbol.spelling; });
      symbol.value = section.header.size;
    }
    section.marks.push_back({symbol.value, Mark::Kind::symbol, i});
    symbol.size_follows_code =
        section.is_code() && symbol.size != 0 && symbol.size <= section.header.size - symbol.value;
    if (symbol.size_follows_code) section.marks.push_back({symbol.value + symbol.size, Mark::Kind::symbol_end, i});
  }
  for (RecoveredSection& section : object.sections) sort_marks(section);
  outside.report(warn, "a symbol outside its section is moved to the section's end");
}

// Cuts a section at its marks, and wherever a function or an object ends.
class SpanCutter {
 public:
  SpanCutter(const RecoveredObject& object, RecoveredSection& section)
      : object_(object), section_(section), wave32_(object.target.wave32) {}

  void cut() {
    for (const Mark& mark : section_.marks) {
      advance(mark.offset);
      if (mark.kind == Mark::Kind::wave32 || mark.kind == Mark::Kind::wave64) wave32_ = mark.kind == Mark::Kind::wave32;
      if (mark.kind == Mark::Kind::symbol) meet(mark.index);
    }
    advance(section_.header.size);
  }

 private:
  void meet(SymbolIndex index) {
    const RecoveredSymbol& symbol = object_.symbols[index];
    const bool is_label =
        symbol.type == STT_NOTYPE && symbol.size == 0 && symbol.kernel == no_kernel && symbol.binding == STB_LOCAL;
    if (is_label && owner_ != no_symbol) return;
    if (owner_ != no_symbol) {
      // Of several names for one place, a kernel's is best, and then one with a size.
      const RecoveredSymbol& owner = object_.symbols[owner_];
      const auto rank = [](const RecoveredSymbol& each) {
        return std::tuple(each.kernel != no_kernel, each.size, each.type);
      };
      if (owner.value == symbol.value && rank(owner) >= rank(symbol)) return;
    }
    owner_ = index;
    owner_end_ =
        symbol.size == 0 || symbol.size > section_.header.size - at_ ? section_.header.size : at_ + symbol.size;
  }

  void advance(std::uint64_t end) {
    if (owner_ != no_symbol && owner_end_ <= end) {
      add(owner_end_);
      owner_ = no_symbol;
    }
    add(end);
  }

  void add(std::uint64_t end) {
    const RecoveredSymbol* owner = owner_ == no_symbol ? nullptr : &object_.symbols[owner_];
    if (owner != nullptr && owner->value == at_ && owner->kernel != no_kernel) add_header(*owner, end);
    if (!section_.is_code() || (owner != nullptr && owner->type == STT_OBJECT)) return push(end, Kind::data);
    push(std::min(align_up(at_, 4), end), Kind::data);
    if (owner != nullptr || object_.input == nullptr || !add_padding(end)) push(end, Kind::code);
  }

  void add_header(const RecoveredSymbol& owner, std::uint64_t end) {
    const RecoveredKernel& kernel = object_.kernels[owner.kernel];
    if (kernel.descriptor_symbol == owner_ && end - at_ == descriptor_size) {
      push(end, Kind::descriptor, owner.kernel);
    } else if (kernel.kind == KernelSymbol::Kind::kernel_code && end - at_ >= kernel_code_size) {
      push(at_ + kernel_code_size, Kind::kernel_code, owner.kernel);
    }
  }

  // Between functions, each run of one filler is a span.
  bool add_padding(std::uint64_t end) {
    const auto word = [&](std::uint64_t at) { return load<std::uint32_t>(&section_.header.data[at]); };
    if ((end - at_) % 4 != 0) return false;
    for (std::uint64_t at = at_; at < end; at += 4) {
      if ((at == at_ || word(at) != word(at - 4)) && !is_padding(word(at), object_.target)) return false;
    }
    for (std::uint64_t at = at_ + 4; at <= end; at += 4) {
      if (at == end || word(at) != word(at - 4)) push(at, Kind::padding);
    }
    return true;
  }

  void push(std::uint64_t end, Kind kind, std::uint32_t index = 0) {
    if (end > at_) section_.spans.push_back({std::exchange(at_, end), end, kind, wave32_, owner_, index});
  }

  const RecoveredObject& object_;
  RecoveredSection& section_;
  std::uint64_t at_ = 0;
  bool wave32_;
  SymbolIndex owner_ = no_symbol;
  std::uint64_t owner_end_ = 0;
};

// A function goes on past labels of any binding, up to the next function or data.
void find_banks(RecoveredObject& object) {
  if (!has(object.target, Feature::high_vgprs)) return;
  for (RecoveredSection& section : object.sections) {
    const auto goes_on = [&](const Span& span) { return span.kind == Kind::code && !starts_function(object, span); };
    for (auto span = section.spans.begin(), next = span; span != section.spans.end(); span = next) {
      next = span + 1;
      if (span->kind != Kind::code) continue;
      next = std::find_if_not(next, section.spans.end(), goes_on);
      trace_banks(section.header.data.subspan(span->begin, next[-1].end - span->begin), span->begin, object.target,
                  section.banks);
    }
  }
}

std::string note_bytes(const ElfNote& note) {
  const std::array<std::uint32_t, 3> header = {std::uint32_t(note.name.size() + 1), std::uint32_t(note.data.size()),
                                               note.type};
  std::string bytes(reinterpret_cast<const char*>(header.data()), sizeof header);
  bytes.append(note.name).resize(align_up(bytes.size() + 1, 4));
  bytes.append(text_of(note.data)).resize(align_up(bytes.size(), 4));
  return bytes;
}

// The directive that gives this very note, or nothing.
std::string metadata_directive(const ElfNote& note, bool pal, const MetadataLimits& limits) {
  const MetadataKind kind = pal ? MetadataKind::pal : MetadataKind::hsa;
  try {
    const std::string yaml = metadata_to_yaml(note.data, kind, limits);
    if (!yaml_gives_back(yaml, note.data, kind)) return {};
    return format(".amdgpu_{0}metadata\n{1}.end_amdgpu_{0}metadata\n", pal ? "pal_" : "", yaml);
  } catch (const Error&) {
    return {};
  }
}

// The assembler puts these notes into the section .note, and PAL's at its end.
void cut_notes(RecoveredObject& object, RecoveredSection& section, std::span<const ElfNote> notes, Pipeline& pipeline) {
  const bool pal = object.target.os == Os::amdpal;
  if (section.header.name != ".note" || section.header.flags != (pal ? 0 : SHF_ALLOC) || section.spans.size() != 1)
    return;
  const std::string_view all = text_of(section.header.data);
  for (const ElfNote& note : notes) {
    const std::uint64_t begin = note.name.data() - all.data() - 12;
    if (begin < section.spans.back().begin || begin >= all.size() || note.type != note_amdgpu_metadata ||
        note.name != "AMDGPU")
      continue;
    const std::string bytes = note_bytes(note);
    const std::uint64_t end = begin + bytes.size();
    if (!all.substr(begin).starts_with(bytes) || (pal && end != all.size())) continue;
    const auto index = std::uint32_t(&note - notes.data());
    section.spans.back().end = begin;
    section.spans.push_back({begin, end, Kind::metadata, false, no_symbol, index});
    section.spans.push_back({end, all.size()});
    pipeline.add_task([note, pal, limits = object.input->metadata_limits, &text = object.metadata[index]](Caches&) {
      text = metadata_directive(note, pal, limits);
    });
  }
  std::erase_if(section.spans, [](const Span& span) { return span.begin == span.end; });
}

// `.amdhsa_kernel` defines the descriptor's symbol from the code's, and fills in the distance between the two.
bool block_gives_back(const RecoveredObject& object, const RecoveredSection& section, const Span& span) {
  const RecoveredKernel& kernel = object.kernels[span.index];
  if (kernel.code_symbol == no_symbol || object.target.os != Os::amdhsa) return false;
  const RecoveredSymbol& code = object.symbols[kernel.code_symbol];
  const RecoveredSymbol& descriptor = object.symbols[kernel.descriptor_symbol];
  const Reference* reference = first_from(section.references, span.begin);
  return first_from(section.references, span.end) == reference + 1 &&
         reference->offset == span.begin + descriptor_entry_offset && code.spelling == spell(kernel.name) &&
         descriptor.spelling == spell(descriptor.name) && can_be_spelled(kernel.name) &&
         code.binding == descriptor.binding && (code.binding == STB_LOCAL || code.other != STV_DEFAULT) &&
         descriptor.size == descriptor_size;
}

void settle_kinds(RecoveredObject& object, std::span<const ElfNote> notes, const Warn& warn) {
  for (RecoveredSection& section : object.sections) {
    for (Span& span : section.spans) {
      if (span.kind == Kind::descriptor) object.kernels[span.index].has_block = block_gives_back(object, section, span);
      const bool has_references =
          first_from(section.references, span.begin) != first_from(section.references, span.end);
      if (span.kind == Kind::metadata && has_references) object.metadata[span.index].clear();
      if ((span.kind == Kind::descriptor && !object.kernels[span.index].has_block) ||
          (span.kind == Kind::padding && has_references) ||
          (span.kind == Kind::metadata && object.metadata[span.index].empty())) {
        span.kind = Kind::data;
      }
      if (span.kind == Kind::kernel_code &&
          (has_references ||
           !kernel_code_prints_exactly(object.target, read_kernel_code(object.kernels[span.index].descriptor)))) {
        span.kind = Kind::data;
        warn(format("the header of {} is kept as data, because no directive gives it back",
                    object.symbols[span.owner].spelling));
      }
    }
  }
  Losses descriptors;
  for (const RecoveredKernel& kernel : object.kernels) {
    if (kernel.kind == KernelSymbol::Kind::descriptor && !kernel.has_block)
      descriptors.add([&] { return spell(kernel.name); });
  }
  descriptors.report(warn,
                     "a kernel descriptor is kept as data, because .amdhsa_kernel would not give back its symbols");
  for (std::size_t i = 0; i < notes.size(); ++i) {
    if (is_metadata(notes[i]) && object.metadata[i].empty())
      warn("a metadata note is kept as data, because no YAML gives back its bytes");
  }
}

}  // namespace

RecoveredObject recover_object(std::shared_ptr<const InputObject> input, Style style, Pipeline& pipeline,
                               const Warn& warn, std::span<const std::string> alone) {
  const ElfFile& file = input->elf;
  RecoveredObject object{.style = style, .linked = file.is_linked(), .alone = !alone.empty(), .target = input->target};
  object.input = std::move(input);
  object.target.true16 = has(object.target, Feature::true16);
  const Warn warn_of_loss = style == Style::source ? warn : [](const std::string&) {};
  const std::vector<ElfNote> notes = style == Style::source ? file.notes() : std::vector<ElfNote>();
  object.metadata.resize(notes.size());
  read_sections(object, warn_of_loss);
  read_symbols(object, warn_of_loss);
  match_kernels_to_symbols(object);
  mark_kernels(object);
  mark_symbols(object, warn_of_loss);
  // Not a task: each thread that made such a table would keep its many megabytes in its own part of the heap.
  if (style == Style::listing) object.lines = read_line_table(file, object.input->decompressed_limit, warn);
  std::vector<Findings> findings;
  try {
    for (RecoveredSection& section : object.sections) {
      if (section.kept) SpanCutter(object, section).cut();
      if (section.kept && section.header.type == SHT_NOTE) cut_notes(object, section, notes, pipeline);
    }
    find_banks(object);
    if (style == Style::source) keep_debug_info(object, warn);
    findings = find_references(object, pipeline, warn_of_loss);
  } catch (...) {
    if (!pipeline.has_failed()) pipeline.finish_tasks();  // they use the object
    throw;
  }
  if (style == Style::source) settle_kinds(object, notes, warn);
  if (object.alone) keep_only(object, alone, findings, notes);
  if (std::ranges::any_of(notes, is_build_id)) {
    object.preamble +=
        format("// Other contents get another build ID.\n.set {}, {:#x}\n", digest_symbol, contents_digest(file));
  }
  return object;
}

RecoveredObject recover_bare_code(Bytes code, const Target& target, Style style, Pipeline& pipeline, const Warn& warn) {
  RecoveredObject object{.style = style, .target = target};
  object.target.true16 = has(target, Feature::true16);
  const ElfSection header{
      .name = ".text", .type = SHT_PROGBITS, .flags = SHF_ALLOC | SHF_EXECINSTR, .size = code.size(), .data = code};
  SpanCutter(object, object.sections.emplace_back(RecoveredSection{header, true})).cut();
  find_banks(object);
  find_references(object, pipeline, style == Style::source ? warn : [](const std::string&) {});
  return object;
}

}  // namespace wavesmith::core
