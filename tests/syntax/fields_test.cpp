// No value is cut and no modifier is dropped, natively or in the stand-ins.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "base/format.hpp"
#include "codec/fields.hpp"
#include "support/samples.hpp"
#include "syntax/cursor.hpp"
#include "syntax/print.hpp"
#include "syntax/printer.hpp"
#include "wavesmith/instruction.hpp"

namespace wavesmith::core {
namespace {

using testing::HasSubstr;

struct Outcome {
  std::optional<Instruction> instruction;
  std::string message;
};

Outcome parse(const Target& target, std::string line, bool native) {
  line += '\n' + std::string(text_padding, '\0');
  const std::string_view mnemonic = word_at(line.data());
  const char* at = line.data() + mnemonic.size();
  ParsedInstruction parsed;
  SyntaxError error;
  if (parse_instruction(mnemonic, at, native ? target : standing_in(target), {.advice = false}, nullptr, parsed, error))
    return {parsed.instruction, ""};
  return {std::nullopt, error.message};
}

// The instruction's line with a number in the place of a slot's value.
std::string line_with(Instruction instruction, const Slot& slot, std::int64_t value, const Target& target) {
  write_number(instruction, slot, slot.preset == std::int64_t{slot.highest} ? slot.lowest : std::int64_t{slot.highest});
  std::array<char, max_instruction_text> text{};
  std::string line(text.data(), print_instruction(text.data(), instruction, target));
  const Printer printer{{instruction, target, false}, instruction_set(target)};
  const std::string name = slot.is(SlotFlag::named) ? format(" {}:", view(slot.spelling)) : " ";
  const std::string old = name + std::string(text.data(), put_slot(text.data(), slot, printer));
  const std::size_t at = line.rfind(old);
  return at == std::string::npos ? "" : line.replace(at, old.size(), format("{}{}", name, value));
}

bool holds(const Instruction& instruction, SlotName name, std::int64_t value) {
  const Slot* slot = find_slot(pattern_of(instruction.form), name);
  if (slot == nullptr) return literal_size(instruction) != 0 && std::uint32_t(value) == read_literal(instruction);
  const std::int64_t stored = read_number(instruction, *slot);
  if (slot->is(SlotFlag::one_always)) return value == 0 || value == 1;
  return stored == value || (slot->is(SlotFlag::wraps) && sign_extend(stored, slot->dwords) == value);
}

bool takes_a_number(const Slot& slot) {
  using enum SlotKind;
  constexpr auto kinds = mask_of(number, branch, waitcnt, depctr, delay, hwreg, message, index_mode, version, swizzle,
                                 split_format, unified_format);
  return (kinds & mask_of(slot.kind)) != 0 || (slot.kind == choice && slot.is(SlotFlag::named));
}

// Returns how many of the lines were refused.
int sweep(const Sample& sample, const Slot& slot, const Target& target) {
  const std::int64_t span = std::int64_t{1} << slot.dwords;
  int refused = 0;
  for (const std::int64_t value : {std::int64_t{slot.lowest} - 1, std::int64_t{slot.highest} + 1, std::int64_t{-1},
                                   span / 2, span - 1, span, -span / 2 - 1, std::int64_t{1} << 32}) {
    const std::string line = line_with(sample.instruction, slot, value, target);
    if (line.empty()) break;
    for (const bool native : {false, true}) {
      const auto made = parse(target, line, native).instruction;
      refused += int(!made);
      EXPECT_TRUE(!made || holds(*made, slot.name, value)) << processor_name(target) << ": " << line;
    }
  }
  return refused;
}

TEST(Fields, EveryNumberAtItsLimitsIsStoredWholeOrRefused) {
  std::mt19937 random(3);
  std::set<const Slot*> swept;
  int refused = 0;
  for (const Target& target : distinct_targets()) {
    for (const unsigned form : leading_forms(target)) {
      const Pattern& pattern = pattern_of(form);
      for (unsigned i = 0; i < pattern.slot_count; ++i) {
        const Slot& slot = slot_of(pattern, i);
        if (!takes_a_number(slot) || slot.is(SlotFlag::hidden) || !swept.insert(&slot).second) continue;
        refused += sweep(sample_form(form, target, random).value(), slot, target);
      }
    }
  }
  EXPECT_GT(swept.size(), 50U);
  EXPECT_GT(refused, 8 * int(swept.size()));
}

struct Loss {
  const char* mcpu;
  const char* line;
  const char* message;
};

TEST(Fields, EveryCommandRefusesALineThatWouldLosePartOfItself) {
  const std::vector<Loss> losses = {
      {"gfx90a", "buffer_load_dword v0, off, s[0:3], 0 offset:4152", "from 0 to 4095"},
      {"gfx900", "s_nop 0x10000", "from -32768 to 65535"},
      {"gfx900", "s_atc_probe -1, s[4:5], 0", "from 0 to 127"},
      {"gfx942", "v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, a[0:3] cbsz:8", "from 0 to 7"},
      {"gfx900", "v_mov_b32 v0, v1 row_shl:1 row_mask:0x1f", "from 0 to 15"},
      {"gfx900", "v_mov_b32 v0, v1 row_shl:16", "from 1 to 15"},
      {"gfx1030", "v_mov_b32 v0, v1 dpp8:[0,1,2,3,4,5,6,8]", "from 0 to 7"},
      {"gfx900", "image_load v0, v0, s[0:7] dmask:0x11", "from 0 to 15"},
      {"gfx900", "s_getreg_b32 s0, hwreg(64)", "from 0 to 63"},
      {"gfx900", "s_sendmsg sendmsg(2, 8)", "from 0 to 7"},
      {"gfx700", "v_div_scale_f32 v0, vcc, v1, v2, v3 clamp", "no bit"},
      {"gfx90a", "global_atomic_add_f32 v[0:1], v2, off scc", "no bit"},
      {"gfx1030", "buffer_atomic_add v0, off, s[0:3], 0 dlc", "no bit"},
      {"gfx900", "v_pk_add_f16 v0, v1, v2 op_sel:[0,0,1]", "cannot take it"},
      {"gfx900", "v_pk_fma_f16 v0, v1, v2, v3 neg_lo:[0,0,0,1]", "cannot take it"},
      {"gfx900", "s_waitcnt vmcnt(0) vmcnt(5)", "given twice"},
      {"gfx900", "s_waitcnt vmcnt_sat(-1)", "must be from 0"},
      {"gfx1100", "s_delay_alu instid0(VALU_DEP_1) | instid0(VALU_DEP_2)", "given twice"},
      {"gfx900", "exp mrt0 v0, v1, v2, v3 compr", "must repeat"},
      {"gfx900", "exp mrt0 off, v0, v1, v1 compr", "must repeat"},
  };
  for (const Loss& loss : losses) {
    for (const bool native : {false, true})
      EXPECT_THAT(parse(parse_target_id(loss.mcpu), loss.line, native).message, HasSubstr(loss.message)) << loss.line;
  }
}

TEST(Fields, WhatLosesNothingIsAccepted) {
  for (const char* line : {"v_pk_add_f16 v0, v1, v2 op_sel:[0,1,0] op_sel_hi:[1,1,1]", "s_waitcnt vmcnt(1) vmcnt(1)",
                           "s_waitcnt vmcnt_sat(100)", "exp mrt0 v0, v0, off, off compr", "s_movk_i32 s0, 0xffc0",
                           "s_movk_i32 s0, -64", "s_cmpk_eq_u32 s0, 40000"}) {
    EXPECT_EQ(parse(parse_target_id("gfx900"), line, true).message, "") << line;
  }
}

TEST(Fields, ACompressedExportEnablesOnlyTheHalvesThatItNames) {
  const auto made = parse(parse_target_id("gfx900"), "exp mrt0 v0, off, v1, off compr", false).instruction;
  EXPECT_EQ(made.value().bytes[0], 0b0101);
}

TEST(Fields, OnlyTheStandInsTakeWhatLlvmDefines) {
  for (const Loss& loss : {Loss{"gfx900", "s_movk_i32 s0, 40000", "extends"},
                           Loss{"gfx900", "v_interp_p2_f16 v5, v2, attr0.x, v3 op_sel:[0,1,0]", "cannot take it"}}) {
    EXPECT_THAT(parse(parse_target_id(loss.mcpu), loss.line, true).message, HasSubstr(loss.message));
    EXPECT_EQ(parse(parse_target_id(loss.mcpu), loss.line, false).message, "");
  }
}

TEST(Fields, BuildingRefusesAModifierThatHasNoBit) {
  const wavesmith::Target target("gfx90a");
  const auto atomic = wavesmith::Instruction::parse(target, "global_atomic_add_f32 v[0:1], v2, off");
  const auto build = [&](std::string_view modifier) {
    return wavesmith::Instruction::build(target, atomic.mnemonic(), atomic.operands(), {{modifier, 1}});
  };
  EXPECT_THAT(build("slc").text(), HasSubstr("slc"));
  EXPECT_THROW(static_cast<void>(build("scc")), Error);
}

}  // namespace
}  // namespace wavesmith::core
