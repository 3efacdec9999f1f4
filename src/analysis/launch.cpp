// The limits are the hardware's. What a symbol or a relocation must look like is the demand of ROCm's loader, and so
// holds only for HSA. docs/linking.md gives the reason for each rule.
#include "analysis/launch.hpp"

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <algorithm>
#include <bit>

#include "analysis/sweep.hpp"
#include "base/format.hpp"
#include "object/bounds.hpp"
#include "object/elf/symbol_tables.hpp"
#include "object/kernel/kernel_code.hpp"

namespace wavesmith::core {
namespace {

using About = Problem::About;

constexpr unsigned entry_alignment = 256;
constexpr unsigned descriptor_alignment = 64;
constexpr unsigned largest_workgroup = 1024;
constexpr unsigned unlimited = 1U << 12;
constexpr std::uint8_t abi_version_v6 = 4;

unsigned round_up(unsigned count, unsigned unit) { return (count + unit - 1) / unit * unit; }

// Those that a wave takes from its SIMD, AGPRs too where the two share a file.
unsigned granted_vgprs(const Allocation& allocation, const Target& target) {
  return round_up(allocation.vgprs, value_of(target, Property::vgpr_granule) * (allocation.wave32 ? 2 : 1));
}

bool holds_every_register(RegisterRoom room, const Target& target) {
  const Extents files = empty_extents(target);
  return room.vgprs >= files.vgprs.size && room.agprs >= files.agprs.size && room.sgprs >= files.sgprs.size + vcc_sgprs;
}

bool is_exported(const Symbol& symbol) {
  const unsigned visibility = ELF64_ST_VISIBILITY(symbol.other);
  return symbol.binding != STB_LOCAL && (visibility == STV_DEFAULT || visibility == STV_PROTECTED);
}

bool loader_applies(RelocationType type) {
  using enum RelocationType;
  return type == abs64 || type == relative64 || type == abs32 || type == abs32_lo || type == abs32_hi;
}

// Whether linking will leave a relocation, or its GOT entry, for the loader to fill in by the symbol.
bool becomes_dynamic(RelocationType type, const Symbol& symbol) {
  using enum RelocationType;
  return (type == abs64 || type == gotpcrel || type == gotpcrel32_lo || type == gotpcrel32_hi) &&
         symbol.binding != STB_LOCAL && ELF64_ST_VISIBILITY(symbol.other) == STV_DEFAULT &&
         symbol.section != undefined_section;
}

// Why the loader would get a symbol's address wrong, or nothing.
std::string why_unresolved(const Symbol& symbol) {
  if (symbol.section == undefined_section) {
    if (symbol.type == STT_NOTYPE) return {};
    return format(
        "'{}' is undefined but has a type, so the loader does not look for it elsewhere; define it, or remove "
        "its .type",
        symbol.name);
  }
  if (symbol.section == lds_section)
    return format("the loader cannot place the LDS symbol '{}'; use an offset instead", symbol.name);
  if (symbol.section == absolute_section) {
    return format("the loader cannot resolve '{0}', which is exported but lies in no section; declare it `.hidden {0}`",
                  symbol.name);
  }
  if (symbol.type == STT_OBJECT || symbol.type == STT_FUNC || symbol.type == symbol_type_hsa_kernel) return {};
  return format(
      "the loader cannot find the address of '{0}', which is neither an object nor a function; add `.type "
      "{0},@object`, "
      "or `.protected {0}`",
      symbol.name);
}

class Rules {
 public:
  Rules(const ElfFile& file, const Target& target, const Program& program)
      : file_(file),
        target_(target),
        program_(program),
        hsa_(file.identity().osabi == osabi_amdhsa),
        has_descriptors_(hsa_ && file.identity().abi_version != 0) {}

