// What a caller can choose about the text of llvm-objdump.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace wavesmith::core {

/// The flags of llvm-objdump, by their long names.
struct ObjdumpOptions {
  std::string mcpu;
  std::string mattr;
  unsigned llvm_version = 0;
  bool file_headers = false;
  bool private_headers = false;
  bool section_headers = false;
  bool syms = false;
  bool dynamic_syms = false;
  bool reloc = false;
  bool dynamic_reloc = false;
  bool full_contents = false;
  bool disassemble = false;
  bool disassemble_all = false;
  bool disassemble_zeroes = false;
  bool line_numbers = false;
  bool show_all_symbols = false;
  bool symbolize_operands = false;
  bool no_leading_addr = false;
  bool demangle = false;
  std::uint64_t start_address = 0;
  std::uint64_t stop_address = ~std::uint64_t(0);
  std::vector<std::string> sections;
  std::vector<std::string> disassemble_symbols;
  /// For `--offloading`: takes each entry of each bundle, under the file name that llvm-objdump gives it.
  std::function<void(const std::string& path, std::span<const std::uint8_t> bytes)> offloading;
  bool host_entries = true;  ///< Among those.
  /// For `--source`: gives the text of a file that the line table names, if there is one.
  std::function<std::optional<std::string>(const std::string& path)> read_source;
};

}  // namespace wavesmith::core
