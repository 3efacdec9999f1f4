// A code object as the loader leaves it: each section at its address, and relocated.
#pragma once

#include <optional>
#include <vector>

#include "program/program.hpp"

namespace wavesmith::core::emulator {

struct LoadedSection {
  std::string_view name;
  SectionIndex index = undefined_section;  // in the file
  std::uint64_t address = 0;
  std::vector<std::uint8_t> bytes;
  bool writable = false, executable = false;
};

struct Image {
  std::vector<LoadedSection> sections;  // by address. None is empty

  /// The one that holds an address, or null.
  [[nodiscard]] const LoadedSection* section_at(std::uint64_t address) const;
  /// From an address to the end of its section. Empty unless that holds code.
  [[nodiscard]] Bytes code_at(std::uint64_t address) const;
  [[nodiscard]] Site site_of(std::uint64_t address) const;
  /// 0 if the section is not loaded.
  [[nodiscard]] std::uint64_t address_of(Site site) const;
};

/// A linked object keeps its distances. A relocatable one has its sections placed one after another, so that its
/// sites, which a source's lines are known by, stay as they are. Throws an Error for what no loader could resolve.
Image load_image(const ElfFile& file, std::uint64_t size_limit);

}  // namespace wavesmith::core::emulator
