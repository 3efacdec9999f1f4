#include "isa/triple.hpp"

#include <algorithm>
#include <vector>

#include "base/format.hpp"

namespace wavesmith::core {
namespace {

constexpr std::string_view old_architecture = "amdgcn", new_architecture = "amdgpu";
constexpr unsigned llvm_with_subarchs = 24;  // which also began to name the environment

std::vector<std::string> parts_of(std::string_view triple) {
  std::vector<std::string> parts(1);
  for (const char character : triple) character == '-' ? void(parts.emplace_back()) : parts.back().push_back(character);
  return parts;
}

std::string joined(const std::vector<std::string>& parts) {
  return format("{}-{}-{}-{}", parts[0], parts[1], parts[2], parts[3]);
}

std::string_view subarch_of(std::string_view triple) {
  return triple.starts_with(new_architecture) ? triple.substr(0, triple.find('-')).substr(new_architecture.size()) : "";
}

// gfx90a has 9.0a, gfx1250-strict has 12.50s, and gfx10-3-generic has 10.3.
std::string subarch_of(const Processor& processor) {
  if (processor.elf_machine == 0) return "";
  const std::vector<std::string> parts = parts_of(std::string_view(processor.name).substr(3));
  if (parts.back() == "generic") return parts.size() == 2 ? parts[0] : format("{}.{}", parts[0], parts[1]);
  const std::size_t point = parts[0].size() - 2;
  return format("{}.{}{}", parts[0].substr(0, point), parts[0].substr(point),
                parts.size() == 1 ? "" : parts[1].substr(0, 1));
}

// A subarch is one processor's, or a family's. A family is what a generic processor runs on, or else a major version.
bool subarch_covers(std::string_view subarch, const Target& target) {
  if (subarch_of(processor_of(target)) == subarch) return true;
  for (const Processor& generic : processor_table) {
    if (subarch_of(generic) == subarch) return generic.elf_machine == value_of(target, Property::generic_elf_number);
  }
  return subarch_of(processor_of(target)).starts_with(format("{}.", subarch));
}

}  // namespace

Os parse_triple(std::string_view triple) {
  const std::vector<std::string> parts = parts_of(triple);
  if (parts[0] != old_architecture && !parts[0].starts_with(new_architecture))
    throw_error("unsupported triple '{}': the architecture must be amdgcn or amdgpu", triple);
  const std::string_view subarch = subarch_of(triple);
  const auto is_its_own = [&](const Processor& processor) {
    return subarch_of(processor) == subarch || std::to_string(processor.major) == subarch;
  };
  if (!subarch.empty() && std::ranges::none_of(processor_table, is_its_own))
    throw_error("unsupported triple '{}': no processor has the subarch {}", triple, subarch);
  for (const std::string& part : parts) {
    if (part.starts_with("amdhsa")) return Os::amdhsa;
    if (part.starts_with("amdpal")) return Os::amdpal;
    if (part.starts_with("mesa3d")) return Os::mesa3d;
  }
  return Os::none;
}

std::string_view triple_name(Os os) {
  switch (os) {
    case Os::amdhsa: return "amdgcn-amd-amdhsa";
    case Os::amdpal: return "amdgcn-amd-amdpal";
    case Os::mesa3d: return "amdgcn-mesa-mesa3d";
    default: return "amdgcn--";
  }
}

std::string_view implied_processor(std::string_view triple) {
  const std::string_view subarch = subarch_of(triple);
  if (subarch.empty()) return "";
  for (const Processor& processor : processor_table) {
    if (subarch_of(processor) == subarch) return processor.name;
  }
  return "";
}

bool triple_covers(std::string_view triple, const Target& target) {
  return subarch_of(triple).empty() || subarch_covers(subarch_of(triple), target);
}

unsigned first_llvm_of(std::string_view triple) {
  return triple.starts_with(new_architecture) ? llvm_with_subarchs : llvm_versions[0];
}

std::string full_triple(std::string_view triple) {
  std::vector<std::string> parts = parts_of(triple);
  if (parts.size() == 2 && parse_triple(triple) != Os::none) parts.emplace(parts.begin() + 1);
  std::ranges::replace(parts, "", "unknown");
  parts.resize(4);
  return joined(parts);
}

std::string target_name(std::string_view triple, const Target& target) {
  std::vector<std::string> parts = parts_of(triple);
  parts.resize(4);
  if (has(target, Quirk::named_environment)) std::ranges::replace(parts, "", "unknown");
  // Only the HSA runtime's targets spell out their settings.
  return format("{}-{}", joined(parts), target.os == Os::amdhsa ? target_id(target) : processor_of(target).name);
}

std::pair<std::string_view, std::string_view> split_target(std::string_view name) {
  std::size_t end = 0;
  for (int part = 0; part < 4; ++part) {
    end = name.find('-', end) + 1;
    if (end == 0) throw_error("expected a target such as amdgcn-amd-amdhsa--gfx1100, not '{}'", name);
  }
  return {name.substr(0, end - 1), name.substr(end)};
}

Target parse_target_name(std::string_view name) {
  const auto [triple, id] = split_target(name);
  const Os os = parse_triple(triple);
  const bool has_processor = !id.empty() && id[0] != ':';
  Target target = parse_target_id(format("{}{}", has_processor ? "" : implied_processor(triple), id));
  if (!triple_covers(triple, target)) throw_error("the triple '{}' is not for {}", triple, processor_name(target));
  target.os = os;
  return at_least_llvm(target, triple.ends_with("-unknown") ? llvm_with_subarchs : first_llvm_of(triple));
}

}  // namespace wavesmith::core
