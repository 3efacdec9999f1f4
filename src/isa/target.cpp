#include "isa/target.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/spelling.hpp"

namespace wavesmith::core {

#include "isa/processors.inc"

namespace {

// Removes and returns what stands before the next separator.
std::string_view next_part(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

[[noreturn]] void refuse_processor(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Processor& processor : processor_table) {
    names.emplace_back(processor.name);
    for (const std::string_view other : other_names(processor)) names.push_back(other);
  }
  throw_error("unknown processor '{}'{}", name, suggestion(name, names));
}

void choose_wave(Target& target, bool wave32) {
  if (!has(target, wave32 ? Feature::wave32 : Feature::wave64) &&
      (wave32 || !has(target, Quirk::wave64_without_the_mode))) {
    throw_error("{} has no wave{} mode", processor_name(target), wave32 ? 32 : 64);
  }
  target.wave32 = wave32;
}

// As in LLVM, an attribute for a setting that the processor lacks changes nothing.
void choose(Setting& setting, bool on) {
  if (setting != Setting::unsupported) setting = on ? Setting::on : Setting::off;
}

bool starts_generation(unsigned index) {
  return index == 0 || index == processor_count ||
         std::string_view(processor_table[index].generation) != processor_table[index - 1].generation;
}

}  // namespace

std::vector<std::string_view> other_names(const Processor& processor) {
  std::vector<std::string_view> names;
  for (std::string_view rest = processor.other_names; !rest.empty();) names.push_back(next_part(rest, ' '));
  return names;
}

Target default_target(unsigned processor) {
  Target target{.processor = std::uint16_t(processor)};
  target.wave32 = has(target, Feature::wave32);
  target.true16 = has(target, Quirk::true16_by_default);
  if (has(target, Feature::xnack)) target.xnack = Setting::any;
  if (has(target, Feature::sramecc)) target.sramecc = Setting::any;
  return at_least_llvm(target, value_of(target, Property::first_llvm));
}

Target in_dialect(Target target, Dialect dialect) {
  const bool usual_spelling = target.true16 == has(target, Quirk::true16_by_default);
  target.dialect = dialect;
  if (usual_spelling) target.true16 = has(target, Quirk::true16_by_default);
  if (has(target, Feature::xnack) && target.xnack <= Setting::any)
    target.xnack = has(target, Quirk::no_xnack_setting) ? Setting::unsupported : Setting::any;
  return target;
}

Target at_least_llvm(const Target& target, unsigned version) {
  return version > target.dialect.llvm_version() ? in_dialect(target, target.dialect.with_version(version)) : target;
}

void refuse_dropped_settings(const Target& target) {
  if (target.xnack > Setting::any && has(target, Quirk::xnack_setting_refused))
    throw_error("{} has no xnack setting in LLVM {}", processor_name(target), target.dialect.llvm_version());
}

std::optional<Target> find_processor(std::string_view name) {
  for (unsigned i = 0; i < processor_count; ++i) {
    if (name == processor_table[i].name) return default_target(i);
  }
  for (unsigned i = 0; i < processor_count; ++i) {
    for (std::string_view rest = processor_table[i].other_names; !rest.empty();) {
      if (next_part(rest, ' ') == name) return default_target(i);
    }
  }
  return std::nullopt;
}

std::optional<Target> find_processor_by_elf_machine(unsigned machine) {
  for (unsigned i = 0; i < processor_count; ++i) {
    if (processor_table[i].elf_machine == machine) return default_target(i);
  }
  return std::nullopt;
}

Target parse_target_id(std::string_view id) {
  std::string_view rest = id;
  const std::string_view name = next_part(rest, ':');
  const auto found = find_processor(name);
  if (!found) refuse_processor(name);
  Target target = *found;
  while (!rest.empty()) {
    const std::string_view part = next_part(rest, ':');
    const std::string_view feature = part.substr(0, part.size() - 1);
    if ((feature != "xnack" && feature != "sramecc") || (part.back() != '+' && part.back() != '-')) {
      throw_error("'{}' in the target ID '{}' is none of xnack+, xnack-, sramecc+ and sramecc-", part, id);
    }
    Setting& setting = feature == "xnack" ? target.xnack : target.sramecc;
    if (setting == Setting::unsupported) throw_error("{} has no {} setting", name, feature);
    if (setting != Setting::any) throw_error("the target ID '{}' sets {} twice", id, feature);
    choose(setting, part.back() == '+');
  }
  return target;
}

std::string target_id(const Target& target) {
  std::string id(processor_name(target));
  if (target.sramecc >= Setting::off) id += target.sramecc == Setting::on ? ":sramecc+" : ":sramecc-";
  if (target.xnack >= Setting::off) id += target.xnack == Setting::on ? ":xnack+" : ":xnack-";
  return id;
}

void apply_attributes(Target& target, std::string_view attributes) {
  while (!attributes.empty()) {
    std::string_view name = next_part(attributes, ',');
    if (name.empty()) continue;
    const bool on = name[0] != '-';
    if (name[0] == '+' || name[0] == '-') name.remove_prefix(1);
    if (name == "wavefrontsize32" || name == "wavefrontsize64") {
      // Turning one size off leaves the default, as in LLVM.
      if (on) choose_wave(target, name == "wavefrontsize32");
    } else if (name == "real-true16") {
      target.true16 = on && has(target, Feature::true16);
    } else if (name == "xnack") {
      choose(target.xnack, on);
    } else if (name == "sramecc") {
      choose(target.sramecc, on);
    } else if (name == "cumode") {
      target.cumode = on;
    } else if (name == "tgsplit") {
      target.tgsplit = on;
    } else {
      throw_error(
          "unsupported attribute '{}': there are wavefrontsize32, wavefrontsize64, real-true16, xnack, sramecc, "
          "cumode and tgsplit",
          name);
    }
  }
}

std::string describe_processors(const ProcessorSet& set) {
  std::vector<std::string> parts;
  for (unsigned first = 0; first < processor_count; ++first) {
    if (!set.contains(first)) continue;
    unsigned end = first + 1;
    while (end < processor_count && set.contains(end)) ++end;
    const Processor& from = processor_table[first];
    const Processor& to = processor_table[end - 1];
    const bool whole = starts_generation(first) && starts_generation(end);
    const std::string_view low =
        whole || (starts_generation(first) && from.major != to.major) ? from.generation : from.name;
    const std::string_view high = whole || (starts_generation(end) && from.major != to.major) ? to.generation : to.name;
    parts.push_back(low == high ? std::string(low) : format("{} to {}", low, high));
    first = end;
  }
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text += i + 1 == parts.size() ? " and " : ", ";
    text += parts[i];
  }
  return text;
}

}  // namespace wavesmith::core
