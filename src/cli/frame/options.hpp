// Commands and their options as plain data, from which both parsing and help come.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/file_ledger.hpp"
#include "wavesmith/limits.hpp"
#include "wavesmith/target.hpp"

namespace wavesmith::cli {

/// A value follows as `--name=V` or `--name V`, and after one letter also as `-IV`.
struct Option {
  /// Its spellings with spaces between them: "-o --output". One that ends in `=`, `,` or `*` takes its value only
  /// joined to it: "-mcpu=", "-Wa,", "-O*" (the star is no part of the name, and that value may be empty).
  std::string_view names;
  /// Empty for a flag. Otherwise the value's name ("FILE") or the only choices ("32|64"); in brackets if it is optional
  /// ("[STYLE]"), and then it is given only as `--name=V`.
  std::string_view value;
  std::string_view help;
};

enum class Dialect : std::uint8_t {
  native,  ///< Names as declared. Flags of one letter can be grouped: `-dr`.
  llvm,    ///< Besides, one dash or two mean the same, and a flag takes `=true` and `=false`.
  clang,   ///< Names as declared, and no grouping. Empty arguments are skipped.
  lld,     ///< One dash or two mean the same, and there is no grouping.
};

class Arguments;

struct Command {
  std::string_view name;
  std::string_view summary;
  /// As help shows them, and they are counted by it: "FILE", "A B", "[FILE]", "FILE...", "[FILE...]".
  std::string_view operands;
  std::span<const Option> options;
  int (*run)(const Arguments&);  ///< Returns the exit status. It may throw Error (1) or UsageError (2).
  bool takes_target = false;     ///< Adds `target_option_list`; see Arguments::target_options.
  Dialect dialect = Dialect::native;
  std::string_view description;                        ///< More for its help, such as examples.
  std::string (*version)(const Arguments&) = nullptr;  ///< What --version prints, if not the program's own line.
};

/// The command line itself is wrong.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// --mcpu, --wave, --triple, --mattr, --code-object-version and --llvm-version.
extern const std::span<const Option> target_option_list;

/// Empty parts are left out.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Every option that a command takes, the shared ones too.
std::vector<const Option*> options_of(const Command& command);
std::vector<std::string_view> spellings(const Option& option);
/// The only values that it takes, if there are such.
std::vector<std::string_view> choices(const Option& option);

/// A parsed command line. Options are asked for by any of their declared spellings.
class Arguments {
 public:
  /// An option under its first spelling, or with no name an operand.
  struct Word {
    std::string_view name;
    std::string_view value;
  };

  /// Expands `@file`. Throws a UsageError.
  Arguments(const Command& command, std::span<const std::string> words, bool has_fallback = false);

  /// Whether the launcher has a real tool to hand the job on to; see llvm/launcher.hpp.
  [[nodiscard]] bool has_fallback() const { return has_fallback_; }
  /// The whole line, for options that apply to the operands after them.
  [[nodiscard]] std::vector<Word> in_order() const;

  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }
  /// A ledger that starts with the operands, the response files and `more` as its inputs.
  [[nodiscard]] core::FileLedger files(std::span<const std::string> more = {}) const;
  /// The same without the operands.
  [[nodiscard]] core::FileLedger other_files(std::span<const std::string> more) const;
  [[nodiscard]] bool has(std::string_view name) const { return position(name) != 0; }
  /// The last value given, or `otherwise`.
  [[nodiscard]] std::string value(std::string_view name, std::string_view otherwise = {}) const;
  [[nodiscard]] std::vector<std::string> values(std::string_view name) const;
  /// All values, split at commas.
  [[nodiscard]] std::vector<std::string> list(std::string_view name) const;
  [[nodiscard]] std::optional<std::uint64_t> number(std::string_view name) const;
  /// For pairs such as -mxnack and -mno-xnack, of which the last wins.
  [[nodiscard]] std::optional<bool> choice(std::string_view yes, std::string_view no) const;
  /// Throws a UsageError if more than one of these was given.
  void allow_one_of(std::initializer_list<std::string_view> names) const;

  /// The shared target options, checked as far as they can be without a file.
  [[nodiscard]] TargetOptions target_options() const;

 private:
  struct Given {
    const Option* option;
    std::string value;
  };

  [[nodiscard]] const Option* find(std::string_view name) const;
  [[nodiscard]] const Option* declared(std::string_view name) const;
  [[nodiscard]] std::size_t position(std::string_view name) const;  // of its last use, from 1
  [[noreturn]] void refuse(std::string_view name) const;
  void add(const Option& option, std::string_view name, std::string_view value);
  void add_flag(const Option& option, std::string_view name, std::string_view value);
  bool take_joined(std::string_view word);
  bool take_group(std::string_view word);
  void take_option(std::span<const std::string> words, std::size_t& at);
  void count_operands(std::string_view pattern) const;

  Dialect dialect_;
  bool has_fallback_;
  std::vector<const Option*> options_;
  std::vector<Given> given_;
  std::vector<std::string> operands_;
  std::vector<std::size_t> operand_places_;  // how many options stand before each
  std::vector<std::string> response_files_;
};

inline constexpr Option limit_option{"--limit", "NAME=VALUE",
                                     "Change a limit, such as macro_depth or decompressed_size"};

inline constexpr Option llvm_version_option{
    "--llvm-version", "22|24", "Whose bytes and defaults to follow (default: 22, unless the target is 24's)"};

/// Applies each `limit_option`.
Limits limits_from(const Arguments& arguments, Limits limits = {});

/// These throw a UsageError that says what was `expected`, or which `name` needs an integer.
std::pair<std::string, std::string> split_at_equals(std::string_view text, std::string_view expected);
std::uint64_t integer_in(const std::string& text, std::string_view name);

}  // namespace wavesmith::cli
