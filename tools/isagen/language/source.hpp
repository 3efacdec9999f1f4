// The lexical layer of the description: statements of words, with indented lines below them.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace isagen {

using Words = std::vector<std::string>;

struct Line {
  std::string place;  // file:line
  Words words;
};

struct Statement : Line {
  std::vector<Line> body;
};

struct Error : std::runtime_error {
  Error(const Line& line, const std::string& message) : std::runtime_error(line.place + ": error: " + message) {}
};

/// Every statement of the `.isa` files in and below a folder, with their paths in alphabetical order.
std::vector<Statement> read_statements(const std::filesystem::path& folder);

/// The statements that start with `keyword`. Each must have `least` words or more.
std::vector<const Statement*> statements_named(const std::vector<Statement>& all, std::string_view keyword,
                                               std::size_t least);

Words split(std::string_view text, char separator);

/// What stands before and after the first `separator`. The second part is empty if there is none.
std::pair<std::string, std::string> cut(std::string_view text, std::string_view separator);

long long number(const Line& line, const std::string& word);

/// Truth values as the initialiser of an array of 64-bit words.
std::string bit_words(const std::vector<bool>& bits);

void write_enum(std::ostream& out, const std::string& type, const std::string& count, const Words& names);
std::string generated_header(const std::string& declarations);

/// Leaves an unchanged file alone, so that what includes it is not built again.
void write_if_changed(const std::filesystem::path& path, const std::string& text);

}  // namespace isagen
