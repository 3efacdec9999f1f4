// The scalar ALU's integer instructions, each of which is one generated function, and the updates of atomics.
#include <utility>

#include "emulator/alu/float_functions.hpp"
#include "emulator/alu/formula.hpp"

namespace wavesmith::core::emulator {
namespace {

using Run = Loops::Run;

// A source is a register ORed with a constant, one of which is zero, so that reading it takes no branch.
struct ScalarStep {
  std::array<U64, 3> constants;
  std::array<std::uint16_t, 3> registers;
  std::uint16_t result;
  // For an instruction on EXEC: its formula, and where the mask goes.
  Run formula;
  std::uint16_t saved;
};

enum SourceName : std::uint8_t { a, b, c };

#define SOURCE(name, k) (wave.scalar[operands.registers[name] + (k)] | U32(operands.constants[name] >> 32 * (k)))
#define SOURCE_PAIR(name, k) (wave.pair(operands.registers[name]) | operands.constants[name])
#define RESULT(k, value) wave.scalar[operands.result + (k)] = (value)
#define RESULT_PAIR(k, value) wave.set_pair(operands.result, value)
#define FLAG wave.scc()
#define SET_FLAG(value) wave.set_scc(value)

Run scalar_function(unsigned body) {  // NOLINT(readability-function-size): its cases are generated
  switch (body) {
#define FORMULA(number, has_flags, ...)              \
  case number:                                       \
    return [](Wave& wave, const Step& step) {        \
      const auto& operands = step.get<ScalarStep>(); \
      __VA_ARGS__                                    \
    };
#include "isa/scalars.inc"
#undef FORMULA
    default: return nullptr;
  }
}

template <typename Mask, bool saves_old>
void change_exec(Wave& wave, const Step& step) {
  const auto& operands = step.get<ScalarStep>();
  const auto old = load<Mask>(&wave.scalar[exec_code]);
  operands.formula(wave, step);
  store(&wave.scalar[operands.saved], saves_old ? old : load<Mask>(&wave.scalar[exec_code]));
}

}  // namespace

Step make_scalar_step(const Task& task) {
  const Operand result = task.decoded.operand(SlotName::dst);
  ScalarStep operands{.registers = {zero_index, zero_index, zero_index}, .result = result.index};
  for (std::size_t i = 0; i < task.sources.size(); ++i) {
    const Operand source = task.decoded.operand(*task.sources[i]);
    operands.constants[i] = source.bits;
    if (source.is(Operand::Kind::scalar)) operands.registers[i] = source.index;
  }
  const Extra extra = task.formula.extra;
  if (extra != Extra::none) operands.registers[task.formula.sources] = extra == Extra::exec ? exec_code : result.index;
  if (extra == Extra::result && result.index == sink_index) operands.registers[task.formula.sources] = zero_index;
  const Run formula = scalar_function(task.formula.body);
  if (extra != Extra::exec) return make_step(task.decoded, formula, operands);

  operands.formula = formula;
  operands.saved = std::exchange(operands.result, exec_code);
  const bool wide = result.dwords == 2;
  if (task.is(AluNative::save_exec))
    return make_step(task.decoded, wide ? change_exec<U64, true> : change_exec<U32, true>, operands);
  return make_step(task.decoded, wide ? change_exec<U64, false> : change_exec<U32, false>, operands);
}

#undef SOURCE
#undef SOURCE_PAIR
#undef RESULT
#undef RESULT_PAIR
#define SOURCE(name, k) U32(sources[name])
#define SOURCE_PAIR(name, k) sources[name]
#define RESULT(k, value) return value
#define RESULT_PAIR(k, value) return value
#define MODE mode

Update update_of(const Operation& operation) {
  switch (operation.formula) {
#define FORMULA(number, has_flags, ...)                                               \
  case number:                                                                        \
    return [](U64 old, U64 data, U64 second_data, [[maybe_unused]] U32 mode) -> U64 { \
      const std::array sources{old, data, second_data};                               \
      __VA_ARGS__                                                                     \
    };
#include "isa/updates.inc"
#undef FORMULA
    default: return nullptr;
  }
}

}  // namespace wavesmith::core::emulator
