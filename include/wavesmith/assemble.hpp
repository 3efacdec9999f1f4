// Assembling and linking.
//
//   const wavesmith::Assembly kernel = wavesmith::assemble(text, {.target = {.mcpu = "gfx942"}});
//   for (const auto& diagnostic : kernel.diagnostics) std::cerr << wavesmith::render(diagnostic);
//   if (kernel.ok) load(kernel.bytes);
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "wavesmith/diagnostic.hpp"
#include "wavesmith/limits.hpp"
#include "wavesmith/target.hpp"

#pragma GCC visibility push(default)
namespace wavesmith {

enum class Output : std::uint8_t {
  code_object,  ///< Linked, for a runtime to load.
  object,       ///< Relocatable.
  raw,          ///< The bytes of `.text` alone.
  text,         ///< The source with its macros expanded, in LLVM's spelling.
};

/// DWARF for the assembly source itself.
struct DebugInfoOptions {
  bool generate = false;
  unsigned dwarf_version = 4;
  bool dwarf64 = false;
  std::string directory;                                        ///< Where the source was assembled.
  std::string main_file_name;                                   ///< In place of the source's name.
  std::vector<std::pair<std::string, std::string>> prefix_map;  ///< Replaces the start of paths.
};

struct LinkerOptions {
  std::string build_id = "none";  ///< Or fast, md5, sha1, uuid or 0xHEX.
  bool no_undefined = false;      ///< Refuse even declared symbols that no input defines.
  bool strip_debug = false;
  bool strip_all = false;  ///< Refused if there are kernels: the loader finds them in the symbol table.
};

enum class Warnings : std::uint8_t { report, ignore, as_errors };

struct AssembleOptions {
  TargetOptions target;  ///< By default, what the source says.
  Output output = Output::code_object;
  std::vector<std::pair<std::string, std::int64_t>> symbols;  ///< Defined before the first line.
  /// Where included files are sought. Text in memory reaches nothing outside them: not the current folder, nor anything
  /// by way of an absolute path, `..` or a link. A source that is read from a path may name any file.
  std::vector<std::string> include_directories;

  /// Asked first for each file that `.include` or `.incbin` names, perhaps more than once.
  std::function<std::optional<std::string>(std::string_view name)> read_include;
  bool file_access = true;  ///< If false, any source reaches only what `read_include` gives it.

  /// If set, takes the output in pieces, and Assembly::bytes stays empty. Only text can come before an error.
  std::function<void(std::span<const std::uint8_t> bytes)> write;

  unsigned threads = 1;  ///< For several inputs; 0 is one for each core. The output does not depend on it.
  Warnings warnings = Warnings::report;
  DebugInfoOptions debug_info;
  LinkerOptions linker;
  bool old_altmacro = false;  ///< Under `.altmacro` a parameter still needs its backslash, as in LLVM 14.
  Limits limits;
  bool check = false;  ///< Add the findings of `wavesmith::check` on each source to the diagnostics. Not for text.
  bool insert_waits = false;  ///< Put the waits and wait states that each source lacks into its code.
};

struct Assembly {
  bool ok = false;  ///< No diagnostic is an error.
  std::vector<std::uint8_t> bytes;
  std::vector<Diagnostic> diagnostics;
  std::vector<std::string> files;  ///< Every file that was read, for a build system.
  std::string printed;             ///< The lines of `.print`.
};

/// A source, or a relocatable object to link.
struct AssemblyInput {
  std::string name;
  std::optional<std::string_view> contents;  ///< If there are none, `name` is a path, or `-` for standard input.
  bool from_file = false;  ///< The contents were read from `name`, and may include any file, as that could.
};

/// Faults in a source come back as diagnostics. Bad options and unreadable inputs throw an Error.
Assembly assemble(std::string_view source, const AssembleOptions& options = {});

/// Only a code object can be made from several inputs.
Assembly assemble(std::span<const AssemblyInput> inputs, const AssembleOptions& options = {});

/// The same by the name that its job has: a code object from relocatable objects, and sources too.
Assembly link(std::span<const AssemblyInput> inputs, const AssembleOptions& options = {});

}  // namespace wavesmith
#pragma GCC visibility pop
