// The kernels that a metadata note describes. One table of keys serves MessagePack and code object v2's YAML.
#include <algorithm>

#include "object/metadata/tree.hpp"

namespace wavesmith::core {
namespace {

using Kind = Datum::Kind;

template <typename Record>
struct Key {
  std::string_view name;
  std::string_view v2_name;
  std::uint64_t Record::* number = nullptr;
  std::string Record::* text = nullptr;
};

constexpr Key<ArgumentMetadata> argument_keys[] = {
    {".offset", "Offset", &ArgumentMetadata::offset},
    {".size", "Size", &ArgumentMetadata::size},
    {".name", "Name", nullptr, &ArgumentMetadata::name},
    {".type_name", "TypeName", nullptr, &ArgumentMetadata::type_name},
    {".value_kind", "ValueKind", nullptr, &ArgumentMetadata::value_kind},
    {".address_space", "AddrSpaceQual", nullptr, &ArgumentMetadata::address_space},
    {".access", "AccQual", nullptr, &ArgumentMetadata::access},
};

constexpr Key<KernelMetadata> kernel_keys[] = {
    {".name", "Name", nullptr, &KernelMetadata::name},
    {".symbol", "SymbolName", nullptr, &KernelMetadata::symbol},
    {".kernarg_segment_size", "KernargSegmentSize", &KernelMetadata::kernarg_segment_size},
    {".kernarg_segment_align", "KernargSegmentAlign", &KernelMetadata::kernarg_segment_align},
    {".group_segment_fixed_size", "GroupSegmentFixedSize", &KernelMetadata::group_segment_fixed_size},
    {".private_segment_fixed_size", "PrivateSegmentFixedSize", &KernelMetadata::private_segment_fixed_size},
    {".wavefront_size", "WavefrontSize", &KernelMetadata::wavefront_size},
    {".sgpr_count", "NumSGPRs", &KernelMetadata::sgpr_count},
    {".vgpr_count", "NumVGPRs", &KernelMetadata::vgpr_count},
    {".agpr_count", "NumAGPRs", &KernelMetadata::agpr_count},
    {".sgpr_spill_count", "NumSpilledSGPRs", &KernelMetadata::sgpr_spill_count},
    {".vgpr_spill_count", "NumSpilledVGPRs", &KernelMetadata::vgpr_spill_count},
    {".max_flat_workgroup_size", "MaxFlatWorkGroupSize", &KernelMetadata::max_flat_workgroup_size},
    // PAL's names.
    {".entry_point", "", nullptr, &KernelMetadata::name},
    {".entry_point_symbol", "", nullptr, &KernelMetadata::symbol},
    {".lds_size", "", &KernelMetadata::group_segment_fixed_size},
    {".scratch_memory_size", "", &KernelMetadata::private_segment_fixed_size},
};

template <typename Record>
void set(Record& record, const Key<Record>& key, const Datum& value, std::string_view text) {
  if (key.number != nullptr && value.kind == Kind::natural) record.*key.number = value.value;
  if (key.text != nullptr && value.kind == Kind::text) record.*key.text = text;
}

// The visitors below get the head of each value, and return whether they have read what is inside it.

template <typename Visit>
bool read_map(MsgpackReader& reader, const Datum& head, Visit visit) {
  if (head.kind != Kind::map) return false;
  for (std::uint32_t i = 0; i < head.size; ++i) {
    const Datum key = reader.next();
    reader.skip_children(key);
    const Datum value = reader.next();
    if (!visit(reader.text(key), value)) reader.skip_children(value);
  }
  return true;
}

// Elements that are not maps with something in them describe nothing, and must not cost a record for each byte.
template <typename Visit>
bool read_maps(MsgpackReader& reader, const Datum& head, Visit visit) {
  if (head.kind != Kind::sequence) return false;
  for (std::uint32_t i = 0; i < head.size; ++i) {
    const Datum element = reader.next();
    if (element.kind != Kind::map || element.size == 0 || !visit(element)) reader.skip_children(element);
  }
  return true;
}

template <typename Record, std::size_t Count>
bool read_key(MsgpackReader& reader, Record& record, const Key<Record> (&keys)[Count], std::string_view name,
              const Datum& value) {
  for (const Key<Record>& key : keys) {
    if (key.name == name) set(record, key, value, reader.text(value));
  }
  return false;
}

bool read_arguments(MsgpackReader& reader, const Datum& list, std::vector<ArgumentMetadata>& arguments) {
  return read_maps(reader, list, [&](const Datum& map) {
    ArgumentMetadata argument;
    read_map(reader, map, [&](std::string_view key, const Datum& value) {
      return read_key(reader, argument, argument_keys, key, value);
    });
    if (!argument.value_kind.empty()) arguments.push_back(std::move(argument));
    return true;
  });
}

bool read_product(MsgpackReader& reader, const Datum& list, std::uint64_t& product) {
  if (list.kind != Kind::sequence) return false;
  product = 1;
  for (std::uint32_t i = 0; i < list.size; ++i) {
    const Datum factor = reader.next();
    reader.skip_children(factor);
    product *= factor.kind == Kind::natural ? factor.value : 0;
  }
  return true;
}

bool read_kernel(MsgpackReader& reader, const Datum& map, std::string_view name, bool with_arguments,
                 std::vector<KernelMetadata>& kernels) {
  KernelMetadata kernel{.name = std::string(name)};
  const bool read = read_map(reader, map, [&](std::string_view key, const Datum& value) {
    if (key == ".args") return with_arguments && read_arguments(reader, value, kernel.arguments);
    if (key == ".reqd_workgroup_size") return read_product(reader, value, kernel.required_workgroup_size);
    if (key == ".uses_dynamic_stack") kernel.uses_dynamic_stack = value.kind == Kind::boolean && value.value != 0;
    return read_key(reader, kernel, kernel_keys, key, value);
  });
  if (read && (!kernel.name.empty() || !kernel.symbol.empty())) kernels.push_back(std::move(kernel));
  return read;
}

bool read_pipeline(MsgpackReader& reader, const Datum& pipeline, std::vector<KernelMetadata>& kernels) {
  return read_map(reader, pipeline, [&](std::string_view part, const Datum& stages) {
    if (part != ".hardware_stages" && part != ".shader_functions") return false;
    return read_map(reader, stages, [&](std::string_view name, const Datum& stage) {
      return read_kernel(reader, stage, name, false, kernels);
    });
  });
}

template <typename Record, std::size_t Count>
void read_v2_keys(const MetadataTree& tree, const Datum& map, Record& record, const Key<Record> (&keys)[Count]) {
  for (const Key<Record>& key : keys) {
    if (const Datum* value = key.v2_name.empty() ? nullptr : tree.find(map, key.v2_name)) {
      set(record, key, *value, tree.text(*value));
    }
  }
}

// HiddenGlobalOffsetX becomes hidden_global_offset_x.
std::string snake_case(std::string_view name) {
  if (name == "HiddenMultiGridSyncArg") return "hidden_multigrid_sync_arg";
  std::string words;
  for (const char byte : name) {
    const bool capital = byte >= 'A' && byte <= 'Z';
    if (capital && !words.empty()) words += '_';
    words += capital ? char(byte | 32) : byte;
  }
  return words;
}

// Version 2 gives an argument's alignment instead of its offset.
std::vector<ArgumentMetadata> read_v2_arguments(const MetadataTree& tree, const Datum& list) {
  std::vector<ArgumentMetadata> arguments;
  std::uint64_t end = 0;
  for (const Datum& map : tree.children(list)) {
    if (tree.find(map, "ValueKind") == nullptr) continue;
    const Datum* align = tree.find(map, "Align");
    const std::uint64_t unit =
        align != nullptr && align->kind == Kind::natural ? std::max<std::uint64_t>(align->value, 1) : 1;
    ArgumentMetadata& argument = arguments.emplace_back();
    argument.offset = (end + unit - 1) / unit * unit;
    read_v2_keys(tree, map, argument, argument_keys);
    end = argument.offset + argument.size;
    argument.value_kind = snake_case(argument.value_kind);
    argument.address_space = snake_case(argument.address_space);
    argument.access = argument.access == "Default" ? "" : snake_case(argument.access);
  }
  return arguments;
}

}  // namespace

std::vector<KernelMetadata> read_kernel_metadata(Bytes note, bool with_arguments) {
  std::vector<KernelMetadata> kernels;
  MsgpackReader reader(note);
  read_map(reader, reader.next(), [&](std::string_view key, const Datum& list) {
    if (key != "amdhsa.kernels" && key != "amdpal.pipelines") return false;
    return read_maps(reader, list, [&](const Datum& map) {
      return key == "amdhsa.kernels" ? read_kernel(reader, map, "", with_arguments, kernels)
                                     : read_pipeline(reader, map, kernels);
    });
  });
  return kernels;
}

std::vector<KernelMetadata> read_v2_kernel_metadata(Bytes note, bool with_arguments) {
  const std::string_view text(reinterpret_cast<const char*>(note.data()), note.size());
  const MetadataTree tree = parse_yaml(text.substr(0, text.find('\0')), {.alias_growth = 0});
  std::vector<KernelMetadata> kernels;
  const Datum* list = tree.find(tree.root, "Kernels");
  if (list == nullptr) return kernels;
  for (const Datum& map : tree.children(*list)) {
    if (tree.find(map, "Name") == nullptr) continue;
    KernelMetadata& kernel = kernels.emplace_back();
    read_v2_keys(tree, map, kernel, kernel_keys);
    if (const Datum* code = tree.find(map, "CodeProps")) {
      read_v2_keys(tree, *code, kernel, kernel_keys);
      const Datum* dynamic = tree.find(*code, "IsDynamicCallStack");
      kernel.uses_dynamic_stack = dynamic != nullptr && dynamic->kind == Kind::boolean && dynamic->value != 0;
    }
    const Datum* arguments = tree.find(map, "Args");
    if (with_arguments && arguments != nullptr) kernel.arguments = read_v2_arguments(tree, *arguments);
  }
  return kernels;
}

}  // namespace wavesmith::core
