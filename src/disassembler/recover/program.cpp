// Sections, symbols and kernels to spans and marks.
#include "disassembler/recover/program.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/printable.hpp"
#include "codec/decode.hpp"
#include "codec/facts.hpp"
#include "disassembler/recover/names.hpp"
#include "disassembler/recover/references.hpp"
#include "object/kernel/descriptor.hpp"
#include "object/kernel/kernel_code.hpp"
#include "object/metadata/metadata.hpp"

namespace wavesmith::core {
namespace {

using Kind = Span::Kind;

bool is_debug(const ElfSection& section) {
  return (section.flags & SHF_ALLOC) == 0 &&
         (section.name.starts_with(".debug") || section.name.starts_with(".zdebug"));
}

// What the assembler or the linker makes afresh.
bool is_table(const ElfSection& section, bool linked) {
  constexpr std::uint32_t types[] = {SHT_NULL,       SHT_SYMTAB,      SHT_STRTAB,          SHT_HASH,     SHT_DYNAMIC,
                                     SHT_DYNSYM,     SHT_GROUP,       SHT_SYMTAB_SHNDX,    SHT_GNU_HASH, SHT_GNU_versym,
                                     SHT_GNU_verdef, SHT_GNU_verneed, section_type_addrsig};
  if (holds_relocations(section) || std::ranges::find(types, section.type) != std::end(types)) return true;
  return linked && (section.name == ".got" || section.name == ".relro_padding" || section.name == ".eh_frame_hdr");
}

void read_sections(Program& program, const Warn& warn) {
  Losses debug, renamed;
  for (const ElfSection& section : program.subject->elf.sections()) {
    const Part& part =
        program.parts.emplace_back(Part{section, !is_table(section, program.linked) && !is_debug(section)});
    const auto name = [&] { return printable(std::string(section.name)); };
    if (is_debug(section)) debug.add(name);
    if (part.kept && !can_be_spelled(section.name)) renamed.add(name);
    if (section.name == ".eh_frame")
      warn(".eh_frame is kept as data, so its rules will not follow an edit within a function");
  }
  debug.report(warn, "debug information is left out, because an edit would make it wrong");
  renamed.report(warn, "a section is renamed, because a source can't spell its name");
}

void read_symbols(Program& program, std::vector<Symbol> symbols, const Warn& warn) {
  const ElfFile& file = program.subject->elf;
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
  for (const KernelSymbol& kernel : find_kernels(file, symbols)) program.kernels.push_back({kernel});
  program.symbols.reserve(symbols.size());
  for (Symbol symbol : symbols) {
    if (program.linked && symbol.section < program.parts.size())
      symbol.value -= program.parts[symbol.section].section.address;
    program.symbols.push_back({symbol});
  }
  spell_symbols(program).report(warn, "a symbol is renamed, because a source can't use its name or has it already");
}

std::uint64_t entry_offset(const Program& program, const KernelSymbol& kernel) {
  return kernel.entry - (program.linked ? program.parts[kernel.section].section.address : 0);
}

bool has_code(const Program& program, const KernelSymbol& kernel) {
  return kernel.section < program.parts.size() && program.parts[kernel.section].is_code() &&
         program.parts[kernel.section].kept &&
         entry_offset(program, kernel) <= program.parts[kernel.section].section.size;
}

// Where its symbol is: in front of its header, if it has one.
std::uint64_t start_offset(const Program& program, const KernelSymbol& kernel) {
  return entry_offset(program, kernel) - (kernel.kind == KernelSymbol::Kind::kernel_code ? kernel_code_size : 0);
}

// A kernel's name is a view of the name of the symbol that it was found by.
void match_kernels_to_symbols(Program& program) {
  std::map<const char*, std::uint32_t> by_name;
  std::multimap<std::pair<SectionIndex, std::uint64_t>, std::uint32_t> by_place;
  for (std::uint32_t i = 0; i < program.kernels.size(); ++i) {
    const ProgramKernel& kernel = program.kernels[i];
    if (kernel.kind == KernelSymbol::Kind::descriptor) by_name.emplace(kernel.name.data(), i);
    if (has_code(program, kernel)) by_place.emplace(std::pair(kernel.section, start_offset(program, kernel)), i);
  }
  for (SymbolIndex i = 0; i < program.symbols.size(); ++i) {
    ProgramSymbol& symbol = program.symbols[i];
    if (symbol.spelling.empty() || !is_real_section(symbol.section)) continue;
    if (const auto found = by_name.find(symbol.name.data());
        found != by_name.end() && symbol.type == STT_OBJECT && symbol.name.ends_with(".kd")) {
      program.kernels[symbol.kernel = found->second].descriptor_symbol = i;
      by_name.erase(found);
      continue;
    }
    for (auto [each, end] = by_place.equal_range({symbol.section, symbol.value}); each != end; ++each) {
      if (program.kernels[each->second].name != symbol.name) continue;
      program.kernels[symbol.kernel = each->second].code_symbol = i;
      by_place.erase(each);
      break;
    }
  }
}

bool is_wave32(const Program& program, const KernelSymbol& kernel) {
  const Target& target = program.target;
  if (program.subject->wave_size_given || !has(target, Feature::wave32) || !has(target, Feature::wave64))
    return target.wave32;
  if (kernel.kind == KernelSymbol::Kind::descriptor) return descriptor_is_wave32(target, kernel.descriptor);
  if (kernel.kind == KernelSymbol::Kind::function)
    return kernel.wave_size == 0 ? target.wave32 : kernel.wave_size == 32;
  return get_field(read_kernel_code(kernel.descriptor), "enable_wavefront_size32") != 0;
}

bool preloads_arguments(const Program& program, const KernelSymbol& kernel) {
  return kernel.kind == KernelSymbol::Kind::descriptor && has(program.target, Feature::kernarg_preload) &&
         has(program.target, Feature::wave64) &&
         decode_descriptor(program.target, kernel.descriptor)[KernelField::user_sgpr_kernarg_preload_length] != 0;
}

// A function that is no kernel has the wave size of the kernel before it, or else of the first.
void mark_kernels(Program& program) {
  if (!program.kernels.empty()) program.target.wave32 = is_wave32(program, program.kernels[0]);
  const bool mixed = std::any_of(program.kernels.begin(), program.kernels.end(), [&](const KernelSymbol& kernel) {
    return is_wave32(program, kernel) != program.target.wave32;
  });
  const auto wave_mark = [](bool wave32) { return wave32 ? Mark::Kind::wave32 : Mark::Kind::wave64; };
  for (Part& part : program.parts) {
    if (mixed && part.is_code()) part.marks.push_back({0, wave_mark(program.target.wave32)});
  }
  for (const ProgramKernel& kernel : program.kernels) {
    if (!has_code(program, kernel)) continue;
    Part& part = program.parts[kernel.section];
    const std::uint64_t start = start_offset(program, kernel);
    if (mixed && start == 0) std::erase_if(part.marks, [](const Mark& mark) { return mark.offset == 0; });
    if (mixed) part.marks.push_back({start, wave_mark(is_wave32(program, kernel))});
    if (start % kernel_alignment != 0 || part.section.alignment < kernel_alignment) continue;
    if (start != 0) part.marks.push_back({start, Mark::Kind::alignment});
    // Firmware that loads the arguments starts the kernel that much further on.
    if (kernel.size > kernel_alignment && preloads_arguments(program, kernel)) {
      part.marks.push_back({start + kernel_alignment, Mark::Kind::alignment});
    }
  }
}

void mark_symbols(Program& program, const Warn& warn) {
  Losses outside;
  for (SymbolIndex i = 0; i < program.symbols.size(); ++i) {
    ProgramSymbol& symbol = program.symbols[i];
    if (symbol.spelling.empty() || !is_real_section(symbol.section)) continue;
    Part& part = program.parts[symbol.section];
    if (symbol.value > part.section.size) {
      outside.add([&] { return symbol.spelling; });
      symbol.value = part.section.size;
    }
    part.marks.push_back({symbol.value, Mark::Kind::symbol, i});
    symbol.size_follows_code = part.is_code() && symbol.size != 0 && symbol.size <= part.section.size - symbol.value;
    if (symbol.size_follows_code) part.marks.push_back({symbol.value + symbol.size, Mark::Kind::symbol_end, i});
  }
  for (Part& part : program.parts) {
    std::stable_sort(part.marks.begin(), part.marks.end(), [](const Mark& a, const Mark& b) {
      return std::tie(a.offset, a.kind) < std::tie(b.offset, b.kind);
    });
  }
  outside.report(warn, "a symbol outside its section is moved to the section's end");
}

// A no-op that waits longer than it must is there for a reason.
bool is_padding(std::uint32_t word, const Target& target) {
  Instruction instruction;
  if (word == 0) return true;
  return decode({reinterpret_cast<const std::uint8_t*>(&word), 4}, target, instruction) &&
         has_trait(instruction, Trait::padding) && (word & pattern_of(instruction.form).used[0]) == 0;
}

// Cuts a section at its marks, and wherever a function or an object ends.
class SpanCutter {
 public:
  SpanCutter(const Program& program, Part& part) : program_(program), part_(part), wave32_(program.target.wave32) {}

