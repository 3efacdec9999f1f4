// The parts of llvm-readelf's text.
#pragma once

#include <string>

#include "object/elf/reader.hpp"

namespace wavesmith::cli::readelf {

std::string file_header(const core::ElfFile& file);
std::string section_headers(const core::ElfFile& file);
std::string program_headers(const core::ElfFile& file);
std::string relocations(const core::ElfFile& file, bool demangle);
/// `.dynsym`, and unless `only_dynamic` also `.symtab`.
std::string symbols(const core::ElfFile& file, bool only_dynamic, bool demangle);
std::string notes(const core::ElfFile& file);

/// Without them, ElfFile has made up sections from the segments.
inline bool has_section_headers(const core::ElfFile& file) { return file.header().e_shoff != 0; }

}  // namespace wavesmith::cli::readelf
