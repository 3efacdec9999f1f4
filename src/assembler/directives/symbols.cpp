// Directives that give symbols a value, storage or an attribute.
#include <elf.h>

#include <algorithm>

#include "assembler/listing.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

using Kind = SourceSymbol::Kind;

SymbolId declare(Assembler& as, std::string_view name) {
  const SymbolId id = symbol_named(as, name);
  as.symbols[id].listed = true;
  return id;
}

template <bool Assignable>
void set(Assembler& as) {
  const std::string_view name = read_name(as);
  expect(as, ',');
  read_assignment(as, name, Assignable);
}

template <typename Change>
void change_each(Assembler& as, std::string_view directive, Change change) {
  if (at_end(as)) return;
  do {
    const std::string_view name = read_name(as);
    change(as.symbols[declare(as, name)], name);
    if (as.listing != nullptr) list(as, "\t{}\t{}", directive, spell_name(name));
  } while (accept(as, ','));
}

template <std::uint8_t Binding>
void bind(Assembler& as) {
  static constexpr std::array<std::string_view, 3> directives = {".local", ".globl", ".weak"};
  change_each(as, directives[Binding], [&](SourceSymbol& symbol, std::string_view name) {
    if (Binding == STB_GLOBAL && symbol.temporary) fail(as, name, "a name that starts with .L is local to its file");
    if (symbol.binding_set && symbol.binding != Binding && symbol.binding < directives.size()) {
      report(as, Binding == STB_WEAK ? Severity::warning : Severity::error, name,
             format("'{}' was declared {} before", name, directives[symbol.binding]));
    }
    symbol.binding = Binding;
    symbol.binding_set = true;
  });
}

template <std::uint8_t Visibility>
void set_visibility(Assembler& as) {
  constexpr std::array<std::string_view, 4> directives = {"", ".internal", ".hidden", ".protected"};
  change_each(as, directives[Visibility],
              [](SourceSymbol& symbol, std::string_view) { symbol.visibility = Visibility; });
}

struct TypeName {
  std::string_view name, constant;
  std::uint8_t type;
};

// Of two types, the later one here wins.
constexpr TypeName symbol_type_names[] = {
    {"notype", "STT_NOTYPE", STT_NOTYPE}, {"object", "STT_OBJECT", STT_OBJECT},
    {"common", "STT_COMMON", STT_OBJECT}, {"gnu_unique_object", "", STT_OBJECT},
    {"function", "STT_FUNC", STT_FUNC},   {"gnu_indirect_function", "STT_GNU_IFUNC", STT_GNU_IFUNC},
    {"tls_object", "STT_TLS", STT_TLS},
};

void set_type(Assembler& as) {
  const std::string_view name = read_name(as);
  accept(as, ',');
  if (peek(as) == '@' || *as.at == '%' || *as.at == '#') ++as.at;
  const std::string_view word = read_name(as);
  const auto* known = std::ranges::find_if(
      symbol_type_names, [&](const TypeName& type) { return word == type.name || word == type.constant; });
  if (known == std::end(symbol_type_names) || word.empty()) fail(as, word, format("unknown symbol type '{}'", word));
  SourceSymbol& symbol = as.symbols[declare(as, name)];
  symbol.type = stronger_type(symbol.type, known->type);
  if (known->constant.empty()) {
    symbol.binding = STB_GNU_UNIQUE;
    symbol.binding_set = true;
  }
  if (as.listing != nullptr) list(as, "\t.type\t{},@{}", spell_name(name), known->name);
}

void set_size(Assembler& as) {
  const std::string_view name = read_name(as);
  const SymbolId id = symbol_named(as, name);
  expect(as, ',');
  const Operand size = read_expression(as);
  as.symbols[id].size = node_of(as, size.value);
  as.definitions.push_back({id, true, position_of(as, size.where)});
  if (as.listing != nullptr) list(as, "\t.size\t{}, {}", spell_name(name), expression_text(as, size.value));
}

Number read_size(Assembler& as) {
  expect(as, ',');
  const Number size = read_number(as);
  if (size.value < 0) fail(as, size.where, "the size is negative");
  return size;
}

std::int64_t read_lds_alignment(Assembler& as) {
  if (!accept(as, ',')) return 4;
  const auto [value, where] = read_number(as);
  if (!std::has_single_bit(std::uint64_t(value)) || !fits_unsigned(value, 31)) {
    fail(as, where, "an alignment must be a power of two below 2^31");
  }
  return value;
}

