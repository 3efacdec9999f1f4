#include <algorithm>

#include "emulator/alu/formula.hpp"

namespace wavesmith::core::emulator {
namespace {

#include "isa/formulas.inc"

Loops loops_for([[maybe_unused]] HostVectors vectors) {
#ifdef __x86_64__
  if (vectors == HostVectors::avx512) return avx512_loops();
  if (vectors == HostVectors::avx2) return avx2_loops();
#endif
  return portable_loops();
}

Step make_single_step(const Decoded& decoded, HostVectors vectors) {
  const Operation& operation = operation_of(decoded.target, decoded.instruction.form);
  const auto native = operation.as<AluNative>();
  if (native == AluNative::nothing) return {[](Wave&, const Step&) {}};

  std::array<const Slot*, max_operands> sources{};
  std::size_t count = 0;
  const Pattern& pattern = pattern_of(decoded.instruction.form);
  for (unsigned i = 0; i < pattern.operand_count; ++i) {
    if (!slot_of(pattern, i).is(SlotFlag::written)) sources[count++] = &slot_of(pattern, i);
  }
  const Task task{decoded, operation, formula_table[operation.formula], {sources.data(), count}};
  return task.formula.scalar ? make_scalar_step(task) : make_vector_step(task, loops_for(vectors));
}

// The halves of a dual instruction both read before either writes. Mostly they can simply run in some order.
struct Dual {
  std::array<Step, 2> halves;
  std::uint16_t result, dwords;  // of the first
};

void run_in_order(Wave& wave, const Dual& dual) {
  for (const Step& half : dual.halves) half.run(wave, half);
}

void run_together(Wave& wave, const Dual& dual) {
  Lanes* result = wave.vector + dual.result;
  std::array<Lanes, 2> kept{};
  std::copy_n(result, dual.dwords, kept.begin());
  dual.halves[0].run(wave, dual.halves[0]);
  std::swap_ranges(result, result + dual.dwords, kept.begin());
  dual.halves[1].run(wave, dual.halves[1]);
  std::copy_n(kept.begin(), dual.dwords, result);
}

bool reads_result_of(const Decoded& reader, const Decoded& writer) {
  const Operand result = writer.operand(SlotName::dst);
  return std::ranges::any_of(std::array{SlotName::src0, SlotName::src1, SlotName::src2}, [&](SlotName name) {
    const Operand source = reader.operand(name);
    return source.is(Operand::Kind::vector) && source.index < result.index + result.dwords &&
           result.index < source.index + source.dwords;
  });
}

}  // namespace

Step make_alu_step(const Decoded& decoded, HostVectors vectors) {
  if (decoded.instruction.second == 0) return make_single_step(decoded, vectors);
  Decoded first = decoded;
  Decoded second = decoded;
  second.instruction.form = decoded.instruction.second;
  if (reads_result_of(second, first)) std::swap(first, second);
  const Operand result = first.operand(SlotName::dst);
  const Dual dual{{make_single_step(first, vectors), make_single_step(second, vectors)}, result.index, result.dwords};
  return reads_result_of(second, first) ? make_step<run_together>(decoded, dual)
                                        : make_step<run_in_order>(decoded, dual);
}

Step make_alu_step(const Decoded& decoded) { return make_alu_step(decoded, host_vectors()); }

}  // namespace wavesmith::core::emulator
