// One parser for the native commands and for those that stand in for LLVM's tools. Names are never abbreviated.
#include "cli/frame/options.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>

#include "base/format.hpp"
#include "base/io/files.hpp"
#include "base/spelling.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

constexpr Option help_option{"--help", "", "Show this help"};
constexpr Option version_option{"--version", "", "Show the version"};
constexpr Option shared_target_options[] = {
    {"--mcpu", "TARGET", "Processor or target ID, such as gfx1100 or gfx90a:xnack- (default: what the file says)"},
    {"--wave", "32|64", "Wave size"},
    {"--triple", "TRIPLE", "Such as amdgcn-amd-amdhsa, amdgcn-amd-amdpal or amdgpu9.42-amd-amdhsa"},
    {"--mattr", "LIST", "Attributes as in LLVM, such as +cumode,-xnack"},
    {"--code-object-version", "4|5|6", "Version of the code object ABI"},
    llvm_version_option,
};

std::string_view without_dashes(std::string_view name) { return name.substr(name.starts_with("--") ? 2 : 1); }
bool needs_value(const Option& option) { return !option.value.empty() && option.value.front() != '['; }
bool groups_letters(Dialect dialect) { return dialect == Dialect::native || dialect == Dialect::llvm; }
bool is_joined(std::string_view name) { return name.ends_with('=') || name.ends_with(',') || name.ends_with('*'); }

// Splits a response file at white space, with quotes and backslashes as in a shell.
std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote ^= letter;
    } else {
      words.back() += letter == '\\' && at + 1 < text.size() ? text[++at] : letter;
    }
  }
  return words;
}

void expand(std::span<const std::string> words, std::vector<std::string>& expanded, std::vector<std::string>& files) {
  constexpr std::size_t most_files = 256;
  constexpr std::size_t longest_stream = 1 << 24;
  for (const std::string& word : words) {
    // As with other toolchains, what names no response file may be a file's own name.
    if (!word.starts_with('@') || access(word.c_str() + 1, F_OK) != 0) {
      expanded.push_back(word);
      continue;
    }
    const std::string path = word.substr(1);
    files.push_back(path);
    if (files.size() > most_files) throw UsageError(format("too many response files; does '{}' include itself?", path));
    expand(split_words(core::InputFile::binary(path, longest_stream).text()), expanded, files);
  }
}

}  // namespace

constinit const std::span<const Option> target_option_list = shared_target_options;

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(separator));
    if (!part.empty()) parts.push_back(part);
    text.remove_prefix(std::min(text.size(), part.size() + 1));
  }
  return parts;
}

std::vector<const Option*> options_of(const Command& command) {
  std::vector<const Option*> options;
  for (const Option& option : command.options) options.push_back(&option);
  if (command.takes_target) {
    for (const Option& option : target_option_list) options.push_back(&option);
  }
  options.push_back(&help_option);
  options.push_back(&version_option);
  return options;
}

std::vector<std::string_view> spellings(const Option& option) { return split(option.names, ' '); }

std::vector<std::string_view> choices(const Option& option) {
  if (option.value.find('|') == option.value.npos) return {};
  return split(needs_value(option) ? option.value : option.value.substr(1, option.value.size() - 2), '|');
}

Arguments::Arguments(const Command& command, std::span<const std::string> words, bool has_fallback)
    : dialect_(command.dialect), has_fallback_(has_fallback), options_(options_of(command)) {
  std::vector<std::string> expanded;
  expand(words, expanded, response_files_);
  bool options_ended = false;
  for (std::size_t at = 0; at < expanded.size(); ++at) {
    if (expanded[at].empty() && dialect_ == Dialect::clang) continue;
    if (options_ended || expanded[at].size() < 2 || expanded[at][0] != '-') {
      operands_.push_back(expanded[at]);
      operand_places_.push_back(given_.size());
    } else if (expanded[at] == "--") {
      options_ended = true;
    } else {
      take_option(expanded, at);
    }
  }
  if (!has("--help") && !has("--version")) count_operands(command.operands);
}

std::vector<Arguments::Word> Arguments::in_order() const {
  std::vector<Word> line;
  for (std::size_t option = 0, operand = 0; option < given_.size() || operand < operands_.size();) {
    if (operand < operands_.size() && operand_places_[operand] == option) {
      line.push_back({{}, operands_[operand++]});
    } else {
      const Given& given = given_[option++];
      line.push_back({given.option->names.substr(0, given.option->names.find(' ')), given.value});
    }
  }
  return line;
}

