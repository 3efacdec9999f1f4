// The hardware packs the inputs that a descriptor enables into the first SGPRs, in a fixed order, so where one arrives
// depends on the processor and on all the others. A block promises places that depend on neither, and its prologue is
// the parallel move from the one layout to the other:
//
//   .input s[4:5], dispatch_ptr       arrives in s[0:1]      s_mov_b32 s8, s4      the ID first, to free s4
//   .input s8, workgroup_id_x         arrives in s4          s_mov_b32 s4, s0 ...
//   the arguments' address, s[0:1]    arrives in s[2:3]      s_mov_b32 s0, s2 ...
#include <algorithm>
#include <map>

#include "assembler/kernel/block.hpp"
#include "base/format.hpp"
#include "base/spelling.hpp"
#include "syntax/scanner.hpp"

namespace wavesmith::core {
namespace {

using enum KernelField;

struct InputKind {
  char name[20];  // empty if only a setting asks for it
  KernelField field;
  std::uint8_t dwords;  // for each unit of the setting
  std::uint8_t axis = 0;
};

// In the hardware's order.
constexpr InputKind kinds[] = {
    {"scratch_resource", user_sgpr_private_segment_buffer, 4},
    {"dispatch_ptr", user_sgpr_dispatch_ptr, 2},
    {"queue_ptr", user_sgpr_queue_ptr, 2},
    {"", user_sgpr_kernarg_segment_ptr, 2},
    {"dispatch_id", user_sgpr_dispatch_id, 2},
    {"", user_sgpr_flat_scratch_init, 2},
    {"", user_sgpr_private_segment_size, 1},
    {"", user_sgpr_kernarg_preload_length, 1},
    {"workgroup_id_x", system_sgpr_workgroup_id_x, 1, 0},
    {"workgroup_id_y", system_sgpr_workgroup_id_y, 1, 1},
    {"workgroup_id_z", system_sgpr_workgroup_id_z, 1, 2},
    {"", system_sgpr_workgroup_info, 1},
    {"", system_sgpr_private_segment_wavefront_offset, 1},
    {"workitem_id_x", system_vgpr_workitem_id, 1, 0},
    {"workitem_id_y", system_vgpr_workitem_id, 1, 1},
    {"workitem_id_z", system_vgpr_workitem_id, 1, 2},
};

constexpr unsigned work_item_id_bits = 10;

bool is_work_item_id(const InputKind& kind) { return kind.field == system_vgpr_workitem_id; }

bool is_in_trap_register(const InputKind& kind, const Target& target) {
  return kind.field >= system_sgpr_workgroup_id_x && kind.field <= system_sgpr_workgroup_id_z &&
         has(target, Feature::workgroup_ids_in_ttmps);
}

struct Expressions final : ExpressionReader {
  explicit Expressions(Assembler& given) : as(given) {}
  bool read(const char*& at, bool primary, ExpressionValue& value, SyntaxError& error) override {
    return parse_expression(as, at, primary, value, error);
  }
  Assembler& as;
};

// Without dwords if it is no numbered SGPR or VGPR.
Value read_destination(Assembler& as) {
  Expressions reader(as);
  SyntaxError error;
  Scanner scanner{as.at, as.target, instruction_set(as.target), &reader, error};
  Source source{};
  bool found = false;
  if (!read_register(scanner, source, found) || !found) {
    if (scanner.failure.cause == Cause::expression) fail(as, std::move(error));
    fail_expected(as, "a register that this processor has, such as s2, s[4:5] or v1");
  }
  as.at = scanner.at;
  const Value value = source.value;
  const bool is_numbered = is_vector(value.code) ? value.code < first_agpr_code
                                                 : value.code + value.dwords <= instruction_set(as.target).sgpr_count;
  return is_numbered && value.half == Half::whole ? value : Value{};
}

const InputKind& find_kind(Assembler& as, std::string_view name) {
  std::string names;
  for (const InputKind& kind : kinds) {
    if (kind.name[0] == '\0') continue;
    if (name == kind.name) return kind;
    names += format("{}{}", names.empty() ? "" : ", ", kind.name);
  }
  fail(as, name, format("'{}' is no input; those are {}", name, names));
}

struct Layout {
  std::map<KernelField, unsigned> first;  // SGPRs
  unsigned user_sgprs = 0, sgprs = 0;
};

Layout layout_of(const Target& target, const KernelSettings& settings, bool arguments_first) {
  Layout layout;
  const auto add = [&](const InputKind& kind) {
    if (settings[kind.field] != 0 && layout.first.emplace(kind.field, layout.sgprs).second)
      layout.sgprs += unsigned(kind.dwords * settings[kind.field]);
  };
  if (arguments_first) add(*std::ranges::find(kinds, user_sgpr_kernarg_segment_ptr, &InputKind::field));
  for (const InputKind& kind : kinds) {
    if (kind.field == system_sgpr_workgroup_id_x)
      layout.user_sgprs = layout.sgprs = std::max(layout.sgprs, unsigned(settings[user_sgpr_count]));
    if (!is_work_item_id(kind) && !is_in_trap_register(kind, target)) add(kind);
  }
  return layout;
}

/// From each destination to its source.
using Moves = std::map<unsigned, unsigned>;

// A move can be made once no other needs what it overwrites. When none can, only cycles are left, which swaps shorten.
std::string in_safe_order(Moves moves, char file) {
  std::string text;
  for (;;) {
    std::erase_if(moves, [](const auto& move) { return move.first == move.second; });
    if (moves.empty()) return text;
    const auto is_free = [&](const auto& move) {
      return std::ranges::find(moves, move.first, &Moves::value_type::second) == moves.end();
    };
    if (const auto free = std::ranges::find_if(moves, is_free); free != moves.end()) {
      text += format("{0}_mov_b32 {0}{1}, {0}{2}\n", file, free->first, free->second);
      moves.erase(free);
      continue;
    }
    const unsigned one = moves.begin()->first, other = moves.begin()->second;
    for (const unsigned result : {one, other, one})
      text += format("{0}_xor_b32 {0}{1}, {0}{2}, {0}{3}\n", file, result, one, other);
    for (auto& [to, from] : moves) from = from == one ? other : from == other ? one : from;
  }
}

class Planner {
 public:
  Planner(Assembler& as, KernelBlock& block)
      : as_(as), target_(as.target), block_(block), settings_(block.descriptor.settings) {}