  std::vector<LaunchFault> run() {
    if (hsa_) check_target();
    if (hsa_) check_relocations();
    if (hsa_) check_symbol_tables();
    check_descriptor_symbols();
    for (const KernelMetadata& entry : program_.metadata) check_listed(entry);
    tsl::robin_map<std::string_view, std::uint64_t> workgroups;
    for (const KernelMetadata& entry : program_.metadata) {
      if (entry.required_workgroup_size != 0) workgroups.emplace(code_name(entry), entry.required_workgroup_size);
    }
    for (const KernelSymbol& kernel : program_.kernels) {
      if (kernel.descriptor.empty()) continue;
      check_entry(kernel);
      const auto workgroup = workgroups.find(kernel.name);
      check_resources(kernel, workgroup == workgroups.end() ? 0 : workgroup->second);
    }
    return std::move(faults_);
  }

 private:
  LaunchFault& add(std::string_view rule, std::string_view kind, About about, std::string_view symbol,
                   std::string message, std::uint64_t amount = 1) {
    return faults_.emplace_back(rule, kind, about, std::string(symbol), std::move(message), amount);
  }

  void check_target() {
    const ElfIdentity header = file_.identity();
    if (has_descriptors_ && (header.flags & machine_mask) == 0) {
      add("target", "target", About::object, "",
          "the ELF header names no processor, so no runtime loads it; name a real one");
    } else if (has(target_, Feature::generic_target) &&
               (header.abi_version < abi_version_v6 || header.flags >> generic_version_shift == 0)) {
      add("target", "target", About::object, "",
          format("no runtime loads {} without its generic version, which only code object v6 holds; write "
                 "`.amdhsa_code_object_version 6`, or pass --code-object-version 6",
                 processor_name(target_)));
    }
  }

  void check_resolved(const Symbol& symbol) {
    std::string why = why_unresolved(symbol);
    if (!why.empty() && unresolved_.insert(symbol.name).second)
      add("symbol-type", "symbol_type", About::symbol, symbol.name, std::move(why));
  }

  void check_relocations() {
    SymbolTables symbol_tables(file_);
    for (const ElfSection& table : file_.sections()) {
      if (!holds_relocations(table)) continue;
      const SectionIndex loaded = program_.linked ? SectionIndex(&table - file_.sections().data()) : table.info;
      if (loaded >= file_.sections().size() || (file_.sections()[loaded].flags & SHF_ALLOC) == 0) continue;
      if (program_.linked && table.type != SHT_RELA) {
        add("relocation", "relocation", About::object, "",
            format("the loader passes over '{}', as it applies only SHT_RELA; link without packing relocations",
                   table.name));
        continue;
      }
      const std::vector<Relocation> relocations = file_.relocations(table);
      const std::span<const Symbol> symbols = symbol_tables.linked_from(table);
      for (const Relocation& each : relocations) {
        if (each.symbol != 0 && (program_.linked || becomes_dynamic(each.type, symbols[each.symbol])))
          check_resolved(symbols[each.symbol]);
      }
      const auto odd = std::ranges::find_if_not(relocations, loader_applies, &Relocation::type);
      if (program_.linked && odd != relocations.end()) {
        add("relocation", "relocation", About::object, "",
            format("the loader cannot apply the relocation of type {} at {:#x}", unsigned(odd->type), odd->offset));
      }
    }
  }

  // The loader reads .symtab, and asks each exported object for its section.
  void check_symbol_tables() {
    const ElfSection* dynamic = file_.find_section_of_type(SHT_DYNSYM);
    const std::vector<Symbol> linked = dynamic != nullptr ? file_.symbols(*dynamic) : std::vector<Symbol>();
    for (const Symbol& symbol : program_.linked ? linked : program_.symbols) {
      const bool may_be_defined_later = !program_.linked && symbol.section == undefined_section;
      if (symbol.type == STT_OBJECT && is_exported(symbol) && !may_be_defined_later) check_resolved(symbol);
    }
    if (!program_.kernels.empty() && file_.find_section_of_type(SHT_SYMTAB) == nullptr) {
      add("export", stripped_kind, About::object, "",
          "the symbol table is stripped away, and the loader finds kernels only there; strip only the debug sections");
    }
  }

