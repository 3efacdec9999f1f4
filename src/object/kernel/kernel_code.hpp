// amd_kernel_code_t: the 256 bytes in front of a kernel in code object v2 and for Mesa.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

inline constexpr std::size_t kernel_code_size = 256;
using KernelCode = std::array<std::uint8_t, kernel_code_size>;

struct KernelCodeField {
  char name[48];
  char other_name[36];
  std::uint8_t byte;
  std::uint8_t bit;
  std::uint8_t width;
  bool symbolic = false;         // its value may be known only later
  std::optional<Feature> needs;  // to be other than 0
};

std::span<const KernelCodeField> kernel_code_fields();
/// By either name; null if there is none.
const KernelCodeField* find_kernel_code_field(std::string_view name);

KernelCode default_kernel_code(const Target& target);
void set_field(KernelCode& code, const KernelCodeField& field, std::uint64_t value);

/// Throws if there are fewer than 256 bytes.
KernelCode read_kernel_code(Bytes bytes);
std::uint64_t get_field(const KernelCode& code, const KernelCodeField& field);
/// For a name that is known to exist, such as "wavefront_sgpr_count".
std::uint64_t get_field(const KernelCode& code, std::string_view name);

/// Why the field's bits can't hold this value, or nothing.
std::string check_range(const KernelCodeField& field, std::int64_t value);

/// Why the target can't have the value that this field now has, or nothing.
std::string check_field(const Target& target, const KernelCode& code, const KernelCodeField& field);

/// The lines between `.amd_kernel_code_t` and `.end_amd_kernel_code_t`. `texts`, if given, has a place for each field,
/// and a text that is not empty is printed instead of the value.
std::string print_kernel_code(const KernelCode& code, std::string_view indent, std::span<const std::string> texts = {});
/// Whether those lines assemble to the same bytes. They don't if reserved bits are set.
bool kernel_code_prints_exactly(const Target& target, const KernelCode& code);

}  // namespace wavesmith::core
