#include "object/kernel/pal_stages.hpp"

#include <algorithm>
#include <map>

#include "base/format.hpp"
#include "object/metadata/tree.hpp"

namespace wavesmith::core {
namespace {

struct Stage {
  std::string_view name;
  std::uint32_t resources;  // its PGM_RSRC1, which every pipeline with this stage sets
  std::uint32_t control;    // the register with its W32_EN
  unsigned wave32_bit;
};

constexpr std::uint32_t dispatch_initiator = 0x2e00, pixel_input_control = 0xa1b6, stages_enable = 0xa2d5;
constexpr Stage stages[] = {
    {"cs", 0x2e12, dispatch_initiator, 15}, {"ps", 0x2c0a, pixel_input_control, 15}, {"hs", 0x2d0a, stages_enable, 21},
    {"gs", 0x2c8a, stages_enable, 22},      {"vs", 0x2c4a, stages_enable, 23},
};

using Registers = std::map<std::uint64_t, std::uint64_t>;
using Sizes = std::map<std::string, unsigned, std::less<>>;  // by the name of the entry point

// A register that the metadata leaves out is 0.
unsigned size_in(const Registers& registers, const Stage& stage, bool described) {
  const auto control = registers.find(stage.control);
  const bool wave32 = control != registers.end() && (control->second >> stage.wave32_bit & 1) != 0;
  const bool own_control = control != registers.end() && (described || stage.control != stages_enable);
  return wave32 ? 32 : own_control || registers.contains(stage.resources) ? 64 : 0;
}

std::string usual_entry(std::string_view stage) { return format("_amdgpu_{}_main", stage); }

Registers registers_in(Bytes note) {
  Registers registers;
  for (std::size_t at = 0; at + 8 <= note.size(); at += 8)
    registers[load<std::uint32_t>(&note[at])] |= load<std::uint32_t>(&note[at + 4]);
  return registers;
}

void read_pairs(Bytes note, Sizes& sizes) {
  const Registers registers = registers_in(note);
  for (const Stage& stage : stages) {
    if (const unsigned size = size_in(registers, stage, false)) sizes[usual_entry(stage.name)] = size;
  }
}

void read_pipeline(const MetadataTree& tree, const Datum& pipeline, Sizes& sizes) {
  const auto find = [&](const Datum* map, std::string_view key) { return map == nullptr ? map : tree.find(*map, key); };
  Registers registers;
  if (const Datum* map = tree.find(pipeline, ".registers"); map != nullptr && map->kind == Datum::Kind::map) {
    const std::span<const Datum> pairs = tree.children(*map);
    for (std::size_t i = 0; i < pairs.size(); i += 2) {
      if (pairs[i].is_integer() && pairs[i + 1].is_integer()) registers[pairs[i].value] = pairs[i + 1].value;
    }
  }
  const auto add = [&](const Datum* map, const std::string& usual_name, unsigned size) {
    const Datum* stated = find(map, ".wavefront_size");
    if (stated != nullptr && stated->is_integer() && (stated->value == 32 || stated->value == 64))
      size = unsigned(stated->value);
    if (size == 0) return;
    sizes.emplace(usual_name, size);
    for (const char* key : {".entry_point", ".entry_point_symbol"}) {
      if (const Datum* name = find(map, key)) sizes[std::string(tree.text(*name))] = size;
    }
  };
  const Datum* described = tree.find(pipeline, ".hardware_stages");
  for (const Stage& stage : stages) {
    const Datum* map = find(described, format(".{}", stage.name));
    add(map, usual_entry(stage.name), size_in(registers, stage, map != nullptr));
  }
  for (const std::string_view merged : {"ls", "es"})
    add(find(described, format(".{}", merged)), usual_entry(merged), 0);
  if (const Datum* map = tree.find(pipeline, ".shader_functions"); map != nullptr && map->kind == Datum::Kind::map) {
    const std::span<const Datum> pairs = tree.children(*map);
    for (std::size_t i = 0; i < pairs.size(); i += 2) add(&pairs[i + 1], std::string(tree.text(pairs[i])), 0);
  }
}

Sizes read_sizes(const ElfFile& file) {
  Sizes sizes;
  for (const ElfNote& note : file.notes()) {
    if (!is_metadata(note)) continue;
    if (note.type == note_pal_metadata) read_pairs(note.data, sizes);
    if (note.type != note_amdgpu_metadata) continue;
    const MetadataTree tree = parse_msgpack(note.data, {});
    if (const Datum* pipelines = tree.find(tree.root, "amdpal.pipelines")) {
      for (const Datum& pipeline : tree.children(*pipelines)) read_pipeline(tree, pipeline, sizes);
    }
  }
  return sizes;
}

}  // namespace

EntryPoints pal_entry_points(const ElfFile& file) {
  EntryPoints names{usual_entry("ls"), usual_entry("es")};
  for (const Stage& stage : stages) names.insert(usual_entry(stage.name));
  try {
    for (const KernelMetadata& stage : read_metadata_notes(file, false)) names.emplace(code_name(stage));
  } catch (const Error&) {
    return names;  // whoever shows the note reports it
  }
  return names;
}

// Keys above all registers hold each count for the seven stages in a row.
std::vector<KernelMetadata> read_pal_pair_counts(const ElfFile& file) {
  constexpr std::uint64_t vgprs = 0x10000021, sgprs = 0x10000028, scratch = 0x10000044;
  std::vector<KernelMetadata> found;
  for (const ElfNote& note : file.notes()) {
    if (!is_metadata(note) || note.type != note_pal_metadata) continue;
    Registers values = registers_in(note.data);
    unsigned number = 0;
    for (const std::string_view stage : {"ls", "hs", "es", "gs", "vs", "ps", "cs"}) {
      found.push_back({.name = usual_entry(stage),
                       .private_segment_fixed_size = values[scratch + number],
                       .sgpr_count = values[sgprs + number],
                       .vgpr_count = values[vgprs + number]});
      ++number;
    }
    break;  // a pipeline has one such note
  }
  return found;
}

void find_pal_wave_sizes(const ElfFile& file, std::span<KernelSymbol> kernels) {
  const std::optional<Target> target = target_of(file.identity());
  if (!target || !has(*target, Feature::wave32) || !has(*target, Feature::wave64)) return;
  Sizes sizes;
  try {
    sizes = read_sizes(file);
  } catch (const Error&) {
    return;  // the code can still be listed, and whoever shows the note reports it
  }
  if (sizes.empty()) return;
  const unsigned first = sizes.begin()->second;
  const bool shared = std::ranges::all_of(sizes, [&](const auto& each) { return each.second == first; });
  for (KernelSymbol& kernel : kernels) {
    if (kernel.kind != KernelSymbol::Kind::function) continue;
    const auto found = sizes.find(kernel.name);
    kernel.wave_size = found != sizes.end() ? found->second : shared ? first : 0;
  }
}

}  // namespace wavesmith::core