  std::string plan() {
    enable(user_sgpr_kernarg_segment_ptr);
    const KernelSettings asked = settings_;
    const bool sets_up_flat_scratch = enable_scratch();
    for (const BlockInput& input : block_.inputs) enable(input);
    arrival_ = layout_of(target_, settings_, false);
    pad_user_sgprs();
    block_.initial = {
        std::uint16_t(arrival_.sgprs),
        std::uint16_t(has(target_, Feature::packed_work_item_ids) ? 1 : settings_[system_vgpr_workitem_id] + 1)};
    if (as_.error_count != 0) return {};
    load_preloaded_arguments();
    if (sets_up_flat_scratch) set_up_flat_scratch();
    move_scalars(asked);
    move_work_item_ids();
    return std::move(text_);
  }

 private:
  // Returns whether the author left the setting to the block.
  bool enable(KernelField field) {
    if (!has_field(target_, field) || settings_.is_given(field)) return false;
    settings_.set(field, 1);
    return true;
  }

  void enable(const BlockInput& input) {
    const InputKind& kind = kinds[input.kind];
    const std::int64_t needed = is_work_item_id(kind) ? kind.axis : 1;
    if (kind.field == user_sgpr_private_segment_buffer &&
        settings_[system_sgpr_private_segment_wavefront_offset] == 0) {
      report(as_, Severity::error, input.position, "this kernel has no scratch memory; give it scratch=BYTES");
    } else if (!settings_.is_given(kind.field)) {
      settings_.values[unsigned(kind.field)] = std::max(settings_[kind.field], needed);
    } else if (settings_[kind.field] < needed) {
      report(as_, Severity::error, input.position, format(".amdhsa_{} turns this input off", field_name(kind.field)));
    }
  }

  // Returns whether the prologue is to set up FLAT_SCRATCH.
  bool enable_scratch() {
    const std::uint64_t sizes =
        KernelSettings::bit(private_segment_fixed_size) | KernelSettings::bit(uses_dynamic_stack);
    if (settings_[private_segment_fixed_size] == 0 && settings_[uses_dynamic_stack] == 0 &&
        (settings_.unknown & sizes) == 0)
      return false;
    enable(enable_private_segment);
    enable(system_sgpr_private_segment_wavefront_offset);
    return settings_[system_sgpr_private_segment_wavefront_offset] != 0 &&
           has(target_, Feature::descriptor_flat_scratch) && enable(user_sgpr_flat_scratch_init);
  }

  void pad_user_sgprs() {
    const unsigned least = target_.wave32 ? value_of(target_, Property::least_initial_sgprs) : 0;
    if (arrival_.sgprs >= least || settings_.is_given(user_sgpr_count)) return;
    settings_.set(user_sgpr_count, arrival_.user_sgprs + least - arrival_.sgprs);
    arrival_ = layout_of(target_, settings_, false);
  }

  // Firmware that preloads starts the kernel 256 bytes further on. Older firmware starts it here, and preloads nothing.
  void load_preloaded_arguments() {
    const std::int64_t count = settings_[user_sgpr_kernarg_preload_length];
    if (count == 0 || !has(target_, Feature::wave64) || settings_[user_sgpr_kernarg_segment_ptr] == 0) return;
    const unsigned pointer = arrival_.first.at(user_sgpr_kernarg_segment_ptr);
    for (std::int64_t i = 0; i < count; ++i) {
      text_ += format("s_load_dword s{}, s[{}:{}], {}\n", arrival_.first.at(user_sgpr_kernarg_preload_length) + i,
                      pointer, pointer + 1, 4 * (settings_[user_sgpr_kernarg_preload_offset] + i));
    }
    text_ += format("s_waitcnt lgkmcnt(0)\ns_branch .L{0}.preloaded\n.p2align 8\n.L{0}.preloaded:\n",
                    block_.descriptor.name);
  }

