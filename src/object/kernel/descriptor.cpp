// Most fields are bits that a directive sets as they are. The rest are register counts, which the descriptor holds in
// blocks. Decoding picks legal settings that come as close as they can, and forces whatever bits still differ.
#include "object/kernel/descriptor.hpp"

#include <algorithm>
#include <cstring>

#include "base/format.hpp"

namespace wavesmith::core {
namespace {

using enum KernelField;

constexpr std::uint8_t rsrc3 = 44, rsrc1 = 48, rsrc2 = 52, enables = 56;

enum class Kind : std::uint8_t { plain, at_once, derived };

struct Row {
  char name[48];
  std::uint8_t word, bit, width, initial, user_sgprs;
  Kind kind;
  int feature;
};

constexpr int always = -1;
#define with(feature) int(Feature::feature)
#define FIELD(name, word, bit, width, initial, sgprs, kind, present) \
  {#name, word, bit, width, initial, sgprs, Kind::kind, present},
constexpr Row rows[] = {
#include "object/kernel/descriptor_fields.def"
};
#undef FIELD
#undef with

const Row& row_of(KernelField field) { return rows[unsigned(field)]; }

template <typename Visit>
void for_each_field(const Target& target, Visit visit) {
  for (unsigned i = 0; i < kernel_field_count; ++i) {
    if (has_field(target, KernelField(i))) visit(KernelField(i), rows[i]);
  }
}

// The largest number that the field's bits hold.
std::int64_t largest(const Target& target, KernelField field) {
  int width = row_of(field).width;
  if (field == user_sgpr_count) width = value_of(target, Property::user_sgpr_count_bits);
  if (field == inst_pref_size) width = value_of(target, Property::prefetch_size_bits);
  return (std::int64_t(1) << width) - 1;
}

std::int64_t most_user_sgprs(const Target& target) {
  return has(target, Quirk::user_sgpr_limit) ? value_of(target, Property::user_sgprs)
                                             : largest(target, user_sgpr_count);
}

std::int64_t stored_value(const Target& target, Bytes bytes, KernelField field) {
  return load<std::uint32_t>(&bytes[row_of(field).word]) >> row_of(field).bit & largest(target, field);
}

void require_whole(Bytes bytes) {
  if (bytes.size() < descriptor_size)
    throw_error("a kernel descriptor has 64 bytes, but this one has {}", bytes.size());
}

// Blocks are stored less one, and a kernel always gets at least one.
std::int64_t blocks_for(std::int64_t registers, int block) {
  return (std::max<std::int64_t>(registers, 1) - 1) / block;
}

int vgpr_block(const Target& target, const KernelSettings& settings) {
  return value_of(target, Property::vgpr_block_wave64) * (settings[wavefront_size32] != 0 ? 2 : 1);
}

int special_sgprs(const Target& target, const KernelSettings& settings) {
  if (settings[reserve_flat_scratch] != 0) return value_of(target, Property::sgprs_through_flat_scratch);
  if (settings[reserve_xnack_mask] != 0) return 4;
  return settings[reserve_vcc] != 0 ? 2 : 0;
}

int most_sgprs(const Target& target, const KernelSettings& settings) {
  const int fixed = value_of(target, Property::fixed_sgprs);
  const int limit = fixed != 0 ? fixed : value_of(target, Property::sgprs);
  return limit - (has(target, Feature::special_sgprs_within_limit) ? special_sgprs(target, settings) : 0);
}

std::int64_t implied_user_sgprs(const KernelSettings& settings) {
  std::int64_t sum = 0;
  for (unsigned i = 0; i < kernel_field_count; ++i) {
    if (rows[i].user_sgprs != 0) sum += rows[i].user_sgprs * settings.values[i];
  }
  return sum;
}

// What goes into the field's bits, before it is cut to their width.
std::int64_t value_to_store(const Target& target, const KernelSettings& settings, KernelField field) {
  std::int64_t value = settings[field];
  switch (field) {
    case user_sgpr_count: return settings.is_given(field) ? value : implied_user_sgprs(settings);
    case next_free_vgpr: return blocks_for(value, vgpr_block(target, settings));
    case accum_offset: return blocks_for(value, 4);
    case next_free_sgpr:
      if (!has(target, Feature::allocated_sgprs)) return 0;
      if (const int fixed = value_of(target, Property::fixed_sgprs)) return blocks_for(fixed, 8);
      if (settings[user_sgpr_kernarg_preload_length] != 0) {  // preloaded arguments need room, used or not
        value = std::max(value, value_to_store(target, settings, user_sgpr_count));
      }
      return blocks_for(std::int64_t(std::uint64_t(value) + special_sgprs(target, settings)), 8);
    default: return value;
  }
}

bool is_known(const KernelSettings& settings, KernelField field) {
  return (settings.unknown & settings.bit(field)) == 0;
}

std::optional<SettingsProblem> check_vgprs(const Target& target, const KernelSettings& settings) {
  const std::int64_t shared = settings[shared_vgpr_count];
  if (shared != 0 && settings.is_given(wavefront_size32) && settings[wavefront_size32] != 0) {
    return SettingsProblem{shared_vgpr_count, "only wave64 kernels can share VGPRs"};
  }
  if (!is_known(settings, next_free_vgpr)) return std::nullopt;
  const std::int64_t vgprs = settings[next_free_vgpr];
  const std::int64_t blocks = value_to_store(target, settings, next_free_vgpr);
  if (blocks > 63) {
    return SettingsProblem{next_free_vgpr, format("{} VGPRs are too many: a descriptor for {} can ask for {}", vgprs,
                                                  processor_name(target), 64 * vgpr_block(target, settings))};
  }
  if (shared * 2 + blocks > 63) {
    return SettingsProblem{shared_vgpr_count,
                           format("{} VGPRs and {} shared ones are more than 256", vgprs, shared * 8)};
  }
  if (is_known(settings, accum_offset) && settings[accum_offset] > (blocks_for(vgprs, 4) + 1) * 4) {
    return SettingsProblem{accum_offset, format("the AGPRs start at {}, but .amdhsa_next_free_vgpr is only {}; it "
                                                "counts VGPRs and AGPRs together",
                                                settings[accum_offset], vgprs)};
  }
  return std::nullopt;
}

std::optional<SettingsProblem> check_sgprs(const Target& target, const KernelSettings& settings) {
  const bool limit_is_known = !has(target, Feature::special_sgprs_within_limit) ||
                              (is_known(settings, reserve_vcc) && is_known(settings, reserve_flat_scratch));
  if (has(target, Feature::allocated_sgprs) && is_known(settings, next_free_sgpr) && limit_is_known &&
      settings[next_free_sgpr] > most_sgprs(target, settings)) {
    return SettingsProblem{next_free_sgpr,
                           format("{} SGPRs are too many: this kernel can have {} on {}", settings[next_free_sgpr],
                                  most_sgprs(target, settings), processor_name(target))};
  }
  const std::int64_t implied = implied_user_sgprs(settings);
  if (settings.is_given(user_sgpr_count) && is_known(settings, user_sgpr_count) &&
      settings[user_sgpr_count] < implied) {
    return SettingsProblem{user_sgpr_count, format("the enabled user SGPRs take {} registers, but their count is {}",
                                                   implied, settings[user_sgpr_count])};
  }
  if (settings.is_given(user_sgpr_count) && settings[user_sgpr_count] > most_user_sgprs(target)) {
    return SettingsProblem{user_sgpr_count, format("{} has at most {} user SGPRs, not {}", processor_name(target),
                                                   most_user_sgprs(target), settings[user_sgpr_count])};
  }
  const std::int64_t words = settings[user_sgpr_kernarg_preload_length];
  const std::int64_t end = 4 * (words + settings[user_sgpr_kernarg_preload_offset]);
  if (words != 0 && settings[kernarg_size] != 0 && end > settings[kernarg_size]) {
    return SettingsProblem{
        user_sgpr_kernarg_preload_length,
        format("the preloaded arguments end at byte {}, but .amdhsa_kernarg_size is {}", end, settings[kernarg_size])};
  }
  if (implied > most_user_sgprs(target)) {
    return SettingsProblem{user_sgpr_kernarg_preload_length,
                           format("the enabled user SGPRs take {} registers, which is too many", implied)};
  }
  return std::nullopt;
}

// Turns stored block counts into the largest register counts that give them.
void widen_register_counts(const Target& target, KernelSettings& settings) {
  settings.set(next_free_vgpr, (settings[next_free_vgpr] + 1) * vgpr_block(target, settings));
  if (has_field(target, accum_offset)) {
    settings.set(accum_offset, std::min((settings[accum_offset] + 1) * 4, settings[next_free_vgpr]));
  }
  const std::int64_t allocated = (settings[next_free_sgpr] + 1) * 8 - special_sgprs(target, settings);
  const std::int64_t most = most_sgprs(target, settings);
  settings.set(next_free_sgpr, has(target, Feature::allocated_sgprs) ? std::min(allocated, most) : most);
}

void force_differences(const Target& target, Bytes wanted, KernelSettings& settings) {
  const Descriptor made = encode_descriptor(target, settings);
  for (std::uint32_t offset = 0; offset < descriptor_size; offset += 4) {
    if (offset / 8 == descriptor_entry_offset / 8) continue;
    const auto word = load<std::uint32_t>(&wanted[offset]);
    std::uint32_t mask = word ^ load<std::uint32_t>(&made[offset]);
    if (mask == 0) continue;
    // A field is forced whole, so that editing its directive can't mix two values.
    for_each_field(target, [&](KernelField field, const Row& row) {
      const auto bits = std::uint32_t(largest(target, field) << row.bit);
      if (row.word == offset && (mask & bits) != 0) mask |= bits;
    });
    settings.forced.push_back({offset, mask, word & mask});
  }
}

std::string describe_forced(const Target& target, const ForcedBits& forced) {
  std::string text = "reserved";
  if (forced.offset == rsrc1 || forced.offset == rsrc2 || forced.offset == rsrc3) {
    text = format("compute_pgm_rsrc{}", forced.offset == rsrc3 ? 3 : forced.offset == rsrc2 ? 2 : 1);
  }
  for_each_field(target, [&](KernelField field, const Row& row) {
    if (row.word != forced.offset || (forced.mask >> row.bit & largest(target, field)) == 0) return;
    const bool unused = field == next_free_sgpr && !has(target, Feature::allocated_sgprs);
    text += unused ? ": an SGPR count, which this processor ignores" : format(": overrides {}", row.name);
  });
  return text;
}

}  // namespace

std::string_view field_name(KernelField field) { return row_of(field).name; }

std::optional<KernelField> find_kernel_field(std::string_view name) {
  if (name.empty() || name.size() >= sizeof(Row::name)) return std::nullopt;
  for (unsigned i = 0; i < kernel_field_count; ++i) {
    const char* known = rows[i].name;
    if (known[name.size()] == '\0' && known[name.size() - 1] == name.back() && name == known) return KernelField(i);
  }
  return std::nullopt;
}

bool has_field(const Target& target, KernelField field) {
  return row_of(field).feature == always || has(target, Feature(row_of(field).feature));
}

bool is_needed_at_once(KernelField field) { return row_of(field).kind == Kind::at_once; }

KernelSettings default_settings(const Target& target) {
  KernelSettings settings;
  const auto preset = [&](KernelField field, std::int64_t value) { settings.values[unsigned(field)] = value; };
  for_each_field(target, [&](KernelField field, const Row& row) { preset(field, row.initial); });
  preset(reserve_flat_scratch, 1);  // also where no directive can turn it off
  preset(reserve_xnack_mask,
         int(target.xnack == Setting::any || target.xnack == Setting::on || has(target, Quirk::no_xnack_setting)));
  preset(wavefront_size32, int(target.wave32 || !has(target, Feature::wave64)));
  preset(workgroup_processor_mode, int(!target.cumode));
  preset(tg_split, int(target.tgsplit));
  return settings;
}

std::string check_field(const Target& target, KernelField field, std::int64_t value) {
  std::int64_t most = largest(target, field);
  switch (field) {
    case next_free_vgpr:
    case next_free_sgpr: most = INT64_MAX; break;
    case reserve_vcc:
    case reserve_flat_scratch: most = 1; break;
    case user_sgpr_kernarg_preload_length: most = value_of(target, Property::user_sgprs); break;
    case accum_offset:
      if (value >= 4 && value <= 256 && value % 4 == 0) return {};
      return format(".amdhsa_accum_offset must be a multiple of 4 from 4 to 256, not {}", value);
    case reserve_xnack_mask:
      if (value == default_settings(target)[field]) return {};
      return format(".amdhsa_reserve_xnack_mask must be {} for the target {}", default_settings(target)[field],
                    target_id(target));
    default: break;
  }
  if (value >= 0 && value <= most) return {};
  if (most == INT64_MAX) return format(".amdhsa_{} can't be negative, but is {}", field_name(field), value);
  return format(".amdhsa_{} must be {} {}, not {}", field_name(field), most == 1 ? "0 or" : "from 0 to", most, value);
}

std::optional<SettingsProblem> check_settings(const Target& target, const KernelSettings& settings) {
  for (const KernelField field : {next_free_vgpr, next_free_sgpr, accum_offset}) {
    if (has_field(target, field) && !settings.is_given(field)) {
      return SettingsProblem{field, format("the kernel needs .amdhsa_{}", field_name(field))};
    }
  }
  if (auto problem = check_vgprs(target, settings)) return problem;
  return check_sgprs(target, settings);
}

Descriptor encode_descriptor(const Target& target, const KernelSettings& settings) {
  Descriptor bytes{};
  const auto place = [&](std::uint32_t offset, std::uint64_t mask, std::uint64_t value) {
    store(&bytes[offset], std::uint32_t((load<std::uint32_t>(&bytes[offset]) & ~mask) | (value & mask)));
  };
  for_each_field(target, [&](KernelField field, const Row& row) {
    place(row.word, largest(target, field) << row.bit,
          std::uint64_t(value_to_store(target, settings, field)) << row.bit);
  });
  for (const ForcedBits& forced : settings.forced) place(forced.offset, forced.mask, forced.value);
  return bytes;
}

KernelSettings decode_descriptor(const Target& target, Bytes bytes) {
  require_whole(bytes);
  KernelSettings settings = default_settings(target);
  for_each_field(target, [&](KernelField field, const Row& row) {
    settings.set(field, row.width == 0 ? settings[field] : stored_value(target, bytes, field));
  });
  widen_register_counts(target, settings);
  if (settings[user_sgpr_kernarg_preload_length] > value_of(target, Property::user_sgprs)) {
    settings.set(user_sgpr_kernarg_preload_length, 0);
  }
  // After widening, only three fields can be to blame, and each repair is final.
  while (const auto problem = check_settings(target, settings)) {
    const bool too_many = implied_user_sgprs(settings) > most_user_sgprs(target);
    if (problem->field == user_sgpr_count && !too_many) {
      settings.set(user_sgpr_count, implied_user_sgprs(settings));
    } else {
      settings.set(problem->field == shared_vgpr_count ? shared_vgpr_count : user_sgpr_kernarg_preload_length, 0);
    }
  }
  force_differences(target, bytes, settings);
  return settings;
}

std::int64_t descriptor_field(const Target& target, Bytes bytes, KernelField field) {
  require_whole(bytes);
  return has_field(target, field) ? stored_value(target, bytes, field) : 0;
}

std::int64_t descriptor_entry(Bytes bytes) {
  require_whole(bytes);
  return load<std::int64_t>(&bytes[descriptor_entry_offset]);
}

bool descriptor_is_wave32(const Target& target, Bytes bytes) {
  require_whole(bytes);
  if (!has(target, Feature::wave64)) return true;
  return has_field(target, wavefront_size32) && stored_value(target, bytes, wavefront_size32) != 0;
}

std::vector<NamedField> named_fields(const Target& target, const KernelSettings& settings) {
  std::vector<NamedField> fields;
  for_each_field(target, [&](KernelField field, const Row& row) {
    // It says nothing about the kernel, and must agree with the target anyway.
    if (field != reserve_xnack_mask) fields.push_back({row.name, settings[field]});
  });
  return fields;
}

std::string print_settings(const Target& target, const KernelSettings& settings, std::string_view indent,
                           std::span<const std::string> texts) {
  std::string lines;
  for_each_field(target, [&](KernelField field, const Row& row) {
    if (field == reserve_xnack_mask) return;
    const bool has_text = !texts.empty() && !texts[unsigned(field)].empty();
    const std::int64_t value = field == user_sgpr_count ? value_to_store(target, settings, field) : settings[field];
    if (field == uses_dynamic_stack && target.code_object_version < 5 && value == 0 && !has_text) return;
    lines.append(indent).append(".amdhsa_").append(row.name).append(" ");
    lines.append(has_text ? texts[unsigned(field)] : std::to_string(value)).append("\n");
  });
  for (const ForcedBits& forced : settings.forced) {
    lines += format("{}{} {}, {:#x}, {:#x}  // {}\n", indent, forced_bits_directive, forced.offset, forced.mask,
                    forced.value, describe_forced(target, forced));
  }
  return lines;
}

}  // namespace wavesmith::core
