// What the source says about its target, and the symbols through which it learns about it.
#include <algorithm>

#include "assembler/directives/recovered.hpp"
#include "assembler/listing.hpp"
#include "isa/triple.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

using Kind = SourceSymbol::Kind;

// Operands of `s_version`.
constexpr Spelling microcode_symbols[] = {{"UC_VERSION_GFX7", 0},         {"UC_VERSION_GFX10", 4},
                                          {"UC_VERSION_GFX11", 6},        {"UC_VERSION_GFX12", 9},
                                          {"UC_VERSION_W64_BIT", 0x2000}, {"UC_VERSION_W32_BIT", 0x4000},
                                          {"UC_VERSION_MDP_BIT", 0x8000}};

SymbolId predefine(Assembler& as, std::string_view name, std::int64_t value, bool assignable = false) {
  const SymbolId id = symbol_named(as, name);
  SourceSymbol& symbol = as.symbols[id];
  symbol.kind = Kind::constant;
  symbol.value = value;
  symbol.assignable = assignable;
  return id;
}

void raise(Assembler& as, SymbolId id, std::int64_t count, std::string_view where) {
  SourceSymbol& symbol = as.symbols[id];
  if (id == 0 || count == 0) return;
  if (symbol.kind == Kind::variable) fold_variable(as, id);
  if (symbol.kind != Kind::constant)
    fail(as, where, format("'{}' counts registers, so it must be a number", symbol.name));
  symbol.value = std::max(symbol.value, count);
}

std::string own_name(const Assembler& as) { return target_name(as.options.triple, as.target); }

void list_target(Assembler& as) {
  if (as.target.os == Os::amdhsa) list(as, "\t.amdgcn_target \"{}\"", own_name(as));
}

[[noreturn]] void refuse_target(Assembler& as, std::string_view name, std::string_view where) {
  fail(as, where, format("the source is for {}, but it is being assembled for {}", name, own_name(as)));
}

Target read_target_name(Assembler& as, std::string_view name, std::string_view where) {
  try {
    return parse_target_name(name);
  } catch (const Error& error) {
    fail(as, where, error.what());
  }
}

// The options may settle what the source leaves open, unless the source has the last word.
void follow_settings(Assembler& as, const Target& named, std::string_view name, std::string_view where) {
  for (const auto& [member, word] : {std::pair(&Target::xnack, "xnack"), std::pair(&Target::sramecc, "sramecc")}) {
    Setting& own = as.target.*member;
    const Setting wanted = named.*member;
    if (has(as, Quirk::target_overrides_options)) {
      if (own > Setting::any && wanted > Setting::any && own != wanted)
        report(as, Severity::warning, where,
               format("the options have the other {} setting, which this replaces", word));
      own = wanted;
    } else if (wanted > Setting::any && wanted != own) {
      refuse_target(as, name, where);
    }
  }
}

void check_target(Assembler& as) {
  const std::string_view where = token_at(skip_space(as.at));
  // A search ends here even if the line is faulty, so that the fault is what gets reported.
  as.stopped = as.options.seeking_target != Seeking::no;
  const std::string name = read_string(as);
  if (as.options.seeking_target != Seeking::no) {
    const Target named = read_target_name(as, name, where);
    as.target = in_dialect(named, as.target.dialect.with_version(named.dialect.llvm_version()));
    as.named_target = name;
    return;
  }
  const Target before = as.target;
  follow_settings(as, follow_target_name(as, name, where), name, where);
  if (as.target != before) list_target(as);
}

void code_object_version(Assembler& as) {
  const auto [version, where] = read_number(as);
  if (version < 4 || version > 6) fail(as, where, format("the code object version must be 4, 5 or 6, not {}", version));
  if (!has(as, Quirk::options_choose_version) || !as.options.version_given)
    as.target.code_object_version = std::uint8_t(version);
  list(as, "\t.amdhsa_code_object_version {}", version);
}

// For a header that no target gives, such as that of code object v3.
void elf_header(Assembler& as) {
  require_quirk(as, Quirk::own_directives);
  const auto field = [&](unsigned bits, bool last) {
    const auto [value, where] = read_number(as);
    if (!fits_unsigned(value, bits)) fail(as, where, format("this field of the header has {} bits", bits));
    if (!last) expect(as, ',');
    return std::uint32_t(value);
  };
  as.elf_header = {std::uint8_t(field(8, false)), std::uint8_t(field(8, false)), field(32, true)};
}