  void check_descriptor_symbols() {
    for (const Symbol& symbol : program_.symbols) {
      const bool is_descriptor = symbol.name.ends_with(".kd");
      if (symbol.section != undefined_section && (is_descriptor || !has_descriptors_)) nameable_.insert(symbol.name);
      if (!has_descriptors_ || !is_descriptor || symbol.section >= file_.sections().size()) continue;
      const std::string_view name = symbol.name.substr(0, symbol.name.size() - 3);
      const auto refuse = [&](std::string why) {
        add("export", "export", About::descriptor, name,
            format("no runtime can find the kernel '{}', as {}", name, why));
      };
      const ElfSection& home = file_.sections()[symbol.section];
      if (symbol.type != STT_OBJECT) {
        if (symbol.binding != STB_LOCAL) {
          refuse(format("its descriptor is no object; add `.type {},@object`", symbol.name));
        } else {
          nameable_.erase(symbol.name);
        }
      } else if ((home.flags & SHF_ALLOC) == 0) {
        refuse(format("its descriptor is in '{}', which is not loaded; put it in .rodata", home.name));
      } else if (!is_exported(symbol)) {
        refuse(ELF64_ST_VISIBILITY(symbol.other) == STV_HIDDEN || ELF64_ST_VISIBILITY(symbol.other) == STV_INTERNAL
                   ? format("it is hidden; write `.globl {0}` and `.protected {0}` instead", name)
                   : format("it is not exported; write `.globl {}` before its descriptor", name));
      }
      if (symbol.type == STT_OBJECT) {
        check_alignment(name, About::descriptor, home, symbol.value, descriptor_alignment);
      }
    }
  }

  // Returns the fault, if there is one.
  LaunchFault* check_alignment(std::string_view kernel, About about, const ElfSection& home, std::uint64_t address,
                               unsigned alignment) {
    const bool aligned = address % alignment == 0;
    if (aligned && home.alignment >= alignment) return nullptr;
    const bool is_entry = about == About::instruction;
    LaunchFault& fault = add("alignment", is_entry ? "entry_alignment" : "descriptor_alignment", about, kernel,
                             format("the {} of '{}' {} at a multiple of {} bytes; write `.p2align {}` before {}",
                                    is_entry ? "entry" : "descriptor", kernel, aligned ? "may not be linked" : "is not",
                                    alignment, std::countr_zero(alignment), is_entry ? "its label" : ".amdhsa_kernel"));
    fault.latent = aligned && program_.linked;
    return &fault;
  }

  void check_listed(const KernelMetadata& entry) {
    const std::string_view name = code_name(entry);
    check_lds(name, About::metadata, entry.group_segment_fixed_size);
    if (entry.symbol.empty() || entry.symbol.ends_with("@kd")) return;
    if (nameable_.contains(entry.symbol)) return;
    const std::string descriptor = entry.symbol + ".kd";
    add("metadata", "metadata", About::metadata, name,
        nameable_.contains(descriptor)
            ? format("the metadata's .symbol must name the descriptor '{}', not the code", descriptor)
            : format("the metadata names the symbol '{}', {}; define that kernel, or remove its entry", entry.symbol,
                     has_descriptors_ ? "but there is no such descriptor" : "which does not exist"));
  }

  void check_entry(const KernelSymbol& kernel) {
    if (kernel.section >= file_.sections().size()) {
      if (program_.linked) {
        add("runs-off-end", "entry", About::descriptor, kernel.name,
            format(
                "the descriptor of '{}' points to no code in this file; put its instructions after its label, in .text",
                kernel.name));
      }
      return;
    }
    const ElfSection& home = file_.sections()[kernel.section];
    LaunchFault* fault = check_alignment(kernel.name, About::instruction, home, kernel.entry, entry_alignment);
    if (fault == nullptr || (home.flags & SHF_EXECINSTR) == 0) return;
    fault->site = {kernel.section, std::uint32_t(kernel.entry - (program_.linked ? home.address : 0))};
    fault->function = kernel.name;
    fault->distance = kernel.kind == KernelSymbol::Kind::kernel_code ? kernel_code_size : 0;
  }

