// What the source says about its target, and the symbols through which it learns about it.
#include <algorithm>

#include "assembler/listing.hpp"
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

// Only the HSA runtime's targets spell out their settings.
std::string full_target_id(const Assembler& as) {
  return format("{}-{}", as.options.triple,
                as.target.os == Os::amdhsa ? target_id(as.target) : std::string(processor_name(as.target)));
}

// Natively any spelling of the same target will do, and the options may settle what the source leaves open.
bool names_this_target(const Assembler& as, std::string_view id) {
  if (id == full_target_id(as)) return true;
  if (!as.options.native) return false;
  const auto [triple, processor] = split_target(id);
  const Target named = parse_target_id(processor);
  const auto agree = [](Setting a, Setting b) { return a == b || a == Setting::any; };
  return named.processor == as.target.processor && parse_triple(triple) == as.target.os &&
         agree(named.xnack, as.target.xnack) && agree(named.sramecc, as.target.sramecc);
}

void check_target(Assembler& as) {
  const std::string_view where = token_at(skip_space(as.at));
  // A search ends here even if the line is faulty, so that the fault is what gets reported.
  as.stopped = as.options.seeking_target != Seeking::no;
  const std::string id = read_string(as);
  try {
    if (as.options.seeking_target != Seeking::no) {
      const auto [triple, processor] = split_target(id);
      as.target = parse_target_id(processor);
      as.target.os = parse_triple(triple);
      as.named_target = id;
    } else if (!names_this_target(as, id)) {
      fail(as, where, format("the source is for {}, but it is being assembled for {}", id, full_target_id(as)));
    }
  } catch (const Error& error) {
    fail(as, where, error.what());
  }
}

void code_object_version(Assembler& as) {
  const auto [version, where] = read_number(as);
  if (version < 4 || version > 6) fail(as, where, format("the code object version must be 4, 5 or 6, not {}", version));
  if (!as.options.native || !as.options.version_given) as.target.code_object_version = std::uint8_t(version);
  list(as, "\t.amdhsa_code_object_version {}", version);
}

// For a header that no target gives, such as that of code object v3.
void elf_header(Assembler& as) {
  if (!as.options.native) {
    fail(as, as.directive, format("llvm-mc has no {}; assemble this with 'wavesmith as'", as.directive));
  }
  const auto field = [&](unsigned bits, bool last) {
    const auto [value, where] = read_number(as);
    if (!fits_unsigned(value, bits)) fail(as, where, format("this field of the header has {} bits", bits));
    if (!last) expect(as, ',');
    return std::uint32_t(value);
  };
  as.elf_header = {std::uint8_t(field(8, false)), std::uint8_t(field(8, false)), field(32, true)};
}

constexpr Directive table[] = {{".amdgcn_target", check_target},
                               {".amdhsa_code_object_version", code_object_version},
                               {".wavesmith_elf_header", elf_header}};

}  // namespace

Directives target_directives() { return table; }

std::pair<std::string_view, std::string_view> split_target(std::string_view id) {
  std::size_t end = 0;
  for (int part = 0; part < 4; ++part) {
    end = id.find('-', end) + 1;
    if (end == 0) throw_error("expected a target such as amdgcn-amd-amdhsa--gfx1100, not '{}'", id);
  }
  return {id.substr(0, end - 1), id.substr(end)};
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
  if (as.options.native) as.wave_size_symbol = symbol_named(as, ".Lwavesmith.wave_size");
  if (hsa) list(as, "\t.amdgcn_target \"{}\"", full_target_id(as));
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
  if (as.options.native && has(as.target, Feature::wave32)) as.declared_waves.emplace(as.symbols[kernel].name, wave32);
}

}  // namespace wavesmith::core
