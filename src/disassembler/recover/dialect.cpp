#include "disassembler/recover/dialect.hpp"

#include <algorithm>

#include "codec/decode.hpp"

namespace wavesmith::core {
namespace {

// One tool writes nearly every object, so its first instructions speak for the rest.
constexpr unsigned enough_votes = 256;

// Positive if most unused fields are filled, and negative if most are not.
int count_votes(const RecoveredObject& object) {
  int balance = 0;
  unsigned votes = 0;
  Target target = object.target;
  Instruction instruction;
  for (const RecoveredSection& section : object.sections) {
    for (const Span& span : section.spans) {
      if (span.kind != Span::Kind::code) continue;
      target.wave32 = span.wave32;
      for (Bytes rest = section.header.data.subspan(span.begin, span.end - span.begin); rest.size() >= 4;) {
        const bool known = decode(rest, target, instruction);
        rest = rest.subspan(known ? instruction.size : refused_size(rest, target));
        const std::optional<bool> filled = known ? has_filled_fields(instruction) : std::nullopt;
        if (!filled) continue;
        balance += *filled ? 1 : -1;
        if (++votes == enough_votes) return balance;
      }
    }
  }
  return balance;
}

bool can_fill(const Target& target) {
  return std::ranges::any_of(
      llvm_versions, [&](unsigned version) { return has(at_least_llvm(target, version), Quirk::fill_unused_sources); });
}

}  // namespace

void adopt_dialect_of_code(RecoveredObject& object) {
  const Target own = object.target;
  const int balance = can_fill(own) ? count_votes(object) : 0;
  if (balance == 0 || has(own, Quirk::fill_unused_sources) == (balance > 0)) return;
  for (const unsigned version : llvm_versions) {
    Target other = in_dialect(own, own.dialect.with_version(version));
    if (int(version) < value_of(own, Property::first_llvm) || has(other, Quirk::fill_unused_sources) != (balance > 0))
      continue;
    other.true16 = own.true16;
    object.target = other;
    return;
  }
}

}  // namespace wavesmith::core