  // Even in WGP mode, a workgroup gets no more than one compute unit has.
  void check_lds(std::string_view kernel, About about, std::uint64_t size) {
    const std::uint64_t most = value_of(target_, Property::unit_lds);
    if (size <= most) return;
    const bool listed = about == About::metadata;
    add("lds-size", listed ? "metadata_lds" : "lds", about, kernel,
        format("the {} of '{}' asks for {} bytes of LDS, but a workgroup on {} can have at most {}",
               listed ? "metadata" : "descriptor", kernel, size, processor_name(target_), most),
        size - most);
  }

  void check_resources(const KernelSymbol& kernel, std::uint64_t workgroup) {
    const Allocation allocation = read_allocation(kernel, target_);
    check_lds(kernel.name, About::descriptor, allocation.lds_size);
    const unsigned most = value_of(target_, Property::wave_vgprs) * (has(target_, Feature::unified_vgprs) ? 2 : 1);
    if (allocation.vgprs > most) {
      add("register-count", "vgpr_request", About::descriptor, kernel.name,
          format("the descriptor of '{}' asks for {} VGPRs, but a wave on {} can have at most {}", kernel.name,
                 allocation.vgprs, processor_name(target_), most),
          allocation.vgprs - most);
      return;
    }
    const unsigned vgprs = granted_vgprs(allocation, target_);
    const unsigned fitting = largest_workgroup_for(allocation, target_);
    if (workgroup <= fitting) return;
    add("workgroup-size", "workgroup", About::metadata, kernel.name,
        format("the .reqd_workgroup_size of '{}' is {} work-items, but {}at most {} fit on {}", kernel.name, workgroup,
               fitting == largest_workgroup ? "" : format("with {} VGPRs each, ", vgprs), fitting,
               processor_name(target_)),
        workgroup - fitting);
  }

