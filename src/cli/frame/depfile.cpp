#include "cli/frame/depfile.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/format.hpp"

namespace wavesmith::cli {
namespace {

namespace fs = std::filesystem;

enum class Role : std::uint8_t { target, prerequisite };

// A first word that keeps Make from reading `target: a=b` as an assignment. It expands to nothing, and Ninja skips it.
constexpr std::string_view nothing = "$^ ";

bool is_among(char byte, std::string_view bytes) { return bytes.find(byte) != std::string_view::npos; }

// Make takes a name with wildcards as it stands if it matches no other file, and Ninja can't read them escaped.
bool matches_another_file(const fs::path& path) {
  fs::path folder = ".";
  for (const fs::path& part : path) {
    if (part.native().find_first_of("*?[\\") != std::string::npos) {
      std::error_code failure;
      for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
        const fs::path name = entry.path().filename();
        if (name != part && fnmatch(part.c_str(), name.c_str(), 0) == 0) return true;
      }
      if (failure) return true;
    }
    folder /= part;
  }
  return false;
}

std::string without_wildcards(const std::string& path) {
  if (path.find_first_of("*?[") == std::string::npos || !matches_another_file(path)) return path;
  std::string text;
  for (const char byte : path) text.append(is_among(byte, "*?[\\") ? 1 : 0, '\\') += byte;
  return text;
}

void check_expressible(std::string_view path) {
  const char* cause = path.find_first_of("\n\t") != std::string_view::npos ? "holds a line end or a tab"
                      : path.ends_with('\\') || path.ends_with('\r') || path.ends_with('\v') || path.ends_with('\f')
                          ? "ends in a backslash or a control character"
                      : path.ends_with(')') && path.find('(') != std::string_view::npos
                          ? "Make would take for a member of an archive"
                          : nullptr;
  if (cause != nullptr) core::throw_error("a depfile cannot name '{}', which {}", path, cause);
}

std::string spell(std::string path, Role role) {
  check_expressible(path);
  if (fs::path(path).lexically_normal().native().starts_with('~')) path = fs::absolute(path);
  if (path.find('=') < 2 && is_among(path[0], "=+?!:")) path.insert(0, "./");
  std::string text;
  std::size_t backslashes = 0;
  for (const char byte : without_wildcards(path)) {
    // Backslashes stand for themselves, except before a character that one can escape. Make unescapes `;` twice.
    if (is_among(byte, role == Role::target ? " #:%" : " #:|")) text.append(backslashes + 1, '\\');
    if (byte == ';') text.append(3 * backslashes + 3, '\\');
    if (byte == '$') text += '$';
    text += byte == '=' && (role == Role::target || backslashes != 0) ? "$(strip =)" : std::string(1, byte);
    backslashes = byte == '\\' ? backslashes + 1 : 0;
  }
  return text;
}

bool starts_assignment(std::string_view word) {
  constexpr std::array<std::string_view, 6> keywords = {"define",   "undefine", "export",
                                                        "unexport", "override", "private"};
  return word.find('=') != std::string_view::npos || std::ranges::find(keywords, word) != keywords.end();
}

}  // namespace

std::string make_target(const std::string& path) {
  return spell(path, Role::target) + (path.ends_with('&') ? " " : "");  // `&:` groups targets
}

std::string depfile_text(const Depfile& depfile, std::span<const std::string> files) {
  std::string rule = depfile.target + ':';
  std::string empty_rules;
  std::set<std::string_view> named;
  for (const std::string& file : files) {
    if (!named.insert(file).second) continue;
    rule += core::format(" {}{}", named.size() == 1 && starts_assignment(file) ? nothing : "",
                         spell(file, Role::prerequisite));
    if (depfile.phony && named.size() > 1) empty_rules += make_target(file) + ":\n";
  }
  if (rule.ends_with(' ')) rule += " |";  // Make trims a line, even of an escaped blank
  return core::format("{}\n{}", rule, empty_rules);
}

}  // namespace wavesmith::cli
