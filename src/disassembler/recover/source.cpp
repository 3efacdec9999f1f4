// A source: the target, each section, and the symbols that lie in none.
#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "analysis/launch.hpp"
#include "base/printable.hpp"
#include "disassembler/recover/debug.hpp"
#include "disassembler/recover/names.hpp"
#include "disassembler/recover/spans.hpp"
#include "disassembler/text.hpp"
#include "isa/triple.hpp"
#include "syntax/source_format.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned oldest_written_version = 4;
constexpr unsigned largest_alignment_power = 31;

// The assembler no longer writes code object v2 and v3. Their directives live on for Mesa and in v4.
Target source_target(const RecoveredObject& object) {
  Target target = object.target;
  const auto has_header = [](const RecoveredSymbol& symbol) { return symbol.type == symbol_type_hsa_kernel; };
  if (target.os == Os::amdhsa && std::any_of(object.symbols.begin(), object.symbols.end(), has_header))
    target.os = Os::mesa3d;
  target.code_object_version = std::max<std::uint8_t>(target.code_object_version, oldest_written_version);
  return target;
}

std::string llvm_flags(const Target& target) {
  std::string attributes;
  const auto add = [&](std::string_view name, bool on) {
    attributes += format("{}{}{}", attributes.empty() ? " -mattr=" : ",", on ? '+' : '-', name);
  };
  if (target.sramecc > Setting::any) add("sramecc", target.sramecc == Setting::on);
  if (target.xnack > Setting::any) add("xnack", target.xnack == Setting::on);
  if (has(target, Feature::wave32) && !target.wave32) add("wavefrontsize64", true);
  if (target.true16) add("real-true16", true);
  return format("-triple={} -mcpu={}{}", triple_name(target.os), processor_name(target), attributes);
}

std::string opening(const RecoveredObject& object) {
  const Target target = source_target(object);
  const std::string_view how = object.input == nullptr ? " --raw" : object.linked ? "" : " -c";
  std::string text = format("// llvm-mc {} -filetype=obj\n// wavesmith as{}\n{}{}\n\n", llvm_flags(target), how,
                            source_format_comment, current_source_format);
  text += format(
      ".amdgcn_target \"{}\"{}\n", target_name(triple_name(target.os), target),
      has(target, Quirk::named_environment)
          ? format("  // as LLVM {} spells it, which chooses that version's bytes", target.dialect.llvm_version())
          : "");
  if (object.input && target.os == Os::amdhsa)
    text += format(".amdhsa_code_object_version {}\n", target.code_object_version);
  if (object.input) {
    Target assembled = target;
    const Target plain = in_dialect(default_target(target.processor), target.dialect);
    if (target.os != Os::amdhsa) std::tie(assembled.xnack, assembled.sramecc) = std::tie(plain.xnack, plain.sramecc);
    const ElfIdentity header = object.input->elf.identity();
    if (!object.input->target_given && header != elf_identity(assembled)) {
      text += format(".wavesmith_elf_header {}, {}, {:#x}  // OS ABI, its version, and flags\n", header.osabi,
                     header.abi_version, header.flags);
    }
  }
  if (has(target, Feature::wave32) && has(target, Feature::wave64)) text += wave_size_line(target.wave32);
  return text;
}

// `as` refuses what can't be launched, but for the faults that the binary had already.
void excuse_faults(const RecoveredObject& object, TextBuffer& out) {
  const InputObject& input = *object.input;
  std::set<std::string_view> dropped;
  for (const RecoveredSymbol& symbol : object.symbols) {
    if (object.alone && symbol.spelling.empty() && !symbol.name.empty()) dropped.insert(symbol.name);
  }
  std::map<std::string, LaunchFault> worst;
  for (LaunchFault& fault : find_launch_faults(input.elf.bytes(), input.target)) {
    if (fault.kind == stripped_kind || dropped.contains(fault.symbol)) continue;
    LaunchFault& kept = worst.try_emplace(fault.excuse(), fault).first->second;
    if (fault.amount > kept.amount) kept = std::move(fault);
  }
  for (const auto& [name, fault] : worst) {
    out.append(format("\n// As in the binary: {}\n.set {}, {}\n", printable(fault.message), spell(name), fault.amount));
  }
}

std::string type_name(std::uint32_t type) {
  switch (type) {
    case SHT_PROGBITS: return "progbits";
    case SHT_NOBITS: return "nobits";
    case SHT_NOTE: return "note";
    case SHT_INIT_ARRAY: return "init_array";
    case SHT_FINI_ARRAY: return "fini_array";
    case SHT_PREINIT_ARRAY: return "preinit_array";
    default: return format("{:#x}", type);
  }
}

// For each member of a group, what `.section` says about that.
std::map<SectionIndex, std::string> group_operands(const RecoveredObject& object) {
  std::map<SectionIndex, std::string> operands;
  for (const RecoveredSection& section : object.sections) {
    const ElfSection& group = section.header;
    if (group.type != SHT_GROUP || group.data.size() < 4 || group.info >= object.symbols.size()) continue;
    const RecoveredSymbol& signature = object.symbols[group.info];
    const bool is_section = signature.type == STT_SECTION && signature.section < object.sections.size();
    const std::string name = !signature.spelling.empty()
                                 ? signature.spelling
                                 : spell(is_section ? object.sections[signature.section].header.name : signature.name);
    const bool comdat = (load<std::uint32_t>(group.data.data()) & GRP_COMDAT) != 0;
    for (std::size_t at = 4; at + 4 <= group.data.size(); at += 4) {
      operands[load<std::uint32_t>(&group.data[at])] = format(",{}{}", name, comdat ? ",comdat" : "");
    }
  }
  return operands;
}

