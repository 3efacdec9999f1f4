// What AMDGPU adds to ELF. Everything else comes from <elf.h>.
#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "isa/target.hpp"

namespace wavesmith::core {

inline constexpr std::uint8_t osabi_amdhsa = 64, osabi_amdpal = 65, osabi_mesa3d = 66;

inline constexpr std::uint8_t symbol_type_hsa_kernel = 10;  // code object v2 and Mesa
inline constexpr std::uint16_t section_index_lds = 0xff00;
inline constexpr std::uint32_t section_type_addrsig = 0x6fff4c03, section_type_offloading = 0x6fff4c0b,
                               section_type_crel = 0x40000014, section_type_android_rel = 0x60000001,
                               section_type_android_rela = 0x60000002, section_type_android_relr = 0x6fffff00;

/// Notes named "AMD".
inline constexpr std::uint32_t note_hsa_code_object_version = 1, note_hsa_isa_version = 3, note_hsa_metadata = 10,
                               note_hsa_isa_name = 11, note_pal_metadata = 12;
/// The note named "AMDGPU", which holds MessagePack.
inline constexpr std::uint32_t note_amdgpu_metadata = 32;

enum class RelocationType : std::uint32_t {
  none = 0,
  abs32_lo = 1,
  abs32_hi = 2,
  abs64 = 3,
  rel32 = 4,
  rel64 = 5,
  abs32 = 6,
  gotpcrel = 7,
  gotpcrel32_lo = 8,
  gotpcrel32_hi = 9,
  rel32_lo = 10,
  rel32_hi = 11,
  relative64 = 13,
  rel16 = 14,
};

/// "R_AMDGPU_ABS64" and so on; empty for an unknown number.
std::string_view relocation_name(RelocationType type);
std::optional<RelocationType> find_relocation(std::string_view name);
/// The bytes that a relocation fills.
unsigned relocation_size(RelocationType type);

/// Whether relocation tables hold addends. If not, the addends stand in the bytes to be relocated.
inline bool has_explicit_addends(const Target& target) { return target.os == Os::amdhsa; }

/// The fields of the ELF header that name a target.
struct ElfIdentity {
  std::uint8_t osabi = 0;
  std::uint8_t abi_version = 0;
  std::uint32_t flags = 0;

  bool operator==(const ElfIdentity&) const = default;
};

inline constexpr std::uint32_t machine_mask = 0xff, xnack_shift = 8, sramecc_shift = 10, generic_version_shift = 24;

/// From code object v4 on, the flags hold a Setting at each shift.
inline bool has_two_bit_settings(const ElfIdentity& identity) {
  return identity.osabi == osabi_amdhsa && identity.abi_version >= 2;
}

/// A header that has no tables yet.
Elf64_Ehdr make_elf_header(std::uint16_t type, const ElfIdentity& identity);

ElfIdentity elf_identity(const Target& target);
/// Nothing if the processor is unknown. A header does not give the wave size, which stays at its default.
std::optional<Target> target_of(const ElfIdentity& identity);

}  // namespace wavesmith::core
