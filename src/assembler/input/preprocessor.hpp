// Lines that are meant for the C preprocessor. To an assembler they are comments, so it would take both branches of an
// `#ifdef`. Remarks start with `#` too, and some with the same words: `# if all is well`, `# define the tile`.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "wavesmith/diagnostic.hpp"

namespace wavesmith::core {

struct Assembler;

/// In the native dialect, ends assembly if the comment at `hash`, which starts its line, is such a line.
/// YAML has comments of its own, so there only an `#include` or a whole conditional counts.
void refuse_preprocessor_line(Assembler& as, const char* hash, bool in_yaml = false);

/// For a padded text that clang would preprocess: an error at the first thing that this would change, be it a
/// directive, a joined line, or a macro that is predefined or among `macros`.
std::optional<Diagnostic> find_work_for_preprocessor(const std::string& name, std::string_view text,
                                                     std::span<const std::string> macros);

}  // namespace wavesmith::core
