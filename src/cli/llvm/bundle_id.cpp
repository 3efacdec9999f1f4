#include "cli/llvm/bundle_id.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/format.hpp"
#include "cli/frame/options.hpp"

namespace wavesmith::cli {
namespace {

using core::format;
using core::throw_error;

std::string_view processor_in(std::string_view target) { return target.substr(0, target.find(':')); }

// Such as "xnack-".
std::vector<std::string_view> settings_in(std::string_view target) {
  return split(target.substr(processor_in(target).size()), ':');
}

void check(const BundleId& id, std::string_view text) {
  constexpr std::string_view devices[] = {"amdgcn-", "amdgpu", "spirv", "nvptx"};
  if (std::ranges::count(text, '-') < 4) throw_error("the target '{}' is not KIND-ARCH-VENDOR-OS-ENV[-TARGET]", text);
  if (!id.is_host() && id.kind != "hip" && id.kind != "hipv4" && id.kind != "openmp")
    throw_error("the kind of the target '{}' is none of host, hip, hipv4 and openmp", text);
  if (!id.is_host() &&
      std::ranges::none_of(devices, [&](std::string_view name) { return id.triple.starts_with(name); }))
    throw_error("the target '{}' names no GPU's architecture", text);
  for (const std::string_view setting : settings_in(id.target)) {
    if (!setting.ends_with('+') && !setting.ends_with('-')) throw_error("'{}' in '{}' lacks its + or -", setting, text);
  }
}

// If one entry of a processor left open what another sets, the runtime could load either.
void check_conflicts(std::span<const BundleId> ids) {
  std::set<std::string_view> targets;
  for (const BundleId& id : ids) targets.insert(id.target);
  std::map<std::string_view, std::string_view> first;
  for (const std::string_view target : targets) {
    const std::string_view other = first.try_emplace(processor_in(target), target).first->second;
    for (const std::string_view setting : settings_in(target)) {
      if (const std::string_view name = setting.substr(0, setting.size() - 1); other.find(name) == other.npos)
        throw_error("the targets {} and {} conflict, since only one of them sets {}", other, target, name);
    }
  }
}

}  // namespace

BundleId parse_bundle_id(std::string_view text) {
  const auto next = [&] {
    const std::string_view part = text.substr(0, text.find('-'));
    text.remove_prefix(std::min(text.size(), part.size() + 1));
    return part.empty() ? "unknown" : part;
  };
  const std::string_view kind = next(), architecture = next(), vendor = next(), os = next();
  // Older bundles leave out the empty environment.
  const std::string_view environment = os == "amdhsa" && text.starts_with("gfx") ? "" : next();
  return {std::string(kind), format("{}-{}-{}-{}", architecture, vendor, os, os == "amdhsa" ? "" : environment),
          std::string(text)};
}

std::vector<BundleId> parse_bundle_targets(std::span<const std::string> texts) {
  std::vector<BundleId> ids;
  std::set<std::string> seen;
  for (const std::string& text : texts) {
    check(ids.emplace_back(parse_bundle_id(text)), text);
    if (!seen.insert(ids.back().text()).second) throw_error("the target '{}' is given twice", text);
  }
  check_conflicts(ids);
  return ids;
}

bool suits(const BundleId& entry, const BundleId& wanted, bool hip_is_openmp) {
  const auto is_hip = [&](const BundleId& id) { return id.is_hip() || (hip_is_openmp && id.kind == "openmp"); };
  const std::vector<std::string_view> offered = settings_in(wanted.target);
  return (entry.kind == wanted.kind || (is_hip(entry) && is_hip(wanted))) && entry.triple == wanted.triple &&
         processor_in(entry.target) == processor_in(wanted.target) &&
         std::ranges::all_of(settings_in(entry.target), [&](std::string_view setting) {
           return std::ranges::find(offered, setting) != offered.end();
         });
}

}  // namespace wavesmith::cli
