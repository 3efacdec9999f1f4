#include "object/kernel/describe.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <bit>

#include "base/format.hpp"
#include "base/io/sink.hpp"
#include "object/kernel/descriptor.hpp"
#include "object/kernel/kernel_code.hpp"
#include "object/kernel/pal_stages.hpp"
#include "object/metadata/tree.hpp"

namespace wavesmith::core {
namespace {

void take_metadata(Kernel& kernel, KernelMetadata& metadata) {
  if (metadata.wavefront_size != 0) kernel.wave_size = unsigned(metadata.wavefront_size);
  kernel.sgprs = unsigned(metadata.sgpr_count);
  kernel.vgprs = unsigned(metadata.vgpr_count);
  kernel.agprs = unsigned(metadata.agpr_count);
  kernel.spilled_sgprs = unsigned(metadata.sgpr_spill_count);
  kernel.spilled_vgprs = unsigned(metadata.vgpr_spill_count);
  kernel.lds_size = metadata.group_segment_fixed_size;
  kernel.scratch_size = metadata.private_segment_fixed_size;
  kernel.uses_dynamic_stack = metadata.uses_dynamic_stack;
  kernel.kernarg_size = metadata.kernarg_segment_size;
  kernel.max_workgroup_size = unsigned(metadata.max_flat_workgroup_size);
  for (ArgumentMetadata& argument : metadata.arguments) {
    kernel.arguments.push_back({std::move(argument.name), std::move(argument.type_name), std::move(argument.value_kind),
                                std::move(argument.address_space), std::move(argument.access), argument.offset,
                                argument.size});
  }
}

void take_descriptor(Kernel& kernel, const Target& target, Bytes bytes) {
  using enum KernelField;
  const KernelSettings settings = decode_descriptor(target, bytes);
  kernel.sgprs = unsigned(settings[next_free_sgpr]);
  kernel.vgprs = unsigned(settings[next_free_vgpr]);
  if (has_field(target, accum_offset))
    kernel.agprs = kernel.vgprs - std::min(kernel.vgprs, unsigned(settings[accum_offset]));
  kernel.lds_size = settings[group_segment_fixed_size];
  kernel.scratch_size = settings[private_segment_fixed_size];
  kernel.uses_dynamic_stack = settings[uses_dynamic_stack] != 0;
  kernel.kernarg_size = settings[kernarg_size];
}

void take_kernel_code(Kernel& kernel, Bytes bytes) {
  const KernelCode code = read_kernel_code(bytes);
  if (get_field(code, "wavefront_size") == 5) kernel.wave_size = 32;  // as a power of two
  if (get_field(code, "wavefront_size") == 6) kernel.wave_size = 64;
  kernel.sgprs = unsigned(get_field(code, "wavefront_sgpr_count"));
  kernel.vgprs = unsigned(get_field(code, "workitem_vgpr_count"));
  kernel.lds_size = get_field(code, "workgroup_group_segment_byte_size");
  kernel.scratch_size = get_field(code, "workitem_private_segment_byte_size");
  kernel.uses_dynamic_stack = get_field(code, "is_dynamic_callstack") != 0;
  kernel.kernarg_size = get_field(code, "kernarg_segment_byte_size");
}

MetadataValue plain_value(const MetadataTree& tree, const Datum& datum) {
  using Kind = MetadataValue::Kind;
  const auto bits = std::int64_t(datum.value);
  switch (datum.kind) {
    case Datum::Kind::negative: return {Kind::integer, bits};
    case Datum::Kind::natural: return {bits < 0 ? Kind::natural : Kind::integer, bits};
    case Datum::Kind::boolean: return {Kind::boolean, bits};
    case Datum::Kind::real: return {.kind = Kind::real, .real = std::bit_cast<double>(bits)};
    case Datum::Kind::text: return {.kind = Kind::text, .text = std::string(tree.text(datum))};
    default:
      if (!datum.is_container()) return {};
  }
  MetadataValue value{datum.kind == Datum::Kind::map ? Kind::map : Kind::list};
  for (const Datum& child : tree.children(datum)) {
    const bool is_key = value.kind == Kind::map && value.keys.size() == value.items.size();
    (is_key ? value.keys : value.items).push_back(plain_value(tree, child));
  }
  return value;
}

}  // namespace

std::vector<Kernel> describe_kernels(const ElfFile& file, const Target& target, std::span<const KernelSymbol> symbols,
                                     bool with_arguments) {
  std::vector<KernelMetadata> metadata = read_metadata_notes(file, with_arguments);
  if (metadata.empty() && target.os == Os::amdpal) metadata = read_pal_pair_counts(file);
  tsl::robin_map<std::string_view, KernelMetadata*> by_name(2 * metadata.size());
  for (KernelMetadata& entry : metadata) by_name.emplace(code_name(entry), &entry);

  std::vector<Kernel> kernels;
  kernels.reserve(symbols.size());
  for (const KernelSymbol& symbol : symbols) {
    Kernel& kernel =
        kernels.emplace_back(Kernel{std::string(symbol.name), symbol.entry, symbol.size, target.wave32 ? 32U : 64U});
    if (const auto found = by_name.find(symbol.name); found != by_name.end()) {
      take_metadata(kernel, *found->second);
      by_name.erase(found);
    } else if (symbol.kind == KernelSymbol::Kind::descriptor) {
      take_descriptor(kernel, target, symbol.descriptor);
    } else if (symbol.kind == KernelSymbol::Kind::kernel_code) {
      take_kernel_code(kernel, symbol.descriptor);
    }
    if (symbol.wave_size != 0) kernel.wave_size = symbol.wave_size;
    if (symbol.kind == KernelSymbol::Kind::descriptor) {
      kernel.wave_size = descriptor_is_wave32(target, symbol.descriptor) ? 32 : 64;
    }
  }
  return kernels;
}

std::vector<wavesmith::DescriptorField> descriptor_fields(const Target& target, const KernelSymbol& symbol) {
  std::vector<wavesmith::DescriptorField> fields;
  if (symbol.kind == KernelSymbol::Kind::descriptor) {
    for (const auto& [name, value] : named_fields(target, decode_descriptor(target, symbol.descriptor))) {
      fields.push_back({name, value});
    }
  } else if (symbol.kind == KernelSymbol::Kind::kernel_code) {
    const KernelCode code = read_kernel_code(symbol.descriptor);
    for (const KernelCodeField& field : kernel_code_fields()) {
      fields.push_back({field.name, std::int64_t(get_field(code, field))});
    }
  }
  return fields;
}

std::vector<MetadataValue> metadata_values(const ElfFile& file, const MetadataLimits& limits) {
  std::vector<MetadataValue> values;
  for (const ElfNote& note : file.notes()) {
    if (!is_metadata(note)) continue;
    const std::string_view text = text_of(note.data);
    const MetadataTree tree =
        note.type == note_hsa_metadata ? parse_yaml(text.substr(0, text.find('\0')), limits, MetadataStyle::as_written)
        : note.type == note_pal_metadata ? parse_yaml(format("[{}]", pal_pairs_to_text(note.data)), limits)
                                         : parse_msgpack(note.data, limits);
    values.push_back(plain_value(tree, tree.root));
  }
  return values;
}

std::string metadata_text(const ElfFile& file, const Target& target, const MetadataLimits& limits) {
  const auto kind = target.os == Os::amdpal ? MetadataKind::pal : MetadataKind::hsa;
  std::string yaml;
  for (const ElfNote& note : file.notes()) {
    if (!is_metadata(note)) continue;
    const std::string_view text = text_of(note.data);
    if (note.type == note_hsa_metadata) {
      yaml += text.substr(0, text.find('\0'));
    } else if (note.type == note_pal_metadata) {
      yaml += format("---\n[{}]\n...\n", pal_pairs_to_text(note.data));
    } else {
      yaml += metadata_to_yaml(note.data, kind, limits);
    }
  }
  return yaml;
}

}  // namespace wavesmith::core