core::FileLedger Arguments::files(std::span<const std::string> more) const {
  core::FileLedger ledger = other_files(more);
  ledger.add_inputs(operands_);
  return ledger;
}

core::FileLedger Arguments::other_files(std::span<const std::string> more) const {
  core::FileLedger ledger;
  ledger.add_inputs(response_files_);
  ledger.add_inputs(more);
  return ledger;
}

const Option* Arguments::find(std::string_view name) const {
  const bool any_dashes = dialect_ == Dialect::llvm || dialect_ == Dialect::lld;
  for (const Option* option : options_) {
    if (option->names.find(without_dashes(name)) == std::string_view::npos) continue;
    for (const std::string_view spelling : spellings(*option)) {
      if (any_dashes ? without_dashes(spelling) == without_dashes(name) : spelling == name) return option;
    }
  }
  return name == "-h" && groups_letters(dialect_) ? &help_option : nullptr;
}

const Option* Arguments::declared(std::string_view name) const {
  const Option* option = find(name);
  if (option == nullptr) throw std::logic_error(format("the option {} is not declared", name));
  return option;
}

void Arguments::refuse(std::string_view name) const {
  std::vector<std::string_view> names;
  for (const Option* option : options_) {
    for (const std::string_view spelling : spellings(*option)) names.push_back(spelling);
  }
  throw UsageError(format("unsupported option '{}'{}", name, core::suggestion(name, names)));
}

void Arguments::add(const Option& option, std::string_view name, std::string_view value) {
  const auto allowed = choices(option);
  if (!allowed.empty() && std::find(allowed.begin(), allowed.end(), value) == allowed.end()) {
    throw UsageError(format("{} takes {}, not '{}'", name, option.value, value));
  }
  given_.push_back({&option, std::string(value)});
}

void Arguments::add_flag(const Option& option, std::string_view name, std::string_view value) {
  if (dialect_ == Dialect::llvm && (value == "true" || value == "1")) {
    given_.push_back({&option, ""});
  } else if (dialect_ == Dialect::llvm && (value == "false" || value == "0")) {
    std::erase_if(given_, [&](const Given& given) { return given.option == &option; });
  } else {
    throw UsageError(format("{} takes no value", name));
  }
}

bool Arguments::take_joined(std::string_view word) {
  const Option* best = nullptr;
  std::string_view longest;
  for (const Option* option : options_) {
    for (std::string_view prefix : spellings(*option)) {
      if (!is_joined(prefix) && (prefix.size() != 2 || !needs_value(*option))) continue;
      if (prefix.ends_with('*')) prefix.remove_suffix(1);
      if (word.starts_with(prefix) && prefix.size() > longest.size()) {
        best = option;
        longest = prefix;
      }
    }
  }
  // -output-asm-variant=1 is an option that we lack, not the name of an output file.
  if (best == nullptr || (dialect_ == Dialect::llvm && longest == "-o" && word.find('=') != word.npos)) return false;
  add(*best, longest, word.substr(longest.size()));
  return true;
}

bool Arguments::take_group(std::string_view word) {
  std::vector<Given> flags;
  for (const char letter : word.substr(1)) {
    const Option* option = find(std::string{'-', letter});
    if (option == nullptr || !option->value.empty() || !groups_letters(dialect_)) return false;
    flags.push_back({option, ""});
  }
  given_.insert(given_.end(), flags.begin(), flags.end());
  return true;
}

void Arguments::take_option(std::span<const std::string> words, std::size_t& at) {
  const std::string_view word = words[at];
  const std::string_view name = word.substr(0, word.find('='));
  const Option* option = is_joined(name) ? nullptr : find(name);
  if (option == nullptr) {
    if (!take_joined(word) && !take_group(word)) refuse(name);
  } else if (name.size() < word.size()) {
    const std::string_view value = word.substr(name.size() + 1);
    option->value.empty() ? add_flag(*option, name, value) : add(*option, name, value);
  } else if (needs_value(*option)) {
    if (++at == words.size()) throw UsageError(format("{} needs a value: {}", name, option->value));
    add(*option, name, words[at]);
  } else {
    given_.push_back({option, ""});
  }
}

