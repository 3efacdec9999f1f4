// From the assembler's tables to an Object: fixups become bytes or relocations, and symbols get their final values.
#include <algorithm>

#include "assembler/assembler.hpp"
#include "base/format.hpp"
#include "codec/constants.hpp"

namespace wavesmith::core {
namespace {

using Kind = SourceSymbol::Kind;

constexpr std::array<RelocationType, specifier_names.size()> specifier_relocations = {
    RelocationType::none,     RelocationType::gotpcrel, RelocationType::gotpcrel32_lo, RelocationType::gotpcrel32_hi,
    RelocationType::rel32_lo, RelocationType::rel32_hi, RelocationType::rel64,         RelocationType::abs32_lo,
    RelocationType::abs32_hi, RelocationType::abs64};

bool is_local(const SourceSymbol& symbol) { return !symbol.binding_set || symbol.binding == STB_LOCAL; }
bool is_written(const SourceSymbol& symbol) { return symbol.relocated || (symbol.listed && !symbol.temporary); }
bool is_high_half(Specifier specifier) { return specifier == Specifier::rel32_hi || specifier == Specifier::abs32_hi; }

// The compiler's names for the halves of the scratch buffer's address, which a driver fixups.
bool is_scratch_resource(std::string_view name) {
  return name == "SCRATCH_RSRC_DWORD0" || name == "SCRATCH_RSRC_DWORD1";
}

// A branch counts words from the end of its instruction.
std::int64_t branch_words(std::int64_t distance) { return apply(Operator::subtract, distance, 4) / 4; }

class Builder {
 public:
  explicit Builder(Assembler& as) : as_(as), indices_(as.sections.size(), undefined_section) {}

  Object build() {
    object_.name = as_.sources[0].name;
    object_.target = as_.target;
    object_.identity = as_.elf_header;
    // Code object v2 is written with Mesa's triple, which alone has its kernels' headers.
    object_.forces_addends =
        has(as_, Quirk::addends_follow_header) && as_.elf_header && as_.elf_header->osabi == osabi_amdhsa;
    add_sections();
    check_definitions();
    if (as_.error_count != 0) return {};
    for (const Fixup& fixup : as_.fixups) resolve(fixup);
    add_symbols();
    return std::move(object_);
  }

 private:
  void complain(const Fixup& fixup, std::string message) {
    report(as_, Severity::error, fixup.position, std::move(message));
  }

  void add_sections() {
    std::map<SymbolId, std::uint32_t> groups;
    for (SectionId id = 1; id < as_.sections.size(); ++id) {
      const OpenSection& from = as_.sections[id];
      if (from.parent != 0) continue;
      indices_[id] = SectionIndex(object_.sections.size());
      Section& section = object_.sections.emplace_back(Section{from.name,
                                                               from.type,
                                                               from.flags,
                                                               from.alignment,
                                                               from.entry_size,
                                                               {from.bytes.data(), from.bytes.size()},
                                                               from.zeros});
      if (from.linked_to != 0) section.link = indices_[as_.symbols[from.linked_to].section];
      if (from.group == 0) continue;
      const auto [group, is_new] = groups.try_emplace(from.group, object_.groups.size());
      if (is_new) object_.groups.push_back({from.group, from.comdat});
      section.group = group->second;
      SourceSymbol& signature = as_.symbols[from.group];
      signature.binding_set |= !signature.listed;
      signature.relocated = true;
    }
  }

  void check_size(const SourceSymbol& symbol, Position position) {
    const std::int64_t size = required_value(as_, {.deferred = symbol.size}, position).value_or(0);
    if (size < 0 && !has(as_, Quirk::negative_sizes))
      report(as_, Severity::error, position, format("the size is negative: {}", size));
  }

