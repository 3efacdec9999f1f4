// Processors, and the choices that turn one into a target.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/dialect.hpp"
#include "isa/processor_set.hpp"

namespace wavesmith::core {

/// A row of isa/processors.isa. It holds no pointers, so the table needs no relocations.
struct Processor {
  char name[longest_processor_name + 1];
  char generation[16];
  char other_names[32];  // each followed by a space
  std::uint8_t elf_machine;
  std::uint8_t major, minor, stepping;
  std::array<bool, feature_count> features;
  std::array<std::int32_t, property_count> properties;
};

extern const Processor processor_table[processor_count];
extern const char public_feature_names[public_feature_count][48];  // of the first features

/// A part of a target ID, numbered as in the ELF header.
enum class Setting : std::uint8_t { unsupported, any, off, on };

enum class Os : std::uint8_t { none, amdhsa, amdpal, mesa3d };

struct Target {
  std::uint16_t processor = 0;  // index into processor_table
  bool wave32 = false;
  bool true16 = false;  // 16-bit operands are spelled v1.l and v1.h
  bool cumode = false;
  bool tgsplit = false;
  Setting xnack = Setting::unsupported;
  Setting sramecc = Setting::unsupported;
  Os os = Os::amdhsa;
  std::uint8_t code_object_version = 6;
  Dialect dialect;
  std::uint8_t padding = 0;  // the public Target compares bytes

  bool operator==(const Target&) const = default;
};

inline const Processor& processor_of(const Target& target) { return processor_table[target.processor]; }
inline std::string_view processor_name(const Target& target) { return processor_of(target).name; }
inline bool has(const Target& target, Feature feature) { return processor_of(target).features[unsigned(feature)]; }
inline bool has(const Target& target, Quirk quirk) {
  return target.dialect.is_in(quirk_table[target.processor][unsigned(quirk)]);
}
inline int value_of(const Target& target, Property property) {
  return processor_of(target).properties[unsigned(property)];
}

std::vector<std::string_view> other_names(const Processor& processor);

/// A processor in the native dialect, with the defaults of the first LLVM that knows it.
Target default_target(unsigned processor);

/// Whatever was at the old dialect's default goes to the new one's.
Target in_dialect(Target target, Dialect dialect);
Target at_least_llvm(const Target& target, unsigned version);

/// As the stand-ins for LLVM's tools have it.
inline Target standing_in(Target target) {
  target.dialect = target.dialect.with(Layer::native, false);
  return target;
}

/// Throws an Error if the target has a setting that its dialect no longer takes.
void refuse_dropped_settings(const Target& target);

/// By any of its names.
std::optional<Target> find_processor(std::string_view name);
std::optional<Target> find_processor_by_elf_machine(unsigned machine);

/// `gfx90a` or `gfx90a:sramecc+:xnack-`. Throws an Error that suggests the right spelling.
Target parse_target_id(std::string_view id);
std::string target_id(const Target& target);

/// The OS that a triple such as `amdgcn-amd-amdhsa` or `amdgpu9.42` names. Throws for another architecture.
Os parse_triple(std::string_view triple);
std::string_view triple_name(Os os);

/// Applies a list in the style of `-mattr`, such as `+wavefrontsize64,-xnack`. Throws for an unknown name.
void apply_attributes(Target& target, std::string_view attributes);

/// Names a set of processors briefly: "gfx8, gfx900 to gfx906 and gfx10".
std::string describe_processors(const ProcessorSet& set);

}  // namespace wavesmith::core
