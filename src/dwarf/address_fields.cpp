#include "dwarf/address_fields.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "dwarf/leb128.hpp"

namespace wavesmith::core {
namespace {

using Kind = DebugField::Kind;

constexpr unsigned address_size = 8;
constexpr unsigned leb128 = 0;  // in place of a size
constexpr std::uint64_t base_selection = ~std::uint64_t{0};

struct Specification {
  std::uint64_t name = 0, form = 0;
  std::uint64_t constant = 0;  // of DW_FORM_implicit_const
};

/// A number, with the place that it was read from.
struct Number {
  DebugSection section = DebugSection::info;
  std::uint64_t offset = 0;
  std::uint8_t size = 0;
  bool is_leb128 = false;
  std::uint64_t value = 0;
};

struct Attribute : Number {
  std::uint64_t name = 0, form = 0;
};

struct Unit {
  unsigned version = 0, offset_size = 4;
  std::uint64_t base = 0;  // the address that its lists count from
  std::uint64_t addr_base = 0, rnglists_base = 0, loclists_base = 0, line_table = 0;
};

bool is_address_index(std::uint64_t form) {
  return form == DW_FORM_addrx || (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

bool is_fixed_constant(std::uint64_t form) {
  return form == DW_FORM_data1 || (form >= DW_FORM_data2 && form <= DW_FORM_data8);
}

// The size of a form's number, which for a block is its length. Nothing if it has no number.
std::optional<unsigned> number_size(std::uint64_t form, const Unit& unit) {
  // By the forms' numbers. `l` is LEB128, `o` an offset, `-` nothing, and `?` no form.
  constexpr std::string_view sizes = "?8?24248-l111lolo1248l?ol-ll4o-o8-ll812341234";
  const char size = form < sizes.size() ? sizes[form] : '?';
  if (size == '?') throw_error("it has the unknown form {:#x}", form);
  if (form == DW_FORM_ref_addr && unit.version == 2) return address_size;
  if (size == '-') return std::nullopt;
  return size == 'l' ? leb128 : size == 'o' ? unit.offset_size : unsigned(size - '0');
}

class FieldFinder {
 public:
  explicit FieldFinder(const DwarfSections& sections) : sections_(sections) {
    for (const DwarfSection& section : sections) budget_ += 16 * section.bytes.size();
  }

  DebugFields find() {
    for (ByteCursor all = open(DebugSection::info, 0); all.at < all.data.size();) read_unit(UnitCursor(all));
    read_addresses();
    read_address_ranges();
    for (const DebugSection section : {DebugSection::rnglists, DebugSection::loclists}) read_list_headers(section);
    return std::move(result_);
  }

 private:
  [[nodiscard]] ByteCursor open(DebugSection section, std::uint64_t offset) const {
    ByteCursor in{sections_[std::size_t(section)].bytes};
    in.take(offset);
    return in;
  }

  // Lists and abbreviations may be shared, but not without end.
  void charge() {
    if (budget_-- == 0) throw_error("its parts overlap too much");
  }

  Number read(DebugSection section, ByteCursor& in, unsigned size) {
    charge();
    const std::uint64_t offset = in.at;
    const std::uint64_t value = size == leb128 ? read_leb128(in) : sections_[std::size_t(section)].read(in, size);
    if (in.at - offset > longest_leb128) throw_error("the number at offset {:#x} is too long", offset);
    return {section, offset, std::uint8_t(in.at - offset), size == leb128, value};
  }

  void add(Kind kind, const Number& at, std::uint64_t to, std::uint64_t from = 0, bool ends = false,
           DebugSection into = {}) {
    result_.fields.push_back({kind, at.section, at.offset, at.size, at.is_leb128, to, from, ends, into});
  }

  std::uint64_t read_address(DebugSection section, ByteCursor& in) {
    const Number address = read(section, in, address_size);
    add(Kind::address, address, address.value);
    return address.value;
  }

  void read_length(DebugSection section, ByteCursor& in, unsigned size, std::uint64_t start) {
    const Number length = read(section, in, size);
    add(Kind::distance, length, start + length.value, start, length.value != 0);
  }

  std::uint64_t indexed_address(const Unit& unit, std::uint64_t index) {
    ByteCursor in = open(DebugSection::addr, unit.addr_base + index * address_size);
    return read(DebugSection::addr, in, address_size).value;
  }

  // A variable in memory is described by an expression that starts with its address.
  void read_expression(DebugSection section, ByteCursor& in, std::uint64_t length) {
    ByteCursor operand{in.data, in.at + 1};
    const Bytes expression = in.take(length);
    if (length > address_size && expression[0] == DW_OP_addr) read_address(section, operand);
  }

  void add_pair(const Number& begin, const Number& end, std::uint64_t base) {
    const Kind kind = base == 0 ? Kind::address : Kind::distance;
    add(kind, begin, base + begin.value, base);
    add(kind, end, base + end.value, base, end.value > begin.value);
  }

  void read_old_list(DebugSection section, std::uint64_t offset, const Unit& unit) {
    ByteCursor in = open(section, offset);
    for (std::uint64_t base = unit.base;;) {
      const Number begin = read(section, in, address_size), end = read(section, in, address_size);
      if (begin.value == 0 && end.value == 0) return;
      if (begin.value == base_selection) {
        add(Kind::address, end, base = end.value);
        continue;
      }
      add_pair(begin, end, base);
      if (section == DebugSection::loc) read_expression(section, in, in.fixed(2));
    }
  }

  // Lists of locations have the kinds of entry that lists of ranges have, and a default among them.
  void read_list(DebugSection section, std::uint64_t offset, const Unit& unit) {
    ByteCursor in = open(section, offset);
    const bool locates = section == DebugSection::loclists;
    for (std::uint64_t base = unit.base, kind = 0; (kind = read(section, in, 1).value) != DW_RLE_end_of_list;) {
      if (locates && kind == DW_LLE_default_location) {
        read_expression(section, in, read_leb128(in));
        continue;
      }
      switch (locates && kind > DW_LLE_default_location ? kind - 1 : kind) {
        case DW_RLE_base_addressx: base = indexed_address(unit, read_leb128(in)); continue;
        case DW_RLE_base_address: base = read_address(section, in); continue;
        case DW_RLE_startx_endx:
          read_leb128(in);
          read_leb128(in);
          break;
        case DW_RLE_startx_length: read_length(section, in, leb128, indexed_address(unit, read_leb128(in))); break;
        case DW_RLE_start_length: read_length(section, in, leb128, read_address(section, in)); break;
        case DW_RLE_offset_pair: {
          const Number begin = read(section, in, leb128), end = read(section, in, leb128);
          if (base != 0) add_pair(begin, end, base);
          break;
        }
        case DW_RLE_start_end: {
          const Number begin = read(section, in, address_size);
          add_pair(begin, read(section, in, address_size), 0);
          break;
        }
        default: throw_error("a list has an entry of the unknown kind {}", kind);
      }
      if (locates) read_expression(section, in, read_leb128(in));
    }
  }

  void follow_list(const Attribute& attribute, const Unit& unit) {
    const bool ranges = attribute.name == DW_AT_ranges || attribute.name == DW_AT_start_scope;
    const DebugSection section = unit.version >= 5 ? (ranges ? DebugSection::rnglists : DebugSection::loclists)
                                                   : (ranges ? DebugSection::ranges : DebugSection::loc);
    std::uint64_t offset = attribute.value;
    if (attribute.form == DW_FORM_rnglistx || attribute.form == DW_FORM_loclistx) {
      const std::uint64_t table = ranges ? unit.rnglists_base : unit.loclists_base;
      offset = table + open(section, table + attribute.value * unit.offset_size).fixed(unit.offset_size);
    } else if (unit.version >= 5) {
      add(Kind::offset, attribute, offset, 0, false, section);
    }
    if (!lists_.emplace(section, offset).second) return;
    unit.version >= 5 ? read_list(section, offset, unit) : read_old_list(section, offset, unit);
  }

  using Abbreviations = std::map<std::uint64_t, std::vector<Specification>>;

  const Abbreviations& abbreviations_at(std::uint64_t offset) {
    const auto [entry, is_new] = abbreviations_.try_emplace(offset);
    ByteCursor in = open(DebugSection::abbrev, offset);
    for (std::uint64_t code = 0; is_new && (code = read_leb128(in)) != 0;) {
      read_leb128(in);  // the tag
      in.take(1);       // whether it has children
      for (std::vector<Specification>& all = entry->second[code];; charge()) {
        Specification next{read_leb128(in), read_leb128(in)};
        if (next.name == 0 && next.form == 0) break;
        if (next.form == DW_FORM_implicit_const) next.constant = read_leb128(in, true);
        all.push_back(next);
      }
    }
    return entry->second;
  }

  Attribute read_attribute(ByteCursor& in, const Specification& specification, const Unit& unit) {
    charge();
    const std::uint64_t form = specification.form == DW_FORM_indirect ? read_leb128(in) : specification.form;
    Attribute attribute{{.offset = in.at, .value = specification.constant}, specification.name, form};
    if (const auto size = number_size(form, unit))
      static_cast<Number&>(attribute) = read(DebugSection::info, in, *size);
    if (form == DW_FORM_string) in.string();
    if (form == DW_FORM_data16) in.take(16);
    if (form == DW_FORM_block2 || form == DW_FORM_block4 || form == DW_FORM_block || form == DW_FORM_block1 ||
        form == DW_FORM_exprloc)
      attribute.name == DW_AT_location ? read_expression(DebugSection::info, in, attribute.value)
                                       : void(in.take(attribute.value));
    result_.has_line_strings |= form == DW_FORM_line_strp;
    return attribute;
  }

  [[nodiscard]] std::string_view text_of_attribute(const Attribute& attribute) const {
    if (attribute.form == DW_FORM_string) return open(DebugSection::info, attribute.offset).string();
    return attribute.form == DW_FORM_strp ? open(DebugSection::str, attribute.value).string() : "";
  }

  void read_unit_attributes(std::span<const Attribute> attributes, Unit& unit) {
    CompileUnit described;
    for (const Attribute& attribute : attributes) {
      if (attribute.name == DW_AT_addr_base) unit.addr_base = attribute.value;
      if (attribute.name == DW_AT_comp_dir) described.directory = text_of_attribute(attribute);
      if (attribute.name == DW_AT_stmt_list) {
        add(Kind::offset, attribute, described.line_table = unit.line_table = attribute.value, 0, false,
            DebugSection::line);
      } else if (attribute.name == DW_AT_rnglists_base) {
        add(Kind::offset, attribute, unit.rnglists_base = attribute.value, 0, false, DebugSection::rnglists);
      } else if (attribute.name == DW_AT_loclists_base) {
        add(Kind::offset, attribute, unit.loclists_base = attribute.value, 0, false, DebugSection::loclists);
      }
    }
    unit.base = low_pc(attributes, unit).value_or(0);
    result_.units.push_back(described);
  }

  std::optional<std::uint64_t> low_pc(std::span<const Attribute> attributes, const Unit& unit) {
    const auto low = std::ranges::find(attributes, DW_AT_low_pc, &Attribute::name);
    if (low == attributes.end()) return std::nullopt;
    return is_address_index(low->form) ? indexed_address(unit, low->value) : low->value;
  }

  void read_entry(std::span<const Attribute> attributes, const Unit& unit) {
    constexpr std::uint64_t with_lists[] = {DW_AT_location,    DW_AT_string_length, DW_AT_return_addr,
                                            DW_AT_start_scope, DW_AT_frame_base,    DW_AT_data_member_location,
                                            DW_AT_static_link, DW_AT_use_location,  DW_AT_ranges,
                                            DW_AT_LLVM_lane_pc};
    for (const Attribute& attribute : attributes) {
      const std::uint64_t name = attribute.name, form = attribute.form;
      const bool is_offset = form == DW_FORM_sec_offset || form == DW_FORM_rnglistx || form == DW_FORM_loclistx ||
                             (unit.version < 4 && (form == DW_FORM_data4 || form == DW_FORM_data8));
      if (form == DW_FORM_addr) {
        add(Kind::address, attribute, attribute.value, 0,
            name == DW_AT_high_pc && attribute.value > low_pc(attributes, unit));
      } else if ((name == DW_AT_high_pc || name == DW_AT_entry_pc) && !is_address_index(form)) {
        if (!is_fixed_constant(form)) throw_error("a length of code has the form {:#x}", form);
        if (const auto low = low_pc(attributes, unit))
          add(Kind::distance, attribute, *low + attribute.value, *low, name == DW_AT_high_pc && attribute.value != 0);
      } else if (name == DW_AT_decl_file || name == DW_AT_call_file) {
        if (attribute.size != 0) add(Kind::file, attribute, attribute.value, unit.line_table);
      } else if (is_offset && std::ranges::find(with_lists, name) != std::end(with_lists)) {
        follow_list(attribute, unit);
      }
    }
  }

  void read_unit(UnitCursor in) {
    Unit unit{unsigned(in.fixed(2)), in.offset_size};
    if (unit.version < 2 || unit.version > 5) throw_error("it has the unknown version {}", unit.version);
    const std::uint64_t type = unit.version >= 5 ? in.fixed(1) : DW_UT_compile;
    std::uint64_t size = unit.version >= 5 ? in.fixed(1) : 0;
    const Abbreviations& abbreviations = abbreviations_at(read(DebugSection::info, in, in.offset_size).value);
    if (unit.version < 5) size = in.fixed(1);
    if (size != address_size) throw_error("its addresses do not have 64 bits");
    if (type == DW_UT_type) in.take(8 + in.offset_size);
    if (type > DW_UT_partial) throw_error("it is split, and the other part could not follow an edit");
    std::vector<Attribute> attributes;
    for (bool is_first = true; !in.at_end();) {
      const std::uint64_t code = read_leb128(in);
      if (code == 0) continue;
      const auto found = abbreviations.find(code);
      if (found == abbreviations.end()) throw_error("the abbreviation at offset {:#x} is unknown", in.at);
      attributes.clear();
      for (const Specification& each : found->second) attributes.push_back(read_attribute(in, each, unit));
      if (std::exchange(is_first, false)) read_unit_attributes(attributes, unit);
      read_entry(attributes, unit);
    }
  }

  void read_addresses() {
    for (ByteCursor all = open(DebugSection::addr, 0); all.at < all.data.size();) {
      UnitCursor in(all);
      for (in.take(4); !in.at_end();) read_address(DebugSection::addr, in);
    }
  }

  void read_address_ranges() {
    for (ByteCursor all = open(DebugSection::aranges, 0); all.at < all.data.size();) {
      const std::uint64_t start = all.at;
      UnitCursor in(all);
      in.take(4 + in.offset_size);
      in.take((start - in.at) % (2 * address_size));
      while (!in.at_end())
        read_length(DebugSection::aranges, in, address_size, read_address(DebugSection::aranges, in));
    }
  }

  // A LEB128 distance may grow, and then the lists after it move.
  void read_list_headers(DebugSection section) {
    for (ByteCursor all = open(section, 0); all.at < all.data.size();) {
      UnitCursor in(all);
      add(Kind::length, {section, in.at - in.offset_size, std::uint8_t(in.offset_size)}, all.at, in.at, false, section);
      in.take(4);
      const std::uint64_t count = in.fixed(4), table = in.at;
      for (std::uint64_t i = 0; i < count; ++i) {
        const Number offset = read(section, in, in.offset_size);
        add(Kind::length, offset, table + offset.value, table, false, section);
      }
    }
  }

  const DwarfSections& sections_;
  DebugFields result_;
  std::map<std::uint64_t, Abbreviations> abbreviations_;
  std::set<std::pair<DebugSection, std::uint64_t>> lists_;
  std::uint64_t budget_ = 1 << 10;
};

}  // namespace

DebugFields find_address_fields(const DwarfSections& sections) { return FieldFinder(sections).find(); }

}  // namespace wavesmith::core