  void check_definitions() {
    constexpr std::uint32_t enough_errors = 1000;  // each may have followed a long chain of symbols
    for (const auto& [id, of_size, position] : as_.definitions) {
      if (as_.error_count >= enough_errors) return;
      const SourceSymbol& symbol = as_.symbols[id];
      if (of_size && symbol.listed && !symbol.temporary) check_size(symbol, position);
      if (of_size || symbol.kind != Kind::variable || symbol.temporary) continue;
      const auto value = evaluate(as_, symbol.link);
      if (!value || value->minus != 0) {
        report(as_, Severity::error, position, obstacle(as_, symbol.link));
        // The rest of a cycle would say the same.
        as_.symbols[id].kind = Kind::constant;
      } else if (as_.symbols[value->plus].kind == Kind::common) {
        report(as_, Severity::error, position, "a common symbol cannot have another name");
      }
    }
  }

  void resolve_inline(const Fixup& fixup) {
    const auto number = required_value(as_, {.deferred = fixup.node}, fixup.position);
    if (!number) return;
    if (!is_inline_integer(*number))
      return complain(fixup, format("an inline integer is from -16 to 64, not {}", *number));
    const auto code = std::uint8_t(*number >= 0 ? zero_code + *number : first_negative_code - 1 - *number);
    overwrite(as_, fixup.place, {&code, 1});
  }

  void resolve(const Fixup& fixup) {
    if (fixup.kind == Fixup::Kind::inline_integer) return resolve_inline(fixup);
    const SectionId section = whole_section(as_, fixup.place.section);
    const std::uint64_t offset = offset_of(as_, fixup.place);
    auto value = evaluate(as_, fixup.node);
    if (!value) return complain(fixup, obstacle(as_, fixup.node));
    bool relative =
        fixup.kind == Fixup::Kind::branch ||
        (fixup.kind != Fixup::Kind::data && fixup.kind != Fixup::Kind::relocation && is_pc_relative(as_, fixup.node));
    if (value->minus != 0) {
      const SourceSymbol& base = as_.symbols[value->minus];
      if (base.kind != Kind::label || base.section != section || relative)
        return complain(fixup, obstacle(as_, fixup.node));
      value->constant = apply(Operator::add, value->constant, std::int64_t(offset) - base.value);
      relative = true;
    } else if (fixup.kind != Fixup::Kind::relocation) {
      if (const auto number = final_value(fixup, *value, section, offset, relative))
        return write(fixup, section, offset,
                     value->specifier == Specifier::none ? literal_for(fixup, *number) : *number);
    }
    const bool needs_its_sign =
        fixup.widening == OperandFixup::Widening::zeros || fixup.widening == OperandFixup::Widening::high_dword;
    if (needs_its_sign && fixup.size == 4 && value->specifier == Specifier::none) {
      return complain(fixup,
                      "this 64-bit operand has a 32-bit literal, and would misread what the linker puts there; "
                      "name the bits that are meant, as with @rel32@lo");
    }
    relocate(fixup, *value, section, offset, relative);
  }

  // A value that comes late means what it would have meant at once, but it can no longer become an inline constant.
  std::int64_t literal_for(const Fixup& fixup, std::int64_t number) {
    if (fixup.widening == OperandFixup::Widening::none || !fits_either(number, 32)) return number;
    std::int64_t read = number;
    if (fixup.widening == OperandFixup::Widening::high_dword) {
      read = std::int64_t(std::uint64_t(number) << 32);
      if (!is_inline_integer(number)) return fixup.size == 8 ? read : number;
    } else if (fixup.size == 4) {
      read =
          fixup.widening == OperandFixup::Widening::sign ? std::int64_t{std::int32_t(number)} : std::uint32_t(number);
    }
    if (read != number) {
      complain(fixup, format("this 64-bit operand would read {:#x} from a literal, not {:#x}; define the value "
                             "before this line, or build it in a register pair",
                             std::uint64_t(read), std::uint64_t(number)));
    }
    return number;
  }

