#include "language/source.hpp"

#include <fstream>
#include <set>
#include <sstream>

namespace isagen {
namespace {

void read_file(const std::filesystem::path& path, std::vector<Statement>& statements) {
  std::ifstream file(path);
  const std::size_t first = statements.size();
  std::string text;
  Line line;
  bool indented = false;
  for (int line_number = 1; std::getline(file, text); ++line_number) {
    if (line.words.empty()) {
      line.place = path.string() + ":" + std::to_string(line_number);
      indented = text.starts_with(' ');
    }
    std::istringstream words(text.substr(0, text.find('#')));
    for (std::string word; words >> word;) line.words.push_back(word);
    if (line.words.empty()) continue;
    if (line.words.back() == "\\") {
      line.words.pop_back();
      continue;
    }
    if (!indented) {
      statements.push_back({line, {}});
    } else if (statements.size() > first) {
      statements.back().body.push_back(line);
    } else {
      throw Error(line, "an indented line needs a statement above it");
    }
    line.words.clear();
  }
}

}  // namespace

std::vector<Statement> read_statements(const std::filesystem::path& folder) {
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".isa") paths.insert(entry.path());
  }
  std::vector<Statement> statements;
  for (const auto& path : paths) read_file(path, statements);
  return statements;
}

std::vector<const Statement*> statements_named(const std::vector<Statement>& all, std::string_view keyword,
                                               std::size_t least) {
  std::vector<const Statement*> found;
  for (const Statement& statement : all) {
    if (statement.words[0] != keyword) continue;
    if (statement.words.size() < least) throw Error(statement, "this '" + statement.words[0] + "' is incomplete");
    found.push_back(&statement);
  }
  return found;
}

Words split(std::string_view text, char separator) {
  Words parts;
  std::istringstream stream{std::string(text)};
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::pair<std::string, std::string> cut(std::string_view text, std::string_view separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {std::string(text), ""};
  return {std::string(text.substr(0, at)), std::string(text.substr(at + separator.size()))};
}

long long number(const Line& line, const std::string& word) {
  char* end = nullptr;
  const long long value = std::strtoll(word.c_str(), &end, word.find("0x") == std::string::npos ? 10 : 16);
  if (word.empty() || *end != '\0') throw Error(line, "'" + word + "' is not a number");
  return value;
}

std::string bit_words(const std::vector<bool>& bits) {
  std::vector<std::uint64_t> words((bits.size() + 63) / 64);
  for (std::size_t i = 0; i < bits.size(); ++i) words[i / 64] |= std::uint64_t{bits[i]} << i % 64;
  std::string text = "{";
  for (const std::uint64_t word : words) text += std::to_string(word) + "U,";
  return text + "}";
}

void write_enum(std::ostream& out, const std::string& type, const std::string& count, const Words& names) {
  out << "enum class " << type << " : std::uint" << (names.size() <= 0x100 ? 8 : 16) << "_t {\n";
  for (const std::string& name : names) out << "  " << name << ",\n";
  out << "};\ninline constexpr unsigned " << count << " = " << names.size() << ";\n\n";
}

std::string generated_header(const std::string& declarations) {
  return "// Generated from isa/.\n#pragma once\n\n#include <cstdint>\n\nnamespace wavesmith::core {\n\n" +
         declarations + "}\n";
}

void write_if_changed(const std::filesystem::path& path, const std::string& text) {
  std::ostringstream old;
  old << std::ifstream(path).rdbuf();
  if (old.str() == text) return;
  std::filesystem::create_directories(path.parent_path());
  if (!(std::ofstream(path) << text << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

}  // namespace isagen