  void cut() {
    for (const Mark& mark : part_.marks) {
      advance(mark.offset);
      if (mark.kind == Mark::Kind::wave32 || mark.kind == Mark::Kind::wave64) wave32_ = mark.kind == Mark::Kind::wave32;
      if (mark.kind == Mark::Kind::symbol) meet(mark.index);
    }
    advance(part_.section.size);
  }

 private:
  void meet(SymbolIndex index) {
    const ProgramSymbol& symbol = program_.symbols[index];
    const bool is_label =
        symbol.type == STT_NOTYPE && symbol.size == 0 && symbol.kernel == no_kernel && symbol.binding == STB_LOCAL;
    if (is_label && owner_ != no_symbol) return;
    if (owner_ != no_symbol) {
      // Of several names for one place, a kernel's is best, and then one with a size.
      const ProgramSymbol& owner = program_.symbols[owner_];
      const auto rank = [](const ProgramSymbol& each) {
        return std::tuple(each.kernel != no_kernel, each.size, each.type);
      };
      if (owner.value == symbol.value && rank(owner) >= rank(symbol)) return;
    }
    owner_ = index;
    owner_end_ = symbol.size == 0 || symbol.size > part_.section.size - at_ ? part_.section.size : at_ + symbol.size;
  }

  void advance(std::uint64_t end) {
    if (owner_ != no_symbol && owner_end_ <= end) {
      add(owner_end_);
      owner_ = no_symbol;
    }
    add(end);
  }

