#include "emulator/control/code.hpp"

#include <algorithm>
#include <bit>

#include "base/format.hpp"
#include "codec/decode.hpp"
#include "codec/facts.hpp"
#include "emulator/operation.hpp"

namespace wavesmith::core::emulator {
namespace {

// Blocks that start at different places in one long run of code meet again at the next multiple of this.
constexpr std::uint64_t block_alignment = 2048;

// So that an endless loop reaches the limit in about the same time, whatever it does.
unsigned cost_of(const Instruction& instruction) {
  if (has_trait(instruction.form, Trait::matrix) || has_trait(instruction.form, Trait::tensor)) return 64;
  return has_trait(instruction.form, Trait::vector_memory) || has_trait(instruction.form, Trait::data_share) ? 8 : 1;
}

bool is_relative(const Instruction& instruction) {
  return has_trait(instruction.form, Trait::relative_source) || has_trait(instruction.form, Trait::relative_result);
}

bool is_idle(const Decoded& decoded) {
  const Operation& operation = operation_of(decoded.target, decoded.instruction.form);
  return operation.unit == ExecutionUnit::control && operation.as<ControlNative>() == ControlNative::idle;
}

bool ends_block(const Decoded& decoded) {
  return operation_of(decoded.target, decoded.instruction.form).unit == ExecutionUnit::control && !is_idle(decoded);
}

bool writes(const Decoded& decoded, unsigned code) {
  return std::ranges::any_of(accesses_of(decoded.instruction, decoded.target), [&](const Access& access) {
    return access.written && code - access.code < access.dwords;
  });
}

void check_registers(const Decoded& decoded, const Accesses& accesses, const RegisterRoom& granted) {
  const unsigned sgprs = instruction_set(decoded.target).sgpr_count;
  for (const Access& access : accesses) {
    if (access.slot == nullptr || (access.code >= first_constant_code && !is_vector(access.code))) continue;
    const bool is_agpr = access.code >= first_agpr_code;
    const unsigned first = decoded.operand(*access.slot).index - (is_agpr ? decoded.room.vgprs : 0);
    unsigned room = is_agpr ? granted.agprs : granted.vgprs;
    if (!is_vector(access.code)) {
      const bool is_numbered = first != access.code || (first < sgprs && granted.sgprs < sgprs);
      room = is_numbered ? std::min(granted.sgprs, sgprs) : first_constant_code;
    }
    if (first + access.dwords <= room) continue;
    const char file = is_agpr ? 'a' : is_vector(access.code) ? 'v' : 's';
    throw Stop{"register-count", format("{}{} is beyond the {} {}GPRs that the wave has", file, std::max(first, room),
                                        room, char(file - 'a' + 'A'))};
  }
}

Step make_by_unit(const Decoded& decoded, const Operation& operation) {
  switch (operation.unit) {
    case ExecutionUnit::alu: return make_alu_step(decoded);
    case ExecutionUnit::matrix: return make_matrix_step(decoded);
    case ExecutionUnit::lanes: return make_lane_step(decoded);
    case ExecutionUnit::memory: return make_memory_step(decoded);
    case ExecutionUnit::control: return make_control_step(decoded);
    default: refuse(decoded, "it is not modelled");
  }
}

void refresh_status(Wave& wave, const Step& step) {
  wave.scalar[vccz_index] = wave.mask(vcc_code) == 0 ? 1 : 0;
  wave.scalar[execz_index] = wave.exec() == 0 ? 1 : 0;
  step.run(wave, step);
}

[[noreturn]] void throw_stop(Wave& /*wave*/, const Stop* const& stop) { throw Stop(*stop); }

}  // namespace

unsigned bank_shift(const Target& target) {
  return find_name(names_of(NameTable::mode_fields), "vgpr_banks", target)->value;
}

// Real code is made for a few values of MODE, and a relative move for each register at most.
Code::Code(const Dispatch& dispatch) : dispatch_(dispatch), steps_left_(1 << 20), rules_(dispatch.target) {
  for (const LoadedSection& section : dispatch.image.sections)
    steps_left_ += section.executable ? section.bytes.size() : 0;
}

std::uint32_t Code::m0_mask(const Instruction& instruction, std::uint32_t mode) const {
  if (is_relative(instruction)) return ~0U;
  return has(dispatch_.target, Feature::vgpr_index_mode) && (mode & gpr_index_bit) != 0 ? 0xf0ff : 0;
}

Block* Code::at(std::uint64_t address, std::uint32_t mode, std::uint32_t m0) {
  const Bytes bytes = dispatch_.image.code_at(address);
  if (bytes.empty() || address % 4 != 0) return nullptr;
  Instruction first;
  const std::uint32_t mask = decode(bytes, dispatch_.target, first) ? m0_mask(first, mode) : 0;
  Block& block = blocks_[{address, mode, m0 & mask}];
  if (block.steps.empty()) {
    block = {.address = address, .end = address, .mode = mode, .m0 = m0 & mask, .m0_mask = mask};
    fill(block);
  }
  return &block;
}

Decoded Code::decoded(const Instruction& instruction, std::uint64_t address, const Block& block) {
  Decoded result{instruction, dispatch_.target, address, block.mode, 0, {}, dispatch_.room, &arena_};
  // MODE has the result's bank first.
  if (has(result.target, Feature::high_vgprs))
    result.banks = std::rotr(std::uint8_t(block.mode >> bank_shift(result.target)), 2);
  if (is_relative(instruction)) {
    // Those that move both ends by different amounts have ten bits for each.
    const bool has_two = result.is(Trait::two_indices);
    const auto whole = std::uint16_t(std::min<std::uint32_t>(block.m0, 0x4000));
    if (result.is(Trait::relative_source)) result.indices[0] = has_two ? block.m0 & 0x3ff : whole;
    if (result.is(Trait::relative_result)) result.indices[3] = has_two ? block.m0 >> 16 & 0x3ff : whole;
  } else if (result.is(Trait::valu)) {
    for (unsigned i = 0; i < result.indices.size(); ++i)
      result.indices[i] = (block.m0 >> (12 + i) & 1) != 0 ? block.m0 & 0xff : 0;
  }
  return result;
}

Step Code::make(const Decoded& decoded) {
  if (steps_left_ == 0)
    throw Stop{"limit", "the code runs with too many different values of MODE or of a register index"};
  --steps_left_;
  const Operation& operation = operation_of(decoded.target, decoded.instruction.form);
  if (operation.unit == ExecutionUnit::omitted)
    throw Stop{"not-modelled", format("{} is not modelled. {}", decoded.mnemonic(), describe(operation))};
  const Accesses accesses = accesses_of(decoded.instruction, decoded.target);
  check_registers(decoded, accesses, dispatch_.granted);
  const Step step = make_by_unit(decoded, operation);
  const auto is_status = [](const Access& access) {
    return access.code == src_vccz_code || access.code == src_execz_code;
  };
  return std::ranges::any_of(accesses, is_status) ? make_step<refresh_status>(decoded, step) : step;
}

void Code::fill(Block& block) {
  const bool skips = has(dispatch_.target, Feature::vector_skip) && (block.mode & skip_bit) != 0;
  std::vector<Step> steps;
  std::vector<Notes> notes;
  auto number = std::uint32_t(numbered_.size() - 1);
  for (bool goes_on = true; goes_on;) {
    const Bytes bytes = dispatch_.image.code_at(block.end);
    Instruction instruction;
    const bool is_instruction = decode(bytes, dispatch_.target, instruction);
    if (block.instructions != 0 && (bytes.empty() || (is_instruction && is_relative(instruction)))) break;
    const Decoded next = decoded(instruction, block.end, block);
    notes.push_back({.address = block.end});
    try {
      if (!is_instruction)
        throw Stop{"illegal-instruction",
                   format("the wave reaches bytes that are no instruction of {}", processor_name(next.target))};
      const bool is_skipped = skips && next.is(Trait::vector);
      steps.push_back(is_skipped ? Step{[](Wave&, const Step&) {}} : make(next));
      if (!is_skipped && dispatch_.launch.is_watched()) notes.back() = notes_of(next, rules_);
      if (next.is(Trait::memory) && (next.is(Trait::lds) || next.is(Trait::flat))) notes.back().number = ++number;
      const bool changes_index = block.m0_mask != 0 && (is_relative(instruction) || writes(next, dispatch_.m0));
      goes_on = !ends_block(next) && !changes_index &&
                (block.end + instruction.size) / block_alignment == block.end / block_alignment;
    } catch (const Stop& stop) {
      const Stop* kept = &stops_.emplace_back(stop);
      steps.push_back(make_step<throw_stop>(next, kept));
      goes_on = false;
    }
    // A finding about what follows a block is given at its last step.
    if (goes_on && is_idle(next) && notes.back().touches.empty() && notes.back().waits.empty() &&
        notes.back().counts.empty() && !dispatch_.launch.inspection.is_wanted() && bytes.size() > instruction.size) {
      steps.pop_back();
      notes.pop_back();
    }
    ++block.instructions;
    block.end += instruction.size;
    block.cost += cost_of(instruction);
  }
  if (steps.empty()) {
    steps.push_back({[](Wave&, const Step&) {}});
    notes.push_back({.address = block.address});
  }
  block.steps = keep<Step>(arena_, steps);
  block.notes = keep<Notes>(arena_, notes).data();
  for (const Notes& each : std::span(block.notes, notes.size())) {
    if (each.number != 0) numbered_.push_back(&each);
  }
}

}  // namespace wavesmith::core::emulator
