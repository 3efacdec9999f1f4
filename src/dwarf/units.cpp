#include "dwarf/units.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "dwarf/constants.hpp"
#include "dwarf/leb128.hpp"

namespace wavesmith::core {
namespace {

class UnitReader {
 public:
  explicit UnitReader(const UnitSections& sections)
      : sections_(sections), in_{sections.info}, budget_(64 * sections.info.size() + sections.abbreviations.size()) {}

  // A unit's first entry describes the compilation, in the attributes and forms that its abbreviation lists.
  void read(std::map<std::uint64_t, std::string_view>& directories) {
    for (std::size_t next = 0; next < sections_.info.size();) {
      in_ = {sections_.info, next};
      std::uint64_t size = in_.fixed(offset_size_ = 4);
      if (size == dwarf64_mark) size = in_.fixed(offset_size_ = 8);
      ByteCursor(in_).take(size);
      in_.data = in_.data.first(next = in_.at + size);
      if (in_.fixed(2) >= 5) continue;
      ByteCursor list{sections_.abbreviations};
      list.take(read_offset(offset_size_));
      address_size_ = in_.fixed(1);
      seek_abbreviation(list, read_leb128(in_));
      std::optional<std::uint64_t> table;
      std::string_view directory;
      for (auto [name, form] = next_attribute(list); name != 0; std::tie(name, form) = next_attribute(list)) {
        const Value value = read_form(form);
        if (name == DW_AT_stmt_list) table = value.number;
        if (name == DW_AT_comp_dir) directory = value.text;
      }
      if (table) directories.try_emplace(*table, directory);
    }
  }

 private:
  struct Value {
    std::uint64_t number = 0;
    std::string_view text;
  };

  // Many units may point to one long list, so the steps through it are counted.
  std::pair<std::uint64_t, std::uint64_t> next_attribute(ByteCursor& list) {
    if (budget_-- == 0) throw_error("the abbreviations are far longer than their units");
    const std::uint64_t name = read_leb128(list);
    return {name, read_leb128(list)};
  }

  void seek_abbreviation(ByteCursor& list, std::uint64_t wanted) {
    for (;;) {
      const std::uint64_t code = read_leb128(list);
      if (code == 0) throw_error("there is no abbreviation {}", wanted);
      read_leb128(list);  // its tag
      list.take(1);       // whether it has children
      if (code == wanted) return;
      while (next_attribute(list).first != 0) continue;
    }
  }

  std::uint64_t read_offset(std::size_t size) {
    const auto found = sections_.relocated.find(in_.at);
    const std::uint64_t value = in_.fixed(size);
    return found == sections_.relocated.end() ? value : found->second;
  }

  Value read_form(std::uint64_t form) {
    constexpr std::size_t longest_path = 4096;
    switch (form) {
      case DW_FORM_string: return {0, in_.string()};
      case DW_FORM_strp: {
        const std::string_view pool = text_of(sections_.strings);
        const std::string_view rest = pool.substr(std::min(read_offset(offset_size_), pool.size()), longest_path);
        return {0, rest.substr(0, rest.find('\0'))};
      }
      case DW_FORM_addr: return {in_.fixed(address_size_)};
      case DW_FORM_sec_offset: return {read_offset(offset_size_)};
      case DW_FORM_flag_present: return {1};
      case DW_FORM_flag:
      case DW_FORM_data1: return {in_.fixed(1)};
      case DW_FORM_data2: return {in_.fixed(2)};
      case DW_FORM_data4: return {read_offset(4)};
      case DW_FORM_data8: return {read_offset(8)};
      case DW_FORM_udata: return {read_leb128(in_)};
    }
    throw_error("the form {:#x} at offset {:#x} is unknown", form, in_.at);
  }

  const UnitSections& sections_;
  ByteCursor in_;
  std::size_t budget_;
  std::size_t offset_size_ = 4, address_size_ = 8;
};

}  // namespace

std::map<std::uint64_t, std::string_view> read_compilation_directories(const UnitSections& sections) {
  std::map<std::uint64_t, std::string_view> directories;
  try {
    UnitReader(sections).read(directories);
  } catch (const Error&) {
    return directories;  // the other files keep their relative paths
  }
  return directories;
}

}  // namespace wavesmith::core