  void add(std::uint64_t end) {
    const ProgramSymbol* owner = owner_ == no_symbol ? nullptr : &program_.symbols[owner_];
    if (owner != nullptr && owner->value == at_ && owner->kernel != no_kernel) add_header(*owner, end);
    if (!part_.is_code() || (owner != nullptr && owner->type == STT_OBJECT)) return push(end, Kind::data);
    push(std::min(align_up(at_, 4), end), Kind::data);
    if (owner != nullptr || program_.subject == nullptr || !add_padding(end)) push(end, Kind::code);
  }

  void add_header(const ProgramSymbol& owner, std::uint64_t end) {
    const ProgramKernel& kernel = program_.kernels[owner.kernel];
    if (kernel.descriptor_symbol == owner_ && end - at_ == descriptor_size) {
      push(end, Kind::descriptor, owner.kernel);
    } else if (kernel.kind == KernelSymbol::Kind::kernel_code && end - at_ >= kernel_code_size) {
      push(at_ + kernel_code_size, Kind::kernel_code, owner.kernel);
    }
  }

  // Between functions, each run of one filler is a span.
  bool add_padding(std::uint64_t end) {
    const auto word = [&](std::uint64_t at) { return load<std::uint32_t>(&part_.section.data[at]); };
    if ((end - at_) % 4 != 0) return false;
    for (std::uint64_t at = at_; at < end; at += 4) {
      if ((at == at_ || word(at) != word(at - 4)) && !is_padding(word(at), program_.target)) return false;
    }
    for (std::uint64_t at = at_ + 4; at <= end; at += 4) {
      if (at == end || word(at) != word(at - 4)) push(at, Kind::padding);
    }
    return true;
  }