  // What to write, unless that is for the linker to say.
  std::optional<std::int64_t> final_value(const Fixup& fixup, const Relocatable& value, SectionId section,
                                          std::uint64_t offset, bool relative) {
    // LLVM makes a symbol that becomes a constant later PC-relative, which no one can have meant.
    if (value.plus == 0) return fixup.kind != Fixup::Kind::branch ? std::optional(value.constant) : std::nullopt;
    const SourceSymbol& symbol = as_.symbols[value.plus];
    const unsigned shift = is_high_half(value.specifier) ? 32 : 0;
    const auto half = [&](std::int64_t whole) {
      return value.specifier == Specifier::none || fixup.size == 8 ? whole : std::int32_t(whole >> shift);
    };
    if (symbol.kind == Kind::constant && value.specifier >= Specifier::abs32_lo &&
        (is_local(symbol) || as_.options.raw)) {
      return half(apply(Operator::add, symbol.value, value.constant));
    }
    if (symbol.kind != Kind::label || symbol.section != section) return std::nullopt;
    const bool settled =
        value.specifier == Specifier::none
            ? relative && (as_.options.raw || is_local(as_.symbols[value.alias != 0 ? value.alias : value.plus]))
            : as_.options.raw && value.specifier >= Specifier::rel32_lo && value.specifier <= Specifier::rel64;
    if (!settled) return std::nullopt;
    return half(apply(Operator::add, value.constant, symbol.value - std::int64_t(offset)));
  }

  void write(const Fixup& fixup, SectionId section, std::uint64_t offset, std::int64_t number) {
    if (fixup.kind == Fixup::Kind::branch) {
      if (number % 4 != 0) complain(fixup, "the target of this branch is not a multiple of 4 bytes away");
      number = branch_words(number);
      if (!fits_signed(number, 16))
        complain(fixup, format("the target is {} words away, but a branch reaches from -32768 to 32767", number));
    } else if (fixup.size < 8 && !fits_either(number, 8U * fixup.size)) {
      complain(fixup, describe_overflow(number, 8U * fixup.size));
    }
    std::memcpy(as_.sections[section].bytes.data() + offset, &number, fixup.size);
  }

  [[nodiscard]] std::optional<RelocationType> relocation_type(const Fixup& fixup, const Relocatable& value,
                                                              bool relative) const {
    if (fixup.kind == Fixup::Kind::relocation) return RelocationType(fixup.size);
    if (is_scratch_resource(as_.symbols[value.plus].name)) return RelocationType::abs32_lo;
    if (value.specifier != Specifier::none) return specifier_relocations[std::size_t(value.specifier)];
    if (fixup.kind == Fixup::Kind::branch) return value.plus != 0 ? std::optional(RelocationType::rel16) : std::nullopt;
    if (fixup.size == 4) return relative ? RelocationType::rel32 : RelocationType::abs32;
    if (fixup.size == 8) return relative ? RelocationType::rel64 : RelocationType::abs64;
    return std::nullopt;
  }

  // An undefined symbol that nothing declares is natively taken for a slip.
  [[nodiscard]] bool must_be_defined(const Fixup& fixup, const Relocatable& value) const {
    const SourceSymbol& symbol = as_.symbols[value.plus];
    if (symbol.temporary || fixup.kind == Fixup::Kind::branch || as_.options.raw) return true;
    return !has(as_, Quirk::undeclared_symbols) && value.specifier == Specifier::none && is_local(symbol) &&
           symbol.listed && fixup.kind != Fixup::Kind::relocation && !is_scratch_resource(symbol.name);
  }

  void relocate(const Fixup& fixup, Relocatable value, SectionId section, std::uint64_t offset, bool relative) {
    if (value.plus != 0 && is_undefined(as_.symbols[value.plus]) && must_be_defined(fixup, value)) {
      return complain(fixup, describe_undefined(as_, value.plus));
    }
    const auto type = relocation_type(fixup, value, relative);
    if (!type && fixup.kind == Fixup::Kind::branch)
      return complain(fixup, "a branch needs a label, or a number that is defined before it");
    if (!type) return complain(fixup, format("an address does not fit in {} bits", 8 * fixup.size));
    if (fixup.kind != Fixup::Kind::relocation && relocation_size(*type) > fixup.size) {
      return complain(fixup, format("{} fills {} bits, but this field has {}", relocation_name(*type),
                                    8 * relocation_size(*type), 8 * fixup.size));
    }
    if (as_.options.raw) return complain(fixup, "only a linker could fill this in, and raw code is not linked");
    if (offset > as_.sections[section].size()) return complain(fixup, "the relocation lies outside its section");
    if (fixup.kind != Fixup::Kind::relocation || as_.symbols[value.plus].temporary) choose_symbol(value);
    as_.symbols[value.plus].relocated = true;
    object_.sections[indices_[section]].relocations.push_back({offset, *type, value.plus, value.constant});
    const std::int64_t in_place = object_.forces_addends || has_explicit_addends(as_.target) ? 0 : value.constant;
    if (fixup.kind != Fixup::Kind::relocation) write(fixup, section, offset, in_place);
  }

