// The 64-byte kernel descriptor. One table of fields serves both ways: settings to bytes, and bytes to settings.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

inline constexpr std::size_t descriptor_size = 64;
/// Where the signed 64-bit distance from the descriptor to the kernel's entry stands. It is no field: it is a
/// relocation.
inline constexpr std::size_t descriptor_entry_offset = 16;
using Descriptor = std::array<std::uint8_t, descriptor_size>;

/// One for each `.amdhsa_` directive, in the order in which LLVM prints them.
enum class KernelField : std::uint8_t {
#define FIELD(name, ...) name,
#include "object/kernel/descriptor_fields.def"
#undef FIELD
  count
};
inline constexpr std::size_t kernel_field_count = std::size_t(KernelField::count);

/// Without `.amdhsa_`.
std::string_view field_name(KernelField field);
std::optional<KernelField> find_kernel_field(std::string_view name);
bool has_field(const Target& target, KernelField field);
/// Whether the value must be known where it is written, since other fields or their checks follow from it.
bool is_needed_at_once(KernelField field);

/// Bits that no directive sets, in the 32-bit word at a byte offset: `.wavesmith_descriptor_bits offset, mask, value`.
struct ForcedBits {
  std::uint32_t offset = 0;
  std::uint32_t mask = 0;
  std::uint32_t value = 0;
};
inline constexpr std::string_view forced_bits_directive = ".wavesmith_descriptor_bits";

/// The values of the directives: register counts are in registers, not in the blocks that the bytes hold.
struct KernelSettings {
  std::array<std::int64_t, kernel_field_count> values{};
  std::uint64_t given = 0;    // one bit for each field
  std::uint64_t unknown = 0;  // given, but with no value yet
  std::vector<ForcedBits> forced;

  static constexpr std::uint64_t bit(KernelField field) { return std::uint64_t(1) << unsigned(field); }
  std::int64_t operator[](KernelField field) const { return values[unsigned(field)]; }
  [[nodiscard]] bool is_given(KernelField field) const { return (given & bit(field)) != 0; }
  void set(KernelField field, std::int64_t value) {
    values[unsigned(field)] = value;
    given |= bit(field);
  }
};

// From settings to bytes.

KernelSettings default_settings(const Target& target);
/// Why a field can't have this value, or nothing.
std::string check_field(const Target& target, KernelField field, std::int64_t value);

struct SettingsProblem {
  KernelField field;  // the one to blame; it may be one that was not given
  std::string message;
};
/// The first rule that the fields break together. Rules about unknown values are passed over.
std::optional<SettingsProblem> check_settings(const Target& target, const KernelSettings& settings);

/// A value that is too wide is cut.
Descriptor encode_descriptor(const Target& target, const KernelSettings& settings);

// From bytes to settings. These throw if there are fewer than 64 bytes.

/// Settings that pass the checks and encode to the same bytes, whatever those are (the entry offset aside).
/// Register counts are the largest that fit the allocation. llvm-mc can express the result if `forced` is empty.
KernelSettings decode_descriptor(const Target& target, Bytes bytes);
/// What one field's bits hold, or 0 if the processor lacks it. Register counts are in blocks, less one.
std::int64_t descriptor_field(const Target& target, Bytes bytes, KernelField field);
std::int64_t descriptor_entry(Bytes bytes);
bool descriptor_is_wave32(const Target& target, Bytes bytes);

struct NamedField {
  std::string_view name;
  std::int64_t value = 0;
};
/// The fields that this processor has, in order.
std::vector<NamedField> named_fields(const Target& target, const KernelSettings& settings);

/// The lines between `.amdhsa_kernel` and `.end_amdhsa_kernel`. `texts`, if given, has a place for each field, and a
/// text that is not empty is printed instead of the value.
std::string print_settings(const Target& target, const KernelSettings& settings, std::string_view indent,
                           std::span<const std::string> texts = {});

}  // namespace wavesmith::core
