// Relocations are visited twice. The scan, before there are addresses, refuses those that cannot work wherever the
// image is loaded, and counts what the GOT and the loader's table need. The second visit fills everything in.
#include <algorithm>
#include <tuple>

#include "base/format.hpp"
#include "object/bounds.hpp"
#include "object/link/state.hpp"

namespace wavesmith::core::linking {
namespace {

enum class Formula : std::uint8_t { unknown, absolute, relative, through_got };

Formula formula_of(RelocationType type) {
  using enum RelocationType;
  switch (type) {
    case abs32_lo:
    case abs32_hi:
    case abs32:
    case abs64: return Formula::absolute;
    case rel32_lo:
    case rel32_hi:
    case rel16:
    case rel32:
    case rel64: return Formula::relative;
    case gotpcrel:
    case gotpcrel32_lo:
    case gotpcrel32_hi: return Formula::through_got;
    default: return Formula::unknown;
  }
}

bool is_high_half(RelocationType type) {
  return type == RelocationType::abs32_hi || type == RelocationType::rel32_hi || type == RelocationType::gotpcrel32_hi;
}

// Whether only the loader can know a symbol's address.
bool moves(const LinkSymbol* symbol) {
  return symbol != nullptr && (symbol->is_preemptible() || is_real_section(symbol->section));
}

bool is_loaded(const Link& link, const Chunk& chunk) { return (holder_of(link, chunk).flags & SHF_ALLOC) != 0; }

std::string describe(const Link& link, const LinkSymbol* symbol) {
  if (symbol == nullptr) return "a constant";
  if (symbol->type != STT_SECTION) return format("'{}'", symbol->name);
  return format("a label in '{}'", is_real_section(symbol->section) ? link.chunks[symbol->section].name : symbol->name);
}

// Calls `visit(chunk, relocation, offset in the chunk's holder)` for each relocation of what is kept.
template <typename Visit>
void for_each_relocation(Link& link, Visit visit) {
  for (const Chunk& chunk : link.chunks) {
    if (chunk.discarded) continue;
    for (const Relocation& relocation : chunk.relocations) {
      if (relocation.type == RelocationType::none) continue;
      const std::uint64_t offset = chunk.pool == none ? relocation.offset : moved_offset(chunk, relocation.offset);
      if (offset != Piece::dropped || chunk.pool == none) visit(chunk, relocation, offset);
    }
  }
}

// Each function below returns why a relocation is refused, or nothing.

std::string check_undefined(const Link& link, LinkSymbol& symbol) {
  const bool weak = symbol.binding == STB_WEAK;
  if (weak || (symbol.is_preemptible() && !link.options.no_undefined && !symbol.lost_its_section)) return "";
  symbol.reported = true;
  if (symbol.lost_its_section) return format("{} is in a section that was discarded", describe(link, &symbol));
  if (symbol.visibility() == STV_DEFAULT) return format("undefined symbol '{}'", symbol.name);
  return format("undefined {} symbol '{}'", symbol.visibility() == STV_PROTECTED ? "protected" : "hidden", symbol.name);
}

void count_dynamic(Link& link, const LinkSymbol& symbol) {
  ++(symbol.is_preemptible() ? link.symbolic_count : link.relative_count);
}

std::string scan_absolute(Link& link, const Chunk& chunk, RelocationType type, const LinkSymbol* symbol) {
  if (!moves(symbol)) return "";
  if (type != RelocationType::abs64) {
    return format(
        "{} cannot hold the address of {}, which is unknown until loading; use @rel32@lo and @rel32@hi, or .quad",
        relocation_name(type), describe(link, symbol));
  }
  if ((holder_of(link, chunk).flags & SHF_WRITE) == 0) {
    return format("the loader cannot store the address of {} in a read-only section; use .data.rel.ro",
                  describe(link, symbol));
  }
  count_dynamic(link, *symbol);
  return "";
}

std::string scan_relative(const Link& link, RelocationType type, const LinkSymbol* symbol) {
  if (symbol == nullptr) return "";
  if (symbol->is_preemptible()) {
    return format(
        symbol->is_defined()
            ? fmt::runtime("{} cannot refer to '{}', which another code object may override; declare it .protected or "
                           ".hidden, or use @gotpcrel32@lo and @gotpcrel32@hi")
            : fmt::runtime(
                  "{} cannot refer to '{}', which is undefined; define it, or use @gotpcrel32@lo and @gotpcrel32@hi"),
        relocation_name(type), symbol->name);
  }
  if (symbol->section != absolute_section) return "";
  return format("{} cannot refer to the absolute symbol {}", relocation_name(type), describe(link, symbol));
}

std::string scan(Link& link, const Chunk& chunk, const Relocation& relocation, std::uint64_t offset) {
  const RelocationType type = relocation.type;
  const Formula formula = formula_of(type);
  if (formula == Formula::unknown) return format("relocation type {} cannot be linked", unsigned(type));
  if (!holds(holder_of(link, chunk).data, offset, relocation_size(type))) {
    return format("{} lies outside the section's bytes", relocation_name(type));
  }
  LinkSymbol* symbol = symbol_of(link, chunk, relocation);
  if (symbol != nullptr && symbol->type == STT_SECTION && is_real_section(symbol->section)) {
    const Chunk& home = link.chunks[symbol->section];
    if (home.pool != none && symbol->value + relocation.addend > home.size) {
      return format("{} points outside the mergeable section '{}'", relocation_name(type), home.name);
    }
  }
  if (formula == Formula::through_got && (symbol == nullptr || !is_loaded(link, chunk))) {
    return format("{} needs a symbol, and a section that is loaded", relocation_name(type));
  }
  if (!is_loaded(link, chunk)) return "";

  if (symbol != nullptr && !symbol->is_defined()) {
    if (symbol->reported) return "";
    if (std::string problem = check_undefined(link, *symbol); !problem.empty()) return problem;
  }
  if (symbol != nullptr && symbol->section == lds_section && !symbol->is_preemptible()) {
    return format("the LDS symbol '{}' has no address, as nothing in a link allocates LDS", symbol->name);
  }
  if (formula == Formula::absolute) return scan_absolute(link, chunk, type, symbol);
  if (formula == Formula::relative) return scan_relative(link, type, symbol);
  symbol->needs_got = true;
  return "";
}

class Relocator {
 public:
  explicit Relocator(Link& link) : link_(link) { dynamic_.reserve(link.relative_count + link.symbolic_count); }