  void push(std::uint64_t end, Kind kind, std::uint32_t index = 0) {
    if (end > at_) part_.spans.push_back({std::exchange(at_, end), end, kind, wave32_, owner_, index});
  }

  const Program& program_;
  Part& part_;
  std::uint64_t at_ = 0;
  bool wave32_;
  SymbolIndex owner_ = no_symbol;
  std::uint64_t owner_end_ = 0;
};

// A function goes on past labels of any binding, up to the next function or data.
void find_banks(Program& program) {
  if (!has(program.target, Feature::high_vgprs)) return;
  for (Part& part : program.parts) {
    const auto goes_on = [&](const Span& span) {
      const ProgramSymbol* owner = span.owner == no_symbol ? nullptr : &program.symbols[span.owner];
      return span.kind == Kind::code && (owner == nullptr || owner->value != span.begin ||
                                         (owner->type != STT_FUNC && owner->kernel == no_kernel));
    };
    for (auto span = part.spans.begin(), next = span; span != part.spans.end(); span = next) {
      next = span + 1;
      if (span->kind != Kind::code) continue;
      next = std::find_if_not(next, part.spans.end(), goes_on);
      trace_banks(part.section.data.subspan(span->begin, next[-1].end - span->begin), span->begin, program.target,
                  part.banks);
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
void cut_notes(Program& program, Part& part, std::span<const ElfNote> notes, Pipeline& pipeline) {
  const bool pal = program.target.os == Os::amdpal;
  if (part.section.name != ".note" || part.section.flags != (pal ? 0 : SHF_ALLOC) || part.spans.size() != 1) return;
  const std::string_view all = text_of(part.section.data);
  for (const ElfNote& note : notes) {
    const std::uint64_t begin = note.name.data() - all.data() - 12;
    if (begin < part.spans.back().begin || begin >= all.size() || note.type != note_amdgpu_metadata ||
        note.name != "AMDGPU")
      continue;
    const std::string bytes = note_bytes(note);
    const std::uint64_t end = begin + bytes.size();
    if (!all.substr(begin).starts_with(bytes) || (pal && end != all.size())) continue;
    const auto index = std::uint32_t(&note - notes.data());
    part.spans.back().end = begin;
    part.spans.push_back({begin, end, Kind::metadata, false, no_symbol, index});
    part.spans.push_back({end, all.size()});
    pipeline.add_task([note, pal, limits = program.subject->metadata_limits, &text = program.metadata[index]](Caches&) {
      text = metadata_directive(note, pal, limits);
    });
  }
  std::erase_if(part.spans, [](const Span& span) { return span.begin == span.end; });
}

// `.amdhsa_kernel` defines the descriptor's symbol from the code's, and fills in the distance between the two.
bool block_gives_back(const Program& program, const Part& part, const Span& span) {
  const ProgramKernel& kernel = program.kernels[span.index];
  if (kernel.code_symbol == no_symbol || program.target.os != Os::amdhsa) return false;
  const ProgramSymbol& code = program.symbols[kernel.code_symbol];
  const ProgramSymbol& descriptor = program.symbols[kernel.descriptor_symbol];
  const Reference* reference = first_from(part.references, span.begin);
  return first_from(part.references, span.end) == reference + 1 &&
         reference->offset == span.begin + descriptor_entry_offset && code.spelling == spell(kernel.name) &&
         descriptor.spelling == spell(descriptor.name) && can_be_spelled(kernel.name) &&
         code.binding == descriptor.binding && (code.binding == STB_LOCAL || code.other != STV_DEFAULT) &&
         descriptor.size == descriptor_size;
}

void settle_kinds(Program& program, std::span<const ElfNote> notes, const Warn& warn) {
  for (Part& part : program.parts) {
    for (Span& span : part.spans) {
      if (span.kind == Kind::descriptor) program.kernels[span.index].has_block = block_gives_back(program, part, span);
      const bool has_references = first_from(part.references, span.begin) != first_from(part.references, span.end);
      if (span.kind == Kind::metadata && has_references) program.metadata[span.index].clear();
      if ((span.kind == Kind::descriptor && !program.kernels[span.index].has_block) ||
          (span.kind == Kind::padding && has_references) ||
          (span.kind == Kind::metadata && program.metadata[span.index].empty())) {
        span.kind = Kind::data;
      }
      if (span.kind == Kind::kernel_code &&
          (has_references ||
           !kernel_code_prints_exactly(program.target, read_kernel_code(program.kernels[span.index].descriptor)))) {
        span.kind = Kind::data;
        warn(format("the header of {} is kept as data, because no directive gives it back",
                    program.symbols[span.owner].spelling));
      }
    }
  }
  Losses descriptors;
  for (const ProgramKernel& kernel : program.kernels) {
    if (kernel.kind == KernelSymbol::Kind::descriptor && !kernel.has_block)
      descriptors.add([&] { return spell(kernel.name); });
  }
  descriptors.report(warn,
                     "a kernel descriptor is kept as data, because .amdhsa_kernel would not give back its symbols");
  for (std::size_t i = 0; i < notes.size(); ++i) {
    if (is_metadata(notes[i]) && program.metadata[i].empty())
      warn("a metadata note is kept as data, because no YAML gives back its bytes");
  }
}

}  // namespace

void Losses::report(const Warn& warn, std::string_view what) const {
  if (count > 0) warn(format("{}: {}{}", what, first, count > 1 ? format(", and {} more", count - 1) : ""));
}

const Mark* find_label(const Program& program, const Part& part, std::uint64_t offset) {
  const Mark* end = part.marks.data() + part.marks.size();
  for (const Mark* mark = first_from(part.marks, offset); mark != end && mark->offset == offset; ++mark) {
    if (mark->kind == Mark::Kind::label ||
        (mark->kind == Mark::Kind::symbol && is_local_label(program.symbols[mark->index])))
      return mark;
  }
  return nullptr;
}

std::string describe_place(const Program& program, const Part& part, std::uint64_t offset) {
  for (const Mark* mark = first_from(part.marks, offset + 1); mark != part.marks.data();) {
    if ((--mark)->kind == Mark::Kind::symbol)
      return format("{}+{:#x}", program.symbols[mark->index].spelling, offset - mark->offset);
  }
  return format("{}+{:#x}", spell(part.section.name), offset);
}

Program read_program(std::shared_ptr<const Subject> subject, Style style, Pipeline& pipeline, const Warn& warn) {
  const ElfFile& file = subject->elf;
  Program program{.style = style, .linked = file.is_linked(), .target = subject->target};
  program.subject = std::move(subject);
  program.target.true16 = has(program.target, Feature::true16);
  const Warn warn_of_loss = style == Style::source ? warn : [](const std::string&) {};
  const std::vector<ElfNote> notes = style == Style::source ? file.notes() : std::vector<ElfNote>();
  program.metadata.resize(notes.size());
  read_sections(program, warn_of_loss);
  read_symbols(program, file.symbols(), warn_of_loss);
  match_kernels_to_symbols(program);
  mark_kernels(program);
  mark_symbols(program, warn_of_loss);
  // Not a task: each thread that made such a table would keep its many megabytes in its own part of the heap.
  if (style == Style::listing) program.lines = read_line_table(file, warn);
  try {
    for (Part& part : program.parts) {
      if (part.kept) SpanCutter(program, part).cut();
      if (part.kept && part.section.type == SHT_NOTE) cut_notes(program, part, notes, pipeline);
    }
    find_banks(program);
    find_references(program, pipeline, warn_of_loss);
  } catch (...) {
    if (!pipeline.has_failed()) pipeline.finish_tasks();  // they use the program
    throw;
  }
  if (style == Style::source) settle_kinds(program, notes, warn);
  return program;
}

Program read_bare_code(Bytes code, const Target& target, Style style, Pipeline& pipeline, const Warn& warn) {
  Program program{.style = style, .target = target};
  program.target.true16 = has(target, Feature::true16);
  const ElfSection section{
      .name = ".text", .type = SHT_PROGBITS, .flags = SHF_ALLOC | SHF_EXECINSTR, .size = code.size(), .data = code};
  SpanCutter(program, program.parts.emplace_back(Part{section, true})).cut();
  find_banks(program);
  find_references(program, pipeline, style == Style::source ? warn : [](const std::string&) {});
  return program;
}

}  // namespace wavesmith::core
