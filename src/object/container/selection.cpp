#include "object/container/selection.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/naming_errors.hpp"
#include "base/spelling.hpp"
#include "object/kernel/lookup.hpp"

namespace wavesmith::core {
namespace {

// Nothing for an ID that we can't read, such as a newer processor's.
std::optional<Target> known_target(std::string_view id) {
  try {
    return parse_target_id(id);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string_view processor_in(std::string_view id) { return id.substr(0, id.find(':')); }

enum class Fit : std::uint8_t { none, generic, exact };

Fit fit_of(std::string_view mcpu, const std::optional<Target>& wanted, std::string_view id) {
  if (id == mcpu || processor_in(id) == mcpu) return Fit::exact;
  const std::optional<Target> found = wanted ? known_target(id) : std::nullopt;
  const auto agree = [](Setting a, Setting b) { return a <= Setting::any || b <= Setting::any || a == b; };
  if (!found || !agree(wanted->xnack, found->xnack) || !agree(wanted->sramecc, found->sramecc)) return Fit::none;
  if (wanted->processor == found->processor) return Fit::exact;
  const bool runs_it = has(*found, Feature::generic_target) &&
                       value_of(*wanted, Property::generic_elf_number) == processor_of(*found).elf_machine;
  return runs_it ? Fit::generic : Fit::none;
}

std::vector<std::size_t> find_by_target(const Container& container, const std::string& mcpu) {
  const std::span<const Member> members = container.members();
  const std::optional<Target> wanted = mcpu.empty() ? std::nullopt : known_target(mcpu);
  std::map<std::string_view, Fit> fits;
  std::set<std::uint32_t> served;  // the groups that have code for the processor itself
  for (const Member& member : members) {
    if (mcpu.empty() || member.target_id.empty()) continue;
    const auto [known, is_new] = fits.try_emplace(member.target_id);
    if (is_new) known->second = fit_of(mcpu, wanted, member.target_id);
    if (known->second == Fit::exact) served.insert(member.group);
  }
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const auto known = fits.find(members[i].target_id);
    if (known == fits.end() || known->second == Fit::exact ||
        (known->second == Fit::generic && !served.contains(members[i].group))) {
      chosen.push_back(i);
    }
  }
  if (!chosen.empty()) return chosen;
  parse_target_id(mcpu);  // a misspelling has a better message
  std::vector<std::string> ids;
  ids.reserve(fits.size());
  for (const auto& [id, fit] : fits) ids.emplace_back(id);
  throw NoMatch(format("{} has no code for {}; it has code for:{}", container.name(), mcpu, list_candidates(ids)));
}

// No target is needed, so the processor may be an unknown one.
template <typename Use>
void with_kernels(const Container& container, std::size_t index, Use use) {
  const SharedBytes outline = container.load(index, Detail::kernels);
  const ElfFile file(outline.bytes);
  use(find_kernels(file, file.symbols()));
}

bool has_kernel(const Container& container, std::size_t index, std::string_view kernel, bool if_damaged) {
  bool found = false;
  try {
    with_kernels(container, index, [&](const auto& kernels) { found = !match_kernels(kernels, kernel).empty(); });
  } catch (const Error&) {
    return if_damaged;
  }
  return found;
}

[[noreturn]] void refuse_kernel(const Container& container, std::span<const std::size_t> searched,
                                const std::string& mcpu, const std::string& name) {
  std::set<std::string> similar;
  for (const std::size_t index : searched) {
    with_kernels(container, index, [&](const std::vector<KernelSymbol>& kernels) {
      for (const KernelSymbol& kernel : kernels) {
        if (searched.size() == 1 || kernel.name.find(name) != std::string_view::npos ||
            !closest_spelling(name, {&kernel.name, 1}).empty()) {
          similar.emplace(kernel.name);
        }
      }
    });
  }
  const std::vector<std::string> names(similar.begin(), similar.end());
  const std::vector<std::string_view> views(names.begin(), names.end());
  std::string help = suggestion(name, views);
  if (help.empty() && !names.empty()) help = "; among its kernels are:" + list_candidates(names);
  throw NoMatch(format("{} has no kernel '{}'{}{}{}", container.name(), name, mcpu.empty() ? "" : " for ", mcpu, help));
}

}  // namespace

LoadedObject load_object(const Container& container, std::size_t index, Detail detail, std::string_view mcpu) {
  const Member& member = container.member(index);
  const std::string name = container.name_of(member);
  const bool may_stand_in =
      !mcpu.empty() && (container.is_code_object() || processor_in(member.target_id) == processor_in(mcpu));
  return naming_errors(name, [&] {
    SharedBytes loaded = container.load(index, detail);
    ElfFile elf(loaded.bytes);
    const Target target = elf.target(may_stand_in ? mcpu : "");
    return LoadedObject{std::move(loaded.owner), name, std::move(elf), target};
  });
}

std::vector<std::size_t> find_objects(const Container& container, const std::string& mcpu, const std::string& kernel) {
  std::vector<std::size_t> searched = find_by_target(container, mcpu);
  if (kernel.empty()) return searched;
  std::vector<std::size_t> chosen;
  for (const std::size_t index : searched) {
    if (has_kernel(container, index, kernel, true)) chosen.push_back(index);
  }
  if (chosen.empty()) refuse_kernel(container, searched, mcpu, kernel);
  return chosen;
}

std::size_t select_object(const Container& container, const std::string& mcpu, const std::string& kernel) {
  const auto target_of = [&](std::size_t index) -> const std::string& { return container.member(index).target_id; };
  std::vector<std::size_t> chosen = find_objects(container, mcpu, kernel);
  const std::size_t first = chosen.front();
  // An object that may or may not be meant does not make a clear choice unclear.
  std::erase_if(chosen, [&](std::size_t index) {
    return target_of(index).empty() || (!kernel.empty() && !has_kernel(container, index, kernel, false));
  });
  if (chosen.size() <= 1) return chosen.empty() ? first : chosen.front();

  std::vector<std::string> names;
  names.reserve(chosen.size());
  for (const std::size_t index : chosen) names.push_back(container.name_of(container.member(index)));
  const bool one_target =
      std::ranges::all_of(chosen, [&](std::size_t index) { return target_of(index) == target_of(chosen[0]); });
  const char* advice = !one_target      ? "choose a target with --mcpu"
                       : kernel.empty() ? "choose with --kernel"
                                        : "give the kernel's whole name, or extract one";
  throw_error("{} has {} code objects that fit; {}:{}", container.name(), chosen.size(), advice,
              list_candidates(names));
}

}  // namespace wavesmith::core
