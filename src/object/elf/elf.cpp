#include "object/elf/elf.hpp"

#include <cstring>

namespace wavesmith::core {
namespace {

struct RelocationFacts {
  char name[24];
  std::uint8_t size;
};

// Indexed by number.
constexpr RelocationFacts relocations[] = {
    {"R_AMDGPU_NONE", 0},
    {"R_AMDGPU_ABS32_LO", 4},
    {"R_AMDGPU_ABS32_HI", 4},
    {"R_AMDGPU_ABS64", 8},
    {"R_AMDGPU_REL32", 4},
    {"R_AMDGPU_REL64", 8},
    {"R_AMDGPU_ABS32", 4},
    {"R_AMDGPU_GOTPCREL", 4},
    {"R_AMDGPU_GOTPCREL32_LO", 4},
    {"R_AMDGPU_GOTPCREL32_HI", 4},
    {"R_AMDGPU_REL32_LO", 4},
    {"R_AMDGPU_REL32_HI", 4},
    {"", 0},
    {"R_AMDGPU_RELATIVE64", 8},
    {"R_AMDGPU_REL16", 2},
};

const RelocationFacts& facts_of(RelocationType type) {
  constexpr unsigned unassigned = 12;
  return relocations[unsigned(type) < std::size(relocations) ? unsigned(type) : unassigned];
}

// Before code object v4, and outside HSA, a setting has one bit. Since then it has two, which hold a Setting.
constexpr std::uint32_t xnack_bit = 0x100, sramecc_bit = 0x200;
constexpr std::uint32_t first_generic_version = 1U << generic_version_shift;

bool may_be_on(Setting setting) { return setting == Setting::any || setting == Setting::on; }

void read_setting(Setting& setting, Setting found) {
  if (setting != Setting::unsupported && found != Setting::unsupported) setting = found;
}

}  // namespace

std::string_view relocation_name(RelocationType type) { return facts_of(type).name; }
unsigned relocation_size(RelocationType type) { return facts_of(type).size; }

std::optional<RelocationType> find_relocation(std::string_view name) {
  for (unsigned i = 0; i < std::size(relocations) && !name.empty(); ++i) {
    if (name == relocations[i].name) return RelocationType(i);
  }
  return std::nullopt;
}

ElfIdentity elf_identity(const Target& target) {
  ElfIdentity identity{.flags = processor_of(target).elf_machine};
  switch (target.os) {
    case Os::none: break;
    case Os::amdpal: identity.osabi = osabi_amdpal; break;
    case Os::mesa3d: identity.osabi = osabi_mesa3d; break;
    case Os::amdhsa:
      identity.osabi = osabi_amdhsa;
      identity.abi_version = std::uint8_t(target.code_object_version - 2);
      break;
  }
  if (has_two_bit_settings(identity)) {
    identity.flags |= unsigned(target.xnack) << xnack_shift | unsigned(target.sramecc) << sramecc_shift;
    if (target.code_object_version >= 6 && has(target, Feature::generic_target))
      identity.flags |= first_generic_version;
  } else {
    identity.flags |= (may_be_on(target.xnack) ? xnack_bit : 0) | (may_be_on(target.sramecc) ? sramecc_bit : 0);
  }
  return identity;
}

std::optional<Target> target_of(const ElfIdentity& identity) {
  std::optional<Target> target = find_processor_by_elf_machine(identity.flags & machine_mask);
  if (!target) return std::nullopt;
  switch (identity.osabi) {
    case osabi_amdhsa: target->code_object_version = std::uint8_t(identity.abi_version + 2); break;
    case osabi_amdpal: target->os = Os::amdpal; break;
    case osabi_mesa3d: target->os = Os::mesa3d; break;
    default: target->os = Os::none; break;
  }
  if (has_two_bit_settings(identity)) {
    // A setting that later versions have dropped tells which one wrote the header.
    for (const unsigned version : llvm_versions) {
      const Target later = at_least_llvm(*target, version);
      if (later.xnack != target->xnack && later.xnack == Setting(identity.flags >> xnack_shift & 3)) target = later;
    }
    read_setting(target->xnack, Setting(identity.flags >> xnack_shift & 3));
    read_setting(target->sramecc, Setting(identity.flags >> sramecc_shift & 3));
  } else {
    // Outside HSA, the bit is also what the default setting gives.
    const Setting set = target->os == Os::amdhsa ? Setting::on : Setting::any;
    read_setting(target->xnack, (identity.flags & xnack_bit) != 0 ? set : Setting::off);
    read_setting(target->sramecc, (identity.flags & sramecc_bit) != 0 ? set : Setting::off);
  }
  return target;
}

Elf64_Ehdr make_elf_header(std::uint16_t type, const ElfIdentity& identity) {
  Elf64_Ehdr header{.e_type = type,
                    .e_machine = EM_AMDGPU,
                    .e_version = EV_CURRENT,
                    .e_flags = identity.flags,
                    .e_ehsize = sizeof(Elf64_Ehdr),
                    .e_shentsize = sizeof(Elf64_Shdr)};
  std::memcpy(header.e_ident, ELFMAG, SELFMAG);
  header.e_ident[EI_CLASS] = ELFCLASS64;
  header.e_ident[EI_DATA] = ELFDATA2LSB;
  header.e_ident[EI_VERSION] = EV_CURRENT;
  header.e_ident[EI_OSABI] = identity.osabi;
  header.e_ident[EI_ABIVERSION] = identity.abi_version;
  return header;
}

}  // namespace wavesmith::core