// Merging a linked section again would move what is in it.
bool stays_mergeable(const RecoveredObject& object, const ElfSection& header) {
  return (header.flags & SHF_MERGE) != 0 && header.entry_size != 0 &&
         !(object.linked && ((header.flags & SHF_ALLOC) != 0 || is_debug(header)));
}

std::string section_directive(const RecoveredObject& object, const ElfSection& header, std::string_view group) {
  const bool merges = stays_mergeable(object, header);
  std::string flags;
  constexpr std::pair<std::uint64_t, char> characters[] = {{SHF_ALLOC, 'a'},      {SHF_WRITE, 'w'},
                                                           {SHF_EXECINSTR, 'x'},  {SHF_TLS, 'T'},
                                                           {SHF_GNU_RETAIN, 'R'}, {std::uint32_t(SHF_EXCLUDE), 'e'}};
  for (const auto& [bit, character] : characters) {
    if ((header.flags & bit) != 0) flags += character;
  }
  if (merges) flags += (header.flags & SHF_STRINGS) != 0 ? "MS" : "M";
  if (!group.empty()) flags += 'G';
  if (header.name == ".text" && flags == "ax" && header.type == SHT_PROGBITS) return ".text";
  return format(".section {},\"{}\",@{}{}{}", spell(header.name), flags, type_name(header.type),
                merges ? format(",{}", header.entry_size) : "", group);
}

std::string sectionless_symbol(const RecoveredSymbol& symbol) {
  const std::string& name = symbol.spelling;
  if (symbol.type == STT_FILE) return can_be_spelled(symbol.name) ? format(".file \"{}\"\n", symbol.name) : "";
  std::string text = symbol_attributes(symbol);
  const auto value = std::int64_t(symbol.value), size = std::int64_t(symbol.size);
  if (symbol.section == common_section) return text + format(".comm {}, {}, {}\n", name, size, value);
  if (symbol.section == lds_section) return text + format(".amdgpu_lds {}, {}, {}\n", name, size, value);
  if (symbol.section == absolute_section) text += format(".set {}, {}\n", name, value);
  return size == 0 ? text : text + format(".size {}, {}\n", name, size);
}

// LLVM must know what a symbol is before code uses it, but compilers leave many constants that nothing uses.
void add_sectionless_symbols(const std::shared_ptr<const RecoveredObject>& object, bool constants, Pipeline& pipeline) {
  pipeline.add([object, constants](TextBuffer& out, Caches&) {
    bool first = true;
    for (const RecoveredSymbol& symbol : object->symbols) {
      const bool is_constant = symbol.section == absolute_section && symbol.type != STT_FILE;
      if (symbol.spelling.empty() || is_real_section(symbol.section) || is_constant != constants) continue;
      if (std::exchange(first, false)) out.append('\n');
      out.append(sectionless_symbol(symbol));
    }
  });
}

}  // namespace

void write_source(const std::shared_ptr<const RecoveredObject>& object, Pipeline& pipeline, const Warn& warn) {
  pipeline.add_text(opening(*object));
  if (object->input) pipeline.add([object](TextBuffer& out, Caches&) { excuse_faults(*object, out); });
  if (!object->preamble.empty()) pipeline.add_text('\n' + object->preamble);
  add_sectionless_symbols(object, false, pipeline);
  std::map<SectionIndex, std::string> groups = group_operands(*object);
  std::set<std::pair<std::string_view, std::string_view>> seen;
  // Code comes first, so that each kernel's binding is known at its descriptor.
  for (const bool code : {true, false}) {
    for (SectionIndex i = 0; i < object->sections.size(); ++i) {
      const RecoveredSection& section = object->sections[i];
      const ElfSection& header = section.header;
      if (!section.kept || section.is_code() != code) continue;
      std::string text = '\n' + section_directive(*object, header, groups[i]);
      if (!seen.emplace(header.name, groups[i]).second) {
        text = format("{},unique,{}", text == "\n.text" ? "\n.section .text,\"ax\",@progbits" : text, i);
        if (object->linked) warn(format("the sections named {} will become one", spell(header.name)));
      } else if (is_debug(header) && header.name.ends_with("_str") && !stays_mergeable(*object, header)) {
        text += ",unique,0";  // or else its name would make it mergeable
      }
      if (header.alignment > 1)
        text +=
            format("\n.p2align {}", std::min<unsigned>(std::countr_zero(header.alignment), largest_alignment_power));
      pipeline.add_text(text + '\n');
      if (section.spans.empty())
        pipeline.add([object, &section](TextBuffer& out, Caches& caches) {
          print_spans(out, caches.texts, *object, section, {});
        });
      add_span_jobs(object, section, section.spans, pipeline);
    }
  }
  add_sectionless_symbols(object, true, pipeline);
}

}  // namespace wavesmith::core
