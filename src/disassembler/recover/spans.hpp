// Spans to text, in any style.
#pragma once

#include <span>

#include "disassembler/recover/recover.hpp"

namespace wavesmith::core {

/// The spans follow one another. Marks at the end of the last are left to the next, except those that end a symbol,
/// and all at the end of the section. With no spans, it prints the marks of an empty section.
void print_spans(TextBuffer& out, TextCache& cache, const RecoveredObject& object, const RecoveredSection& section,
                 std::span<const Span> spans);

/// Gives the printing of some spans to the pipeline.
void add_span_jobs(const std::shared_ptr<const RecoveredObject>& object, const RecoveredSection& section,
                   std::span<const Span> spans, Pipeline& pipeline);

/// The directives for a symbol's binding, visibility and type.
std::string symbol_attributes(const RecoveredSymbol& symbol, bool with_visibility = true);

/// The line that tells the assembler the wave size of the code after it.
std::string wave_size_line(bool wave32);

/// Bytes as data directives.
void print_bytes(TextBuffer& out, Bytes bytes);

/// A label's name. Needs 48 bytes of room.
char* put_label(char* out, const RecoveredSection& section, const Mark& mark);

/// The line that states a pin, `lead` bytes in front of its place.
std::string pin_text(const RecoveredObject& object, const Pin& pin, std::uint64_t lead);

/// The expression for a reference, where `.` is `lead` bytes in front of the field. Empty if there is none.
std::string reference_text(const RecoveredObject& object, const RecoveredSection& section, const Reference& reference,
                           unsigned lead);

}  // namespace wavesmith::core
