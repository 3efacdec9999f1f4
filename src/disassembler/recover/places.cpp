// Finding one's way among the spans and marks.
#include <algorithm>
#include <tuple>

#include "base/format.hpp"
#include "codec/decode.hpp"
#include "codec/facts.hpp"
#include "disassembler/recover/names.hpp"

namespace wavesmith::core {

std::vector<Relocation> relocations_in(const RecoveredObject& object, const ElfSection& table) {
  std::vector<Relocation> relocations = object.input->elf.relocations(table);
  for (Relocation& each : relocations) {
    if (each.symbol < object.symbol_indices.size()) each.symbol = object.symbol_indices[each.symbol];
  }
  return relocations;
}

void sort_marks(RecoveredSection& section) {
  std::ranges::stable_sort(section.marks, [](const Mark& a, const Mark& b) {
    return std::tie(a.offset, a.kind) < std::tie(b.offset, b.kind);
  });
}

const Span* span_at(const RecoveredSection& section, std::uint64_t offset) {
  const auto span = std::ranges::partition_point(section.spans, [&](const Span& each) { return each.end <= offset; });
  return span == section.spans.end() ? nullptr : &*span;
}

bool starts_function(const RecoveredObject& object, const Span& span) {
  const RecoveredSymbol* owner = span.owner == no_symbol ? nullptr : &object.symbols[span.owner];
  return owner != nullptr && owner->value == span.begin && (owner->type == STT_FUNC || owner->kernel != no_kernel);
}

std::vector<std::span<const Span>> split_functions(const RecoveredObject& object, const RecoveredSection& section) {
  std::vector<std::span<const Span>> functions;
  if (!section.is_code()) return functions;
  for (const Span& span : section.spans) {
    if (functions.empty() || starts_function(object, span)) functions.emplace_back(&span, 0);
    functions.back() = {functions.back().data(), &span + 1};
  }
  return functions;
}

// A no-op that waits longer than it must is there for a reason.
bool is_padding(std::uint32_t word, const Target& target) {
  Instruction instruction;
  if (word == 0) return true;
  return decode({reinterpret_cast<const std::uint8_t*>(&word), 4}, target, instruction) &&
         has_trait(instruction, Trait::padding) && (word & pattern_of(instruction.form).used[0]) == 0;
}

void Losses::report(const Warn& warn, std::string_view what) const {
  if (count > 0) warn(format("{}: {}{}", what, first, count > 1 ? format(", and {} more", count - 1) : ""));
}

const Mark* find_label(const RecoveredObject& object, const RecoveredSection& section, std::uint64_t offset) {
  const Mark* end = section.marks.data() + section.marks.size();
  for (const Mark* mark = first_from(section.marks, offset); mark != end && mark->offset == offset; ++mark) {
    if (mark->kind == Mark::Kind::label ||
        (mark->kind == Mark::Kind::symbol && is_local_label(object.symbols[mark->index])))
      return mark;
  }
  return nullptr;
}

std::string describe_place(const RecoveredObject& object, const RecoveredSection& section, std::uint64_t offset) {
  for (const Mark* mark = first_from(section.marks, offset + 1); mark != section.marks.data();) {
    if ((--mark)->kind == Mark::Kind::symbol)
      return format("{}+{:#x}", object.symbols[mark->index].spelling, offset - mark->offset);
  }
  return format("{}+{:#x}", spell(section.header.name), offset);
}

}  // namespace wavesmith::core
