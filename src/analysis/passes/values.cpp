// Reads that come in good time, but do not find the value that their author meant.
#include <algorithm>

#include "analysis/check.hpp"
#include "analysis/registers.hpp"
#include "base/format.hpp"
#include "codec/rules.hpp"

namespace wavesmith::core {
namespace {

// A compiler reads such a register wherever any value will do. That is never so for the address of a scalar load.
void check_unset_reads(const Cfg& cfg, Reporter& reporter) {
  for (const auto& [step, use] : find_unset_reads(cfg)) {
    // A message need not have a payload.
    if (step->is(Trait::prefetch) || step->is(Trait::message)) continue;
    const bool is_address = step->is(Trait::smem) && step->is(Trait::load);
    reporter.at(step->offset, is_address ? Severity::error : Severity::warning, "unset-register",
                format("{} is read, but neither the descriptor nor any instruction before this sets it",
                       name_of(use, cfg.target())));
  }
}

// The scalar register in which an instruction takes or leaves its carry.
const Use* carry_of(const Cfg& cfg, const Step& step, Role role) {
  for (const Use& use : cfg.uses_of(step)) {
    const bool is_flag = step.is(Trait::salu) ? use.code == tracked_scc_code : use.code < first_vgpr_code;
    if (is_flag && use.is(role == Role::read && step.is(Trait::valu) ? Role::mask : role)) return &use;
  }
  return nullptr;
}

bool touches(const Cfg& cfg, const Step& step, Role role, const Use& registers) {
  return std::ranges::any_of(cfg.uses_of(step),
                             [&](const Use& use) { return use.is(role) && use.overlaps(registers); });
}

// Whether two instructions work on the halves of the same pairs.
bool are_halves(const Cfg& cfg, const Step& low, const Step& high) {
  return std::ranges::any_of(cfg.uses_of(low), [&](const Use& use) {
    return use.is(Role::named) && use.dwords == 1 && touches(cfg, high, Role::named, {std::uint16_t(use.code + 1)});
  });
}

//   s_add_u32 s0, s0, s4
//   s_lshl_b32 s6, s6, 2      writes SCC
//   s_addc_u32 s1, s1, 0      adds that
void check_carries(const Cfg& cfg, Reporter& reporter) {
  const auto takes_carry = [](const Step& step) {
    return step.is(Trait::carries_in) || step.is(Trait::adds_carry) || step.is(Trait::subtracts_borrow);
  };
  // The last addition with a carry out that wrote each register, and the last step that read or wrote a scalar one.
  std::array<const Step*, tracked_code_count> sums{};
  std::array<const Step*, first_vgpr_code> readers{}, writers{};
  for (const Block& block : cfg.blocks) {
    const Step* first = &cfg.steps[block.first];
    if (std::none_of(first, first + (block.end - block.first), takes_carry)) continue;
    for (const Step& step : std::span(first, block.end - block.first)) {
      const std::span<const Use> uses = cfg.uses_of(step);
      const Use* carry = takes_carry(step) && uses[0].code != 0 ? carry_of(cfg, step, Role::read) : nullptr;
      const Step* low = carry == nullptr ? nullptr : sums[uses[0].code - 1];
      if (low != nullptr && low >= first && writers[carry->code] > low && readers[carry->code] <= low &&
          touches(cfg, *low, Role::written, *carry) && are_halves(cfg, *low, step)) {
        reporter.between(*writers[carry->code], step, {.warning = true}, "lost-carry",
                         format("the carry out of {} was overwritten in {} before this could take it",
                                name_of(cfg.uses_of(*low)[0], cfg.target()), name_of(*carry, cfg.target())));
      }
      for (const Use& use : uses) {
        if (use.code < first_vgpr_code) (use.is(Role::written) ? writers : readers)[use.code] = &step;
        if (use.is(Role::written))
          sums[use.code] = step.is(Trait::carries_out) && &use == uses.data() ? &step : nullptr;
      }
    }
  }
}

void check_wide_shifts(const Cfg& cfg, Reporter& reporter) {
  constexpr unsigned block = 8;
  const std::optional<Allocation>& allocation = cfg.function->allocation;
  std::optional<unsigned> vgprs;
  for (const Step& step : cfg.steps) {
    if (!step.is(Trait::wide_shift)) continue;
    for (const Use& use : cfg.uses_of(step)) {
      const unsigned number = use.code - first_vgpr_code;
      if (!use.is(Role::src0) || number >= registers_per_file || (number + 1) % block != 0) continue;
      if (!vgprs) vgprs = allocation ? allocation->vgprs : extents_of(cfg).vgprs.used;
      if (number + 1 < std::min(*vgprs, registers_per_file)) continue;
      reporter.at(
          step.offset, Severity::warning, "wide-shift",
          format("a 64-bit shift misreads its amount from v{} if that is the wave's last VGPR; use another", number));
    }
  }
}

// Only a warning, since LLVM 22 assembles these, and its tests of hazards have them in code that must pass.
void check_scale_formats(const Cfg& cfg, Reporter& reporter) {
  for (const Step& step : cfg.steps) {
    if (!step.is(Trait::loads_scales)) continue;
    const Instruction instruction = cfg.instruction(step);
    if (find_slot(pattern_of(instruction.form), SlotName::matrix_a_fmt) == nullptr) continue;
    if (const char* message = check_rules(instruction, mask_of(Rule::scale_formats), cfg.target()).message)
      reporter.at(step.offset, Severity::warning, "scale-formats", message);
  }
}

}  // namespace

void check_values(const Cfg& cfg, Reporter& reporter) {
  check_scale_formats(cfg, reporter);
  if (cfg.function->allocation) check_unset_reads(cfg, reporter);
  check_carries(cfg, reporter);
  if (has(cfg.target(), Feature::faulty_wide_shifts)) check_wide_shifts(cfg, reporter);
}

}  // namespace wavesmith::core