  void apply(const Chunk& chunk, const Relocation& relocation, std::uint64_t offset) {
    const Chunk& holder = holder_of(link_, chunk);
    const LinkSymbol* symbol = symbol_of(link_, chunk, relocation);
    const std::uint64_t place = address_of(link_, holder) + offset;
    const bool loaded = is_loaded(link_, chunk);
    std::uint64_t value = symbol == nullptr ? relocation.addend : address_of(link_, *symbol, relocation.addend);
    switch (formula_of(relocation.type)) {
      case Formula::through_got: value = got_address(*symbol) + relocation.addend - place; break;
      case Formula::relative: value -= place; break;
      default:
        if (loaded && moves(symbol)) return leave_to_loader(place, *symbol, relocation.addend);
        if (!loaded && (symbol == nullptr || !symbol->is_defined()) && chunk.name.starts_with(".debug"))
          value = tombstone(chunk.name);
        break;
    }
    if (is_high_half(relocation.type)) value >>= 32;
    if (relocation.type == RelocationType::rel16) {
      const std::int64_t words = std::int64_t(value - 4) / 4;
      if (!fits_signed(words, 16)) {
        report(link_, chunk, relocation.offset,
               format("{} is {} words away, and a branch reaches -32768 to 32767", describe(link_, symbol), words));
      }
      value = words;
    }
    std::memcpy(bytes_in_image(link_, holder) + offset, &value, relocation_size(relocation.type));
  }

  void fill_got() {
    if (link_.got_slots == 0) return;
    std::uint8_t* got = bytes_in_image(link_, link_.chunks[link_.tables.got]);
    for (const LinkSymbol& symbol : link_.symbols) {
      if (!symbol.needs_got) continue;
      if (moves(&symbol)) {
        leave_to_loader(got_address(symbol), symbol, 0);
      } else {
        store(got + std::size_t(8) * symbol.got_slot, address_of(link_, symbol));
      }
    }
  }

  // Relative ones come first, then those of each symbol together, so that a loader looks each name up once.
  void write_dynamic() {
    if (dynamic_.empty()) return;
    std::sort(dynamic_.begin(), dynamic_.end(), [](const Elf64_Rela& a, const Elf64_Rela& b) {
      return std::tie(a.r_info, a.r_offset, a.r_addend) < std::tie(b.r_info, b.r_offset, b.r_addend);
    });
    std::uint8_t* out = bytes_in_image(link_, link_.chunks[link_.tables.rela]);
    for (const Elf64_Rela& entry : dynamic_) emit(out, entry);
  }

 private:
  // What debug sections say of discarded code. In the older lists, a pair of zeros would end the list.
  static std::uint64_t tombstone(std::string_view section) {
    if (section == ".debug_loc" || section == ".debug_ranges") return 1;
    return section == ".debug_names" ? ~std::uint64_t(0) : 0;
  }

  [[nodiscard]] std::uint64_t got_address(const LinkSymbol& symbol) const {
    return address_of(link_, link_.tables.got) + std::uint64_t(8) * symbol.got_slot;
  }

  void leave_to_loader(std::uint64_t place, const LinkSymbol& symbol, std::int64_t addend) {
    if (symbol.is_preemptible()) {
      dynamic_.push_back({place, ELF64_R_INFO(symbol.dynamic_number, unsigned(RelocationType::abs64)), addend});
    } else {
      dynamic_.push_back(
          {place, unsigned(RelocationType::relative64), std::int64_t(address_of(link_, symbol, addend))});
    }
  }

  Link& link_;
  std::vector<Elf64_Rela> dynamic_;
};

}  // namespace

void scan_relocations(Link& link) {
  for_each_relocation(link, [&](const Chunk& chunk, const Relocation& relocation, std::uint64_t offset) {
    if (std::string problem = scan(link, chunk, relocation, offset); !problem.empty()) {
      report(link, chunk, relocation.offset, std::move(problem));
    }
  });
  const auto give_slot = [&](LinkSymbol& symbol) {
    if (!symbol.needs_got || symbol.got_slot != none) return;
    symbol.got_slot = link.got_slots++;
    if (moves(&symbol)) count_dynamic(link, symbol);
  };
  for (const std::uint32_t index : link.globals) give_slot(link.symbols[index]);
  for (LinkSymbol& symbol : link.symbols) give_slot(symbol);
}

void apply_relocations(Link& link) {
  Relocator relocator(link);
  for_each_relocation(link, [&](const Chunk& chunk, const Relocation& relocation, std::uint64_t offset) {
    relocator.apply(chunk, relocation, offset);
  });
  relocator.fill_got();
  relocator.write_dynamic();
}

}  // namespace wavesmith::core::linking