void Arguments::count_operands(std::string_view pattern) const {
  const bool optional = pattern.starts_with('[') && pattern.find(']') + 1 == pattern.size();
  const auto names = optional ? std::vector{pattern} : split(pattern, ' ');
  if (operands_.size() < names.size() && !names[operands_.size()].starts_with('[')) {
    const std::string_view missing = names[operands_.size()];
    throw UsageError(format("{} is missing", missing.substr(0, missing.find("..."))));
  }
  if (operands_.size() > names.size() && pattern.find("...") == pattern.npos) {
    throw UsageError(format("unexpected argument '{}'", operands_[names.size()]));
  }
}

std::size_t Arguments::position(std::string_view name) const {
  const Option* option = declared(name);
  std::size_t at = given_.size();
  while (at > 0 && given_[at - 1].option != option) --at;
  return at;
}

std::string Arguments::value(std::string_view name, std::string_view otherwise) const {
  const std::size_t at = position(name);
  return at == 0 ? std::string(otherwise) : given_[at - 1].value;
}

std::vector<std::string> Arguments::values(std::string_view name) const {
  const Option* option = declared(name);
  std::vector<std::string> all;
  for (const Given& given : given_) {
    if (given.option == option) all.push_back(given.value);
  }
  return all;
}

std::vector<std::string> Arguments::list(std::string_view name) const {
  std::vector<std::string> all;
  for (const std::string& text : values(name)) {
    for (const std::string_view part : split(text, ',')) all.emplace_back(part);
  }
  return all;
}

std::optional<std::uint64_t> Arguments::number(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const std::string text = value(name);
  const bool hex = text.starts_with("0x");
  const char* end = text.data() + text.size();
  std::uint64_t result = 0;
  const auto [stop, fault] = std::from_chars(text.data() + (hex ? 2 : 0), end, result, hex ? 16 : 10);
  if (fault != std::errc() || stop != end) throw UsageError(format("{} takes a number, not '{}'", name, text));
  return result;
}

std::optional<bool> Arguments::choice(std::string_view yes, std::string_view no) const {
  if (!has(yes) && !has(no)) return std::nullopt;
  return position(yes) > position(no);
}

void Arguments::allow_one_of(std::initializer_list<std::string_view> names) const {
  std::string_view first;
  for (const std::string_view name : names) {
    if (!has(name)) continue;
    if (!first.empty()) throw UsageError(format("{} and {} can't be used together", first, name));
    first = name;
  }
}

TargetOptions Arguments::target_options() const {
  TargetOptions options{.mcpu = value("--mcpu"),
                        .triple = value("--triple"),
                        .wave_size = unsigned(number("--wave").value_or(0)),
                        .code_object_version = unsigned(number("--code-object-version").value_or(0)),
                        .llvm_version = unsigned(number("--llvm-version").value_or(0))};
  for (const std::string& attribute : list("--mattr")) {
    options.attributes += (options.attributes.empty() ? "" : ",") + attribute;
  }
  try {
    if (!options.mcpu.empty()) static_cast<void>(Target(options));
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return options;
}

std::pair<std::string, std::string> split_at_equals(std::string_view text, std::string_view expected) {
  const std::size_t sign = text.find('=');
  if (sign == std::string_view::npos || sign == 0) throw UsageError(format("expected {}, not '{}'", expected, text));
  return {std::string(text.substr(0, sign)), std::string(text.substr(sign + 1))};
}

std::uint64_t integer_in(const std::string& text, std::string_view name) {
  const bool binary = text.starts_with("0b");
  const char* digits = text.c_str() + (binary ? 2 : 0);
  char* end = nullptr;
  errno = 0;
  const std::uint64_t value = std::strtoull(digits, &end, binary ? 2 : 0);
  if (end == digits || *end != '\0')
    throw UsageError(format("the value of '{}' must be an integer, not '{}'", name, text));
  if (errno != 0 || (text.find('-') != std::string::npos && std::int64_t(value) > 0))
    throw UsageError(format("the value of '{}' must be from -2^63 to 2^64 - 1, not {}", name, text));
  return value;
}

Limits limits_from(const Arguments& arguments, Limits limits) {
  for (const std::string& setting : arguments.values("--limit")) {
    const auto [name, value] = split_at_equals(setting, "NAME=VALUE");
    try {
      limits.set(name, integer_in(value, name));
    } catch (const Error& error) {
      throw UsageError(error.what());
    }
  }
  return limits;
}

}  // namespace wavesmith::cli