  [[nodiscard]] unsigned wave_offset() const { return arrival_.first.at(system_sgpr_private_segment_wavefront_offset); }

  void add_wave_offset(unsigned address) {
    text_ += format("s_add_u32 s{0}, s{0}, s{2}\ns_addc_u32 s{1}, s{1}, 0\n", address, address + 1, wave_offset());
  }

  void set_up_flat_scratch() {
    const unsigned low = arrival_.first.at(user_sgpr_flat_scratch_init), high = low + 1;
    if (!has(target_, Feature::flat_scratch_pointer)) {
      text_ +=
          format("s_mov_b32 flat_scratch_lo, s{1}\ns_add_u32 s{0}, s{0}, s{2}\ns_lshr_b32 flat_scratch_hi, s{0}, 8\n",
                 low, high, wave_offset());
    } else if (has(target_, Feature::allocated_sgprs)) {
      text_ +=
          format("s_add_u32 flat_scratch_lo, s{}, s{}\ns_addc_u32 flat_scratch_hi, s{}, 0\n", low, wave_offset(), high);
    } else {
      add_wave_offset(low);
      text_ += format("s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s{}\ns_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s{}\n", low,
                      high);
    }
  }

  // What a setting asks for goes where it would arrive if the block had added nothing, unless an `.input` is in the
  // way.
  void move_scalars(const KernelSettings& asked) {
    Moves moves;
    Layout usual = layout_of(target_, asked, true);
    std::string copies;
    for (const BlockInput& input : block_.inputs) {
      const InputKind& kind = kinds[input.kind];
      usual.first.erase(kind.field);
      if (is_work_item_id(kind)) continue;
      if (is_in_trap_register(kind, target_)) {
        constexpr const char* reads[] = {"s_mov_b32 s{}, ttmp9\n", "s_and_b32 s{}, ttmp7, 0xffff\n",
                                         "s_lshr_b32 s{}, ttmp7, 16\n"};
        copies += fmt::format(fmt::runtime(reads[kind.axis]), input.code);
        continue;
      }
      if (kind.field == user_sgpr_private_segment_buffer) add_wave_offset(arrival_.first.at(kind.field));
      for (unsigned i = 0; i < kind.dwords; ++i) moves[input.code + i] = arrival_.first.at(kind.field) + i;
    }
    for (const auto& [field, first] : usual.first) {
      const auto count = unsigned(std::ranges::find(kinds, field, &InputKind::field)->dwords * asked[field]);
      for (unsigned i = 0; i < count; ++i) moves.try_emplace(first + i, arrival_.first.at(field) + i);
    }
    text_ += in_safe_order(std::move(moves), 's') + copies;
  }

  void move_work_item_ids() {
    Moves moves;
    for (const BlockInput& input : block_.inputs) {
      if (is_work_item_id(kinds[input.kind])) moves[input.code - first_vgpr_code] = kinds[input.kind].axis;
    }
    if (moves.empty() || !has(target_, Feature::packed_work_item_ids) || settings_[system_vgpr_workitem_id] == 0) {
      text_ += in_safe_order(std::move(moves), 'v');
      return;
    }
    moves.erase(0);
    for (const auto& [to, axis] : moves)
      text_ += format("v_bfe_u32 v{}, v0, {}, {}\n", to, axis * work_item_id_bits, work_item_id_bits);
    text_ += format("v_bfe_u32 v0, v0, 0, {}\n", work_item_id_bits);
  }

  Assembler& as_;
  const Target& target_;
  KernelBlock& block_;
  KernelSettings& settings_;
  Layout arrival_;
  std::string text_;
};

}  // namespace

void read_kernel_input(Assembler& as, KernelBlock& block) {
  const char* first = as.at = skip_space(as.at);
  const Value value = read_destination(as);
  const std::string_view where = between(first, as.at);
  expect(as, ',');
  const std::string_view name = read_name(as);
  const InputKind& kind = find_kind(as, name);
  expect_end(as);
  if (!has_field(as.target, kind.field))
    fail(as, name, format("{} has no {}; its scratch_ instructions need none", processor_name(as.target), name));
  if (value.dwords != kind.dwords || is_vector(value.code) != is_work_item_id(kind))
    fail(as, where,
         format("{} needs {} {}GPR{}", name, kind.dwords, is_work_item_id(kind) ? 'V' : 'S',
                kind.dwords > 1 ? "s" : ""));
  if (value.code < 2) fail(as, where, "s[0:1] points to the arguments");
  if (value.code == first_vgpr_code && kind.axis != 0) fail(as, where, "v0 holds workitem_id_x");
  for (const BlockInput& other : block.inputs) {
    if (&kinds[other.kind] == &kind) fail(as, name, format("this kernel already has {}", name));
    if (other.code < value.code + value.dwords && value.code < other.code + kinds[other.kind].dwords)
      fail(as, where, format("{} is already there", kinds[other.kind].name));
  }
  block.inputs.push_back({unsigned(&kind - kinds), value.code, position_of(as, name)});
}

std::string plan_inputs(Assembler& as, KernelBlock& block) { return Planner(as, block).plan(); }

}  // namespace wavesmith::core
