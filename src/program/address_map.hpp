// Every place in an object as one number. A linked file has its own addresses. The sections of a relocatable one are
// set far apart, and its relocations are worked out for that layout, so code that follows addresses needs no two cases.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "object/object.hpp"

namespace wavesmith::core {

/// Where a relocatable object's section is taken to be. An index that no section has stands for undefined symbols.
constexpr std::uint64_t made_up_address(SectionIndex index) { return (std::uint64_t{index % (1U << 22)} + 1) << 40; }

/// What a linker would put into a field, before it is cut to size.
struct RelocatedValue {
  std::uint64_t offset = 0;
  std::uint64_t value = 0;
};

struct MappedSection {
  SectionIndex index = 0;
  std::uint64_t address = 0, size = 0;
  Bytes bytes;
  bool is_code = false;
  std::vector<std::uint64_t> functions;   // the offsets at which they start, in order
  std::vector<RelocatedValue> relocated;  // in order

  [[nodiscard]] bool starts_function(std::uint64_t offset) const {
    return std::ranges::binary_search(functions, offset);
  }

  [[nodiscard]] std::optional<std::uint64_t> relocated_at(std::uint64_t offset) const {
    const auto found = std::ranges::lower_bound(relocated, offset, {}, &RelocatedValue::offset);
    return found != relocated.end() && found->offset == offset ? std::optional(found->value) : std::nullopt;
  }
};

struct AddressMap {
  std::vector<MappedSection> sections;  // by the file's indices
  std::vector<SectionIndex> loaded;     // by address

  /// The loaded section that holds an address, or else that ends there, or null.
  [[nodiscard]] const MappedSection* find(std::uint64_t address) const {
    const auto after =
        std::ranges::upper_bound(loaded, address, {}, [&](SectionIndex index) { return sections[index].address; });
    if (after == loaded.begin()) return nullptr;
    const MappedSection& section = sections[after[-1]];
    return address - section.address <= section.size ? &section : nullptr;
  }
};

}  // namespace wavesmith::core