// Storage that the linker gives out, or `.bss` if the symbol is local.
void reserve(Assembler& as, std::string_view name, Kind kind, std::int64_t size, std::int64_t alignment) {
  const SymbolId id = symbol_named(as, name);
  SourceSymbol& symbol = as.symbols[id];
  symbol.listed |= kind != Kind::lds;
  const bool same = symbol.kind == kind && symbol.value == alignment && as.nodes[symbol.size].right == size;
  if (!is_undefined(symbol) && !same) fail(as, name, format("'{}' is already defined", name));
  if (!symbol.binding_set) symbol.binding = STB_GLOBAL;
  symbol.binding_set = true;
  symbol.type = STT_OBJECT;
  symbol.size = node_of(as, constant(size));
  if (kind == Kind::lds || symbol.binding != STB_LOCAL) {
    symbol.kind = kind;
    symbol.value = alignment;
    return;
  }
  const SectionId section = std::exchange(as.section, section_named(as, ".bss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE));
  emit_alignment(as, std::uint64_t(alignment));
  define_label(as, id, name);
  emit_zeros(as, std::uint64_t(size));
  as.section = section;
}

void common(Assembler& as) {
  const std::string_view name = read_name(as);
  const Number size = read_size(as);
  const Number exponent = accept(as, ',') ? read_number(as) : Number();
  if (!fits_unsigned(exponent.value, 5)) fail(as, exponent.where, "the exponent of an alignment is from 0 to 31");
  reserve(as, name, Kind::common, size.value, 1LL << exponent.value);
  list(as, "\t.comm\t{},{},{}", spell_name(name), size.value, exponent.value);
}

void local_common(Assembler& as) {
  const std::string_view name = read_name(as);
  const Number size = read_size(as);
  if (peek(as) == ',') fail(as, {as.at, 1}, ".lcomm takes no alignment; write .local and .comm instead");
  SourceSymbol& symbol = as.symbols[declare(as, name)];
  symbol.binding = STB_LOCAL;
  symbol.binding_set = true;
  reserve(as, name, Kind::common, size.value, 1);
  list(as, "\t.lcomm\t{},{}", spell_name(name), size.value);
}

void local_data_share(Assembler& as) {
  const std::string_view name = read_name(as);
  const Number size = read_size(as);
  const bool shares_two_units = has(as.target, Feature::workgroup_processors) && !as.target.cumode;
  const int most = value_of(as.target, Property::lds_symbol_bytes) * (shares_two_units ? 2 : 1);
  if (size.value > most) fail(as, size.where, format("{} has only {} bytes of LDS", processor_name(as.target), most));
  const std::int64_t alignment = read_lds_alignment(as);
  reserve(as, name, Kind::lds, size.value, alignment);
  list(as, "\t.amdgpu_lds {}, {}, {}", spell_name(name), size.value, alignment);
}

void weak_alias(Assembler& as) {
  const std::string_view name = read_name(as);
  expect(as, ',');
  const std::string_view other = read_name(as);
  const SymbolId target = symbol_named(as, other);
  const bool was_listed = as.symbols[target].listed;
  SourceSymbol& alias = as.symbols[assign(as, name, reference(as, target), false)];
  alias.weak_alias = alias.temporary = true;
  as.symbols[target].listed = was_listed;
  as.symbols[target].weak_target = true;
  list(as, ".weakref {}, {}", spell_name(name), spell_name(other));
}

void significant_address(Assembler& as) {
  const std::string_view name = read_name(as);
  as.significant_addresses.push_back(symbol_named(as, name));
  list(as, "\t.addrsig_sym {}", spell_name(name));
}

void significant_addresses(Assembler& as) {
  as.lists_significant_addresses = true;
  list(as, "\t.addrsig");
}

void unsupported(Assembler& as) {
  fail(as, as.directive,
       format("{} is not supported, since no loader for AMD GPUs reads what it records", as.directive));
}

constexpr Directive symbol_table[] = {
    {".symver", unsupported},
    {".memtag", unsupported},
    {".set", set<true>},
    {".equ", set<true>},
    {".equiv", set<false>},
    {".globl", bind<STB_GLOBAL>},
    {".global", bind<STB_GLOBAL>},
    {".weak", bind<STB_WEAK>},
    {".local", bind<STB_LOCAL>},
    {".hidden", set_visibility<STV_HIDDEN>},
    {".internal", set_visibility<STV_INTERNAL>},
    {".protected", set_visibility<STV_PROTECTED>},
    {".type", set_type},
    {".size", set_size},
    {".comm", common},
    {".common", common},
    {".lcomm", local_common},
    {".amdgpu_lds", local_data_share},
    {".weakref", weak_alias},
    {".addrsig", significant_addresses},
    {".addrsig_sym", significant_address},
};

}  // namespace

Directives symbol_directives() { return symbol_table; }

std::uint8_t stronger_type(std::uint8_t a, std::uint8_t b) {
  const auto rank = [](std::uint8_t type) { return std::ranges::find(symbol_type_names, type, &TypeName::type); };
  return rank(a) > rank(b) ? a : b;
}

void read_assignment(Assembler& as, std::string_view name, bool assignable) {
  as.symbol_names.prefetch(name);
  const Operand operand = read_expression(as);
  expect_end(as);
  if (name == ".") {
    move_to(as, operand, 0);
    return;
  }
  const SymbolId id = assign(as, name, operand.value, assignable);
  if (operand.value.deferred != 0) as.definitions.push_back({id, false, position_of(as, name)});
  if (id == as.wave_size_symbol) [[unlikely]]
    state_wave_size(as, operand);
  if (as.listing != nullptr) list(as, ".set {}, {}", spell_name(name), expression_text(as, operand.value));
}

}  // namespace wavesmith::core