constexpr Directive target_table[] = {{".amdgcn_target", check_target},
                                      {".amdhsa_code_object_version", code_object_version},
                                      {".wavesmith_elf_header", elf_header},
                                      {".wavesmith_pin", pin_directive},
                                      {".wavesmith_unpin", unpin_directive}};

}  // namespace

Directives target_directives() { return target_table; }

Target follow_target_name(Assembler& as, std::string_view name, std::string_view where) {
  if (name == own_name(as)) return as.target;
  Target named = read_target_name(as, name, where);
  if (!as.options.llvm_version_given) {
    const bool true16 = as.target.true16;
    as.target = at_least_llvm(as.target, named.dialect.llvm_version());
    if (as.options.true16_given) as.target.true16 = true16;
  }
  if (!has(as, Quirk::any_target_spelling) || named.processor != as.target.processor || named.os != as.target.os)
    refuse_target(as, name, where);
  named = in_dialect(named, as.target.dialect);
  try {
    refuse_dropped_settings(named);
  } catch (const Error& error) {
    fail(as, where, error.what());
  }
  return named;
}

void define_target_symbols(Assembler& as) {
  const Processor& processor = processor_of(as.target);
  const bool hsa = as.target.os == Os::amdhsa;
  predefine(as, hsa ? ".amdgcn.gfx_generation_number" : ".option.machine_version_major", processor.major);
  predefine(as, hsa ? ".amdgcn.gfx_generation_minor" : ".option.machine_version_minor", processor.minor);
  predefine(as, hsa ? ".amdgcn.gfx_generation_stepping" : ".option.machine_version_stepping", processor.stepping);
  if (hsa) {
    as.register_counts.vgprs = predefine(as, ".amdgcn.next_free_vgpr", 0, true);
    as.register_counts.sgprs = predefine(as, ".amdgcn.next_free_sgpr", 0, true);
  }
  start_kernel_scope(as);
  for (const Spelling& symbol : microcode_symbols) predefine(as, symbol.name, std::int64_t(symbol.value));
  if (has(as, Quirk::source_chooses_wave_size)) as.wave_size_symbol = symbol_named(as, ".Lwavesmith.wave_size");
  list_target(as);
}

void start_kernel_scope(Assembler& as) {
  if (as.target.os == Os::amdhsa) return;
  as.register_counts = {predefine(as, ".kernel.sgpr_count", 0), predefine(as, ".kernel.vgpr_count", 0),
                        has(as.target, Feature::agprs) ? predefine(as, ".kernel.agpr_count", 0) : 0};
}

void count_registers(Assembler& as, RegisterEnds ends, std::string_view where) {
  RegisterCounts& counts = as.register_counts;
  raise(as, counts.sgprs, ends.sgprs, where);
  raise(as, counts.vgprs, ends.vgprs, where);
  if (counts.agprs == 0) return;
  raise(as, counts.agprs, ends.agprs, where);
  counts.plain_vgprs = std::max<std::int64_t>(counts.plain_vgprs, ends.vgprs);
  const std::array<std::int64_t, 2> files = {as.symbols[counts.agprs].value, counts.plain_vgprs};
  raise(as, counts.vgprs, apply(as.target, Builtin::totalnumvgprs, files).value_or(0), where);
}

void state_wave_size(Assembler& as, Operand size) {
  const std::int64_t lanes = size.value.constant;
  if (size.value.deferred != 0 || (lanes != 32 && lanes != 64)) fail(as, size.where, "a wave has 32 or 64 lanes");
  if (!has(as.target, lanes == 32 ? Feature::wave32 : Feature::wave64)) {
    fail(as, size.where, format("{} has no wave{} mode", processor_name(as.target), lanes));
  }
  if (!as.options.wave_size_given) as.target.wave32 = lanes == 32;
  as.wave_size_stated = true;
}

void declare_wave_size(Assembler& as, SymbolId kernel, bool wave32) {
  if (has(as, Quirk::source_chooses_wave_size) && has(as.target, Feature::wave32))
    as.declared_waves.emplace(as.symbols[kernel].name, wave32);
}

}  // namespace wavesmith::core
