#include "cli/info_lists.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "cli/frame/options.hpp"
#include "cli/json.hpp"
#include "wavesmith/database.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

std::vector<std::string_view> mnemonics_with(const Target& target, std::string_view words) {
  std::string lower(words);
  for (char& byte : lower) byte = char(std::tolower(static_cast<unsigned char>(byte)));
  const std::vector<std::string_view> parts = split(lower, ' ');
  const auto matches = [&](std::string_view name) {
    return std::ranges::all_of(parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
  };
  std::vector<std::string_view> names = mnemonics(target);
  std::erase_if(names, [&](std::string_view name) { return !matches(name); });
  return names;
}

std::string signature(const Form& form) {
  std::string text;
  for (const FormOperand& operand : form.operands)
    text += format("{}{}:{}", text.empty() ? "" : ", ", operand.name, operand.type);
  return text;
}

std::string first_signature(const Target& target, std::string_view mnemonic) {
  return signature(forms(target, mnemonic)[0]);
}

struct Difference {
  std::string_view kind, mnemonic;
  std::string before, after;
};

// The name that a target prints for one that it takes.
std::string_view printed_name(const Target& target, const std::set<std::string_view>& printed, std::string_view name) {
  if (printed.contains(name)) return name;
  for (const std::string_view other : other_names(target, name)) {
    if (printed.contains(other)) return other;
  }
  return {};
}

std::vector<Difference> differences(const Target& from, const Target& to, std::string_view words) {
  const std::vector<std::string_view> theirs = mnemonics(to);
  const std::set<std::string_view> printed(theirs.begin(), theirs.end());
  std::set<std::string_view> matched;
  std::vector<Difference> list;
  const std::vector<std::string_view> chosen = mnemonics_with(from, words);
  for (const std::string_view name : mnemonics(from)) {
    std::string_view twin = printed_name(to, printed, name);
    for (const std::string_view other : other_names(from, name))
      twin = twin.empty() && printed.contains(other) ? other : twin;
    matched.insert(twin);
    if (!std::ranges::binary_search(chosen, name)) continue;
    const std::string before = first_signature(from, name), after = twin.empty() ? "" : first_signature(to, twin);
    if (twin.empty()) list.push_back({"gone", name, before});
    if (!twin.empty() && twin != name) list.push_back({"renamed", name, std::string(name), std::string(twin)});
    if (!twin.empty() && before != after) list.push_back({"changed", name, before, after});
  }
  for (const std::string_view name : mnemonics_with(to, words)) {
    if (!matched.contains(name)) list.push_back({"new", name, "", first_signature(to, name)});
  }
  return list;
}

}  // namespace

bool show_matches(std::string_view words, std::span<const Target> targets, bool as_json) {
  std::map<std::string_view, std::vector<const Target*>> found;
  for (const Target& target : targets) {
    for (const std::string_view name : mnemonics_with(target, words)) found[name].push_back(&target);
  }
  if (found.empty()) return false;
  if (as_json) {
    print_json([&](Json& json) {
      json.objects("matches", found, [&](const auto& entry) {
        json.member("mnemonic", entry.first);
        json.values("processors", entry.second, &Target::processor);
      });
    });
    return true;
  }
  for (const auto& [name, owners] : found) {
    std::vector<std::string_view> generations;
    for (const Target* owner : owners) generations.push_back(owner->generation());
    generations.erase(std::ranges::unique(generations).begin(), generations.end());
    const std::string detail =
        targets.size() == 1 ? first_signature(targets[0], name) : format("{}", fmt::join(generations, " "));
    print(detail.empty() ? format("{}\n", name) : format("{:36} {}\n", name, detail));
  }
  return true;
}

void show_comparison(const Target& from, const Target& to, std::string_view words, bool as_json) {
  const std::vector<Difference> list = differences(from, to, words);
  if (as_json) {
    return print_json([&](Json& json) {
      json.objects("differences", list, [&](const Difference& each) {
        json.member("kind", each.kind);
        json.member("mnemonic", each.mnemonic);
        json.member("before", each.before);
        json.member("after", each.after);
      });
    });
  }
  std::vector<std::string> counts;
  for (const std::string_view kind : {"gone", "renamed", "changed", "new"}) {
    for (const Difference& each : list) {
      if (each.kind != kind) continue;
      const std::string detail = kind == "renamed"   ? each.after
                                 : kind == "changed" ? format("{} -> {}", each.before, each.after)
                                                     : each.before + each.after;
      print(format("{:8} {:{}}{}\n", kind, each.mnemonic,
                   detail.empty() ? 1 : std::max<std::size_t>(37, each.mnemonic.size() + 1), detail));
    }
    counts.push_back(format("{} {}", std::ranges::count(list, kind, &Difference::kind), kind));
  }
  print(format("from {} to {}: {}\n", from.processor(), to.processor(), fmt::join(counts, ", ")));
}

}  // namespace wavesmith::cli
