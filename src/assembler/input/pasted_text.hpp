// Text that was never meant for an assembler: stray characters, and listings. Each is looked for only once something
// has gone wrong, or where it would otherwise change the result in silence.
#pragma once

#include <string>
#include <string_view>

#include "base/characters.hpp"
#include "wavesmith/diagnostic.hpp"

namespace wavesmith::core {

struct Assembler;

/// The first character from here to the statement's end, outside comments and strings, that is not ASCII, or nothing.
std::string_view find_stray_character(const char* at);

/// Fails at that character, if there is one.
[[gnu::cold]] void refuse_strays(Assembler& as, const char* at);

/// For text that may hold any language's letters, such as a macro's argument: moves past one character, or fails if
/// that passes for ASCII or is not UTF-8. What an argument brought in was judged at its call, where it may have had
/// quotes.
[[gnu::cold]] const char* skip_character(Assembler& as, const char* at);

/// Judges a statement's rest in the same way, outside comments and strings.
void refuse_lookalikes(Assembler& as, const char* at);

/// For a line that is only searched for certain directives: its first word, as it would be without stray characters.
std::string word_behind_strays(const char* at);

/// Names a character in `marked` that passes for ASCII, as an addition to a message. Empty if there is none.
std::string lookalike_remark(std::string_view marked);

/// Rewrites an error whose line is llvm-objdump's. Returns true if that line shows the whole text to be a listing.
bool explain_listing(Diagnostic& error);

}  // namespace wavesmith::core