  const ElfFile& file_;
  const Target& target_;
  const Program& program_;
  bool hsa_;
  bool has_descriptors_;                       // code object v3 or later
  tsl::robin_set<std::string_view> nameable_;  // what the metadata's .symbol may be
  tsl::robin_set<std::string_view> unresolved_;
  std::vector<LaunchFault> faults_;
};

// The loader needs no notes, so those that can't be read count as missing.
std::vector<KernelMetadata> readable_metadata(const ElfFile& file) {
  try {
    return read_metadata_notes(file, false);
  } catch (const Error&) {
    return {};
  }
}

// None if it is not all in its section.
Bytes code_of(const ElfFile& file, const KernelSymbol& kernel) {
  const ElfSection& home = file.sections()[kernel.section];
  const std::uint64_t offset = kernel.entry - (file.is_linked() ? home.address : 0);
  return holds(home.data, offset, kernel.size) ? home.data.subspan(offset, kernel.size) : Bytes();
}

// Following code is slow, so it is kept for the kernels that no quicker bound clears.
void follow_kernels(Program& program, const ElfFile& file, const Target& target, const KnownToFit& is_known_to_fit,
                    std::vector<LaunchFault>& faults) {
  tsl::robin_set<std::string_view> doubtful;
  std::optional<RegisterSweep> sweep;
  for (const KernelSymbol& kernel : program.kernels) {
    if (kernel.descriptor.empty() || kernel.section >= file.sections().size()) continue;
    const Allocation allocation = read_allocation(kernel, target);
    const RegisterRoom room = room_of(allocation, target);
    if (holds_every_register(room, target) || (is_known_to_fit && is_known_to_fit(kernel, room))) continue;
    if (!sweep) sweep.emplace(file.bytes().size());
    Target own = target;
    own.wave32 = allocation.wave32;
    const auto used = sweep->extents_of(code_of(file, kernel), own);
    if (!used || used->vgprs.used > room.vgprs || used->agprs.used > room.agprs ||
        used->sgprs.used + used->special_sgprs > room.sgprs)
      doubtful.insert(kernel.name);
  }
  if (doubtful.empty()) return;
  add_functions(program, file);
  CfgBuilder builder(program);
  Reach reach(program);
  for (const Function& function : program.functions) {
    if (function.allocation && doubtful.contains(function.name))
      find_register_faults(builder.build(function), reach, faults);
  }
}

}  // namespace

RegisterRoom room_of(const Allocation& allocation, const Target& target) {
  const unsigned total = granted_vgprs(allocation, target);
  return {
      total + round_up(allocation.shared_vgprs, 2 * value_of(target, Property::vgpr_granule)),
      total - allocation.accum_offset,
      allocation.sgprs == 0 ? unlimited : round_up(allocation.sgprs, value_of(target, Property::sgpr_allocation_unit))};
}

std::string LaunchFault::excuse() const {
  return format(".Lwavesmith.allow.{}{}{}", kind, symbol.empty() ? "" : ".", symbol);
}

// A workgroup's waves must all be resident at once.
unsigned largest_workgroup_for(const Allocation& allocation, const Target& target) {
  const unsigned lanes = allocation.wave32 ? 32 : 64;
  const unsigned simds = value_of(target, Property::unit_simds) * (allocation.paired_units ? 2 : 1);
  const unsigned waves = value_of(target, Property::simd_vgprs) * (64 / lanes) / granted_vgprs(allocation, target);
  return allocation.split_workgroups ? largest_workgroup : std::min(largest_workgroup, waves * simds * lanes);
}

std::vector<LaunchFault> find_declared_faults(const ElfFile& file, const Target& target, const Program& program) {
  return Rules(file, target, program).run();
}

void find_register_faults(const Cfg& kernel, Reach& reach, std::vector<LaunchFault>& faults) {
  const Function& function = *kernel.function;
  const Allocation& allocation = *function.allocation;
  const RegisterRoom room = room_of(allocation, kernel.target());
  const Peaks peaks = reach.from(kernel);
  const auto check = [&](std::string_view kind, const Peak& peak, unsigned limit, std::string_view given,
                         std::string_view field, unsigned start) {
    if (peak.used <= limit) return;
    const Function& user = *peak.function;
    LaunchFault& fault = faults.emplace_back(
        "register-count", kind, About::instruction, std::string(function.name),
        format("{} is used{}, but a wave of '{}' gets only {} {}; .amdhsa_{} must be at least {}",
               name_of(peak.use, kernel.target()), &user == &function ? "" : format(" in '{}'", user.name),
               function.name, limit, given, field, start + peak.used),
        peak.used - limit, Site{user.entry.section, peak.offset}, std::string(user.name));
    fault.distance = peak.offset - user.entry.offset;
    if (user.has_header) fault.distance += kernel_code_size;
  };
  // Such a kernel starts with a few VGPRs, and asks for more as it goes.
  if (!peaks.resizes_vgprs) check("vgprs", peaks.vgprs, room.vgprs, "VGPRs", "next_free_vgpr", 0);
  check("agprs", peaks.agprs, room.agprs, "AGPRs", "next_free_vgpr", allocation.accum_offset);
  check("sgprs", peaks.sgprs, room.sgprs - (peaks.uses_vcc ? vcc_sgprs : 0),
        peaks.uses_vcc ? "SGPRs besides VCC" : "SGPRs", "next_free_sgpr", 0);
}

std::vector<LaunchFault> find_launch_faults(Bytes bytes, const Target& target, const KnownToFit& is_known_to_fit) {
  std::vector<LaunchFault> faults;
  try {
    const ElfFile file(bytes);
    Program program = read_declarations(file, target);
    program.metadata = readable_metadata(file);
    faults = find_declared_faults(file, target, program);
    follow_kernels(program, file, target, is_known_to_fit, faults);
  } catch (const Error& error) {
    faults.emplace_back("export", "unreadable", About::object, "",
                        format("a runtime cannot read this code object: {}", error.what()));
  }
  return faults;
}

}  // namespace wavesmith::core
