#include "report/changes.hpp"

#include <algorithm>
#include <cctype>

#include "base/demangle.hpp"
#include "base/format.hpp"
#include "base/printable.hpp"

namespace wavesmith::core {
namespace {

std::string verdict(std::span<const KernelChange> changes) {
  const auto count = std::ranges::count_if(changes, &KernelChange::is_regression);
  if (changes.empty()) return "No kernel has changed.\n";
  return format("{} regression{} among {} change{}.\n", count, count == 1 ? "" : "s", changes.size(),
                changes.size() == 1 ? "" : "s");
}

// Markdown takes an entity for nothing but its character. After `@` or `#` a site would still see a mention or an
// issue, but not within code.
std::string code_cell(const std::string& text) {
  std::string cell = "<code>";
  for (const unsigned char byte : printable(text))
    cell += byte < 0x80 && std::ispunct(byte) != 0 ? format("&#{};", int(byte)) : std::string(1, char(byte));
  return cell + "</code>";
}

}  // namespace

std::string changes_text(std::span<const KernelChange> changes) {
  constexpr auto row = "{:1} {:18} {:>8} {:>8}  {:16} {}\n";
  std::string text = changes.empty() ? "" : format(row, "", "FIGURE", "BEFORE", "AFTER", "TARGET", "KERNEL");
  for (const KernelChange& each : changes) {
    text += format(row, each.is_regression ? "!" : "", each.figure, each.before, each.after, each.target,
                   printable(demangle(each.kernel)));
  }
  return text + verdict(changes);
}

}  // namespace wavesmith::core

std::string wavesmith::changes_markdown(std::span<const KernelChange> changes) {
  std::string text = core::verdict(changes);
  if (!changes.empty()) text += "\n| Kernel | Target | Figure | Before | After | |\n|---|---|---|--:|--:|---|\n";
  for (const KernelChange& each : changes) {
    text += core::format("| {} | {} | {} | {} | {} | {} |\n", core::code_cell(core::demangle(each.kernel)),
                         core::code_cell(each.target), each.figure, each.before, each.after,
                         each.is_regression ? "**regression**" : "");
  }
  return text;
}