  // A local label is named by its section, unless the linker needs to know which label it was.
  void choose_symbol(Relocatable& value) {
    const SourceSymbol& label = as_.symbols[value.plus];
    if (label.kind != Kind::label) return;
    const std::int64_t address = apply(Operator::add, value.constant, label.value);
    const OpenSection& home = as_.sections[label.section];
    if (value.alias != 0) {
      value.constant = apply(Operator::subtract, value.constant,
                             evaluate(as_, as_.symbols[value.alias].link).value_or(Relocatable()).constant);
      value.plus = value.alias;
    }
    if (!is_local(as_.symbols[value.plus]) || (home.flags & SHF_TLS) != 0 ||
        ((home.flags & SHF_MERGE) != 0 && value.constant != 0))
      return;
    value.plus = home.start;
    value.constant = address;
  }

  // False if the symbol is only another name for an undefined one.
  bool locate(const SourceSymbol& from, Symbol& symbol) {
    std::uint32_t size = from.size;
    symbol.value = std::uint64_t(from.value);
    switch (from.kind) {
      case Kind::undefined: break;
      case Kind::constant: symbol.section = absolute_section; break;
      case Kind::common: symbol.section = common_section; break;
      case Kind::lds: symbol.section = lds_section; break;
      case Kind::label: symbol.section = indices_[from.section]; break;
      case Kind::variable: {
        const Relocatable value = evaluate(as_, from.link).value_or(Relocatable());
        const SourceSymbol& base = as_.symbols[value.plus];
        if (value.plus != 0 && base.kind != Kind::label) return false;
        symbol.section = value.plus != 0 ? indices_[base.section] : absolute_section;
        symbol.value = std::uint64_t(base.value) + std::uint64_t(value.constant);
        if (base.type != STT_SECTION) symbol.type = stronger_type(base.type, symbol.type);
        if (size == 0) size = base.size;
      }
    }
    if (size != 0) symbol.size = std::uint64_t(known_value(as_, {.deferred = size}).value_or(0));
    if (from.kind == Kind::label && from.type != STT_SECTION && (as_.sections[from.section].flags & SHF_TLS) != 0)
      symbol.type = STT_TLS;
    return true;
  }

  // Until now, relocations and groups have held SymbolIds.
  void add_symbols() {
    std::vector<SymbolIndex> places(as_.symbols.size(), no_symbol);
    object_.symbols.reserve(std::ranges::count_if(as_.symbols, is_written));
    for (SymbolId id = 1; id < as_.symbols.size(); ++id) {
      const SourceSymbol& from = as_.symbols[id];
      if (!is_written(from)) continue;
      Symbol symbol{.name = from.type == STT_SECTION ? "" : from.name,
                    .binding = from.binding,
                    .type = from.type,
                    .other = from.visibility};
      if (!from.binding_set && is_undefined(from))
        symbol.binding = from.weak_target && !from.listed ? STB_WEAK : STB_GLOBAL;
      if (!locate(from, symbol)) continue;
      places[id] = SymbolIndex(object_.symbols.size());
      object_.symbols.push_back(symbol);
    }
    for (Section& section : object_.sections) {
      for (Relocation& relocation : section.relocations) relocation.symbol = places[relocation.symbol];
    }
    for (Group& group : object_.groups) group.signature = places[group.signature];
    if (!as_.lists_significant_addresses) return;
    object_.address_significant.emplace();
    for (const SymbolId id : as_.significant_addresses) {
      if (places[id] != no_symbol) object_.address_significant->push_back(places[id]);
    }
  }

  Assembler& as_;
  std::vector<SectionIndex> indices_;
  Object object_;
};

}  // namespace

Object build_object(Assembler& as) { return Builder(as).build(); }

}  // namespace wavesmith::core
