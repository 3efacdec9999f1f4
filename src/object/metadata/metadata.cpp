// Metadata tells the runtime how to launch each kernel. A source has it as YAML, and an object as a note in
// MessagePack. Both are spellings of one tree (tree.hpp):
//
//   amdhsa.version: [1, 2]   <->   map { "amdhsa.version": sequence { 1, 2 } }   <->   81 ae "amdhsa.version" 92 01 02
//
// parse.cpp and print.cpp go between YAML and the tree, and msgpack.cpp between the tree and the note. A map's keys are
// sorted, as LLVM sorts them, so the bytes do not depend on the order in the source. This file checks the tree against
// tables of what the runtimes require; keys that no rule names may hold anything.
//
// Listing kernels needs only a few keys of a large note, so kernels.cpp reads those in one pass, and builds no tree.
#include "object/metadata/metadata.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <compare>

#include "base/format.hpp"
#include "base/name_table.hpp"
#include "base/spelling.hpp"
#include "object/metadata/tree.hpp"

namespace wavesmith::core {
namespace {

using Kind = Datum::Kind;

enum class Shape : std::uint8_t { text, integer, boolean, texts, two_integers, three_integers, kernels, arguments };

struct Rule {
  std::string_view key;
  Shape shape;
  bool required = false;
  std::string_view choices;  // with `|` before and after each
};

constexpr bool required = true;
constexpr std::string_view accesses = "|read_only|write_only|read_write|";

constexpr Rule argument_rules[] = {
    {".size", Shape::integer, required},
    {".offset", Shape::integer, required},
    {".value_kind", Shape::text, required,
     "|by_value|global_buffer|dynamic_shared_pointer|sampler|image|pipe|queue|hidden_block_count_x|"
     "hidden_block_count_y|hidden_block_count_z|hidden_group_size_x|hidden_group_size_y|hidden_group_size_z|"
     "hidden_remainder_x|hidden_remainder_y|hidden_remainder_z|hidden_global_offset_x|hidden_global_offset_y|"
     "hidden_global_offset_z|hidden_grid_dims|hidden_none|hidden_printf_buffer|hidden_hostcall_buffer|hidden_heap_v1|"
     "hidden_default_queue|hidden_completion_action|hidden_multigrid_sync_arg|hidden_dynamic_lds_size|"
     "hidden_private_base|hidden_shared_base|hidden_queue_ptr|"},
    {".name", Shape::text},
    {".type_name", Shape::text},
    {".pointee_align", Shape::integer},
    {".address_space", Shape::text, false, "|private|global|constant|local|generic|region|"},
    {".access", Shape::text, false, accesses},
    {".actual_access", Shape::text, false, accesses},
    {".is_const", Shape::boolean},
    {".is_restrict", Shape::boolean},
    {".is_volatile", Shape::boolean},
    {".is_pipe", Shape::boolean},
};

constexpr Rule kernel_rules[] = {
    {".name", Shape::text, required},
    {".symbol", Shape::text, required},
    {".kernarg_segment_size", Shape::integer, required},
    {".kernarg_segment_align", Shape::integer, required},
    {".group_segment_fixed_size", Shape::integer, required},
    {".private_segment_fixed_size", Shape::integer, required},
    {".wavefront_size", Shape::integer, required},
    {".sgpr_count", Shape::integer, required},
    {".vgpr_count", Shape::integer, required},
    {".max_flat_workgroup_size", Shape::integer, required},
    {".args", Shape::arguments},
    {".language", Shape::text, false, "|OpenCL C|OpenCL C++|HCC|HIP|OpenMP|Assembler|"},
    {".language_version", Shape::two_integers},
    {".reqd_workgroup_size", Shape::three_integers},
    {".workgroup_size_hint", Shape::three_integers},
    {".cluster_dims", Shape::three_integers},
    {".vec_type_hint", Shape::text},
    {".device_enqueue_symbol", Shape::text},
    {".sgpr_spill_count", Shape::integer},
    {".vgpr_spill_count", Shape::integer},
    {".uses_dynamic_stack", Shape::boolean},
    {".workgroup_processor_mode", Shape::integer},
    {".uniform_work_group_size", Shape::integer},
};

constexpr Rule document_rules[] = {
    {"amdhsa.version", Shape::two_integers, required},
    {"amdhsa.kernels", Shape::kernels, required},
    {"amdhsa.printf", Shape::texts},
};

std::string describe(const MetadataTree& tree, const Datum& datum) {
  switch (datum.kind) {
    case Kind::text: return format("'{}'", tree.text(datum));
    case Kind::map: return "a map";
    case Kind::sequence: return datum.size == 0 ? "empty" : format("a list of {}", datum.size);
    case Kind::boolean: return "a boolean";
    case Kind::nil: return "nil";
    case Kind::real: return "a floating-point number";
    default: return "an integer";
  }
}

Datum& edit(MetadataTree& tree, const Datum& datum) { return tree.data[&datum - tree.data.data()]; }

void check_choice(const MetadataTree& tree, const Rule& rule, const Datum& value) {
  const std::string_view text = tree.text(value);
  for (std::string_view rest = rule.choices; rest.size() > text.size() + 1; rest.remove_prefix(rest.find('|', 1))) {
    if (rest[text.size() + 1] == '|' && rest.substr(1, rest.find('|', 1) - 1) == text) return;
  }
  std::vector<std::string_view> choices;
  std::string all;
  for (std::string_view rest = rule.choices.substr(1); !rest.empty(); rest.remove_prefix(rest.find('|') + 1)) {
    all += format("{}{}", all.empty() ? "; it may be " : ", ", choices.emplace_back(rest.substr(0, rest.find('|'))));
  }
  const std::string hint = suggestion(text, choices);
  refuse(value, format("'{}' is not a valid {}{}", text, rule.key, hint.empty() ? all : hint));
}

void check_scalar(MetadataTree& tree, const Rule& rule, Shape shape, const Datum& value) {
  if (shape == Shape::text) {
    if (value.kind != Kind::text) {
      refuse(value, format("{} must be a string, not {}{}", rule.key, describe(tree, value),
                           value.is_container() ? "" : "; write !str before it, since quotes don't make it one"));
    }
    if (!rule.choices.empty()) check_choice(tree, rule, value);
    return;
  }
  // As in LLVM, a number that was tagged as a string becomes a number again.
  const Datum meant = value.kind == Kind::text ? classify_scalar(tree.text(value)) : value;
  if (shape == Shape::boolean ? meant.kind != Kind::boolean : !meant.is_integer()) {
    refuse(value, format("{} must be {}, not {}", rule.key, shape == Shape::boolean ? "true or false" : "an integer",
                         describe(tree, value)));
  }
  edit(tree, value) = meant;
}

void check_map(MetadataTree& tree, const Datum& map, std::span<const Rule> rules, std::string_view what);

void check_value(MetadataTree& tree, const Rule& rule, const Datum& value) {
  if (rule.shape < Shape::texts) return check_scalar(tree, rule, rule.shape, value);
  const unsigned size = rule.shape == Shape::two_integers ? 2 : rule.shape == Shape::three_integers ? 3 : 0;
  if (value.kind != Kind::sequence || (size != 0 && value.size != size)) {
    refuse(value, format("{} must be a list{}, not {}", rule.key, size == 0 ? "" : format(" of {} integers", size),
                         describe(tree, value)));
  }
  for (const Datum& element : tree.children(value)) {
    switch (rule.shape) {
      case Shape::kernels: check_map(tree, element, kernel_rules, "this kernel"); break;
      case Shape::arguments: check_map(tree, element, argument_rules, "this argument"); break;
      default: check_scalar(tree, rule, size == 0 ? Shape::text : Shape::integer, element); break;
    }
  }
}

[[noreturn]] void refuse_missing(const MetadataTree& tree, const Datum& map, std::span<const Rule> rules,
                                 std::string_view key, std::string_view what) {
  const auto pairs = tree.children(map);
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    const std::string_view given = tree.text(pairs[i]);
    const bool known = std::any_of(rules.begin(), rules.end(), [&](const Rule& rule) { return rule.key == given; });
    if (!known && !closest_spelling(given, {&key, 1}).empty()) {
      refuse(pairs[i], format("{} lacks the key {}; is '{}' a slip for it?", what, key, given));
    }
  }
  refuse(map, format("{} lacks the key {}", what, key));
}

void check_map(MetadataTree& tree, const Datum& map, std::span<const Rule> rules, std::string_view what) {
  if (map.kind != Kind::map) refuse(map, format("{} must be a map, not {}", what, describe(tree, map)));
  for (const Rule& rule : rules) {
    if (const Datum* value = tree.find(map, rule.key)) {
      check_value(tree, rule, *value);
    } else if (rule.required) {
      refuse_missing(tree, map, rules, rule.key, what);
    }
  }
}

// A copy of a map, or of an empty value, in which `key` holds what `change` makes of its value.
template <typename Change>
Datum with_changed(MetadataTree& tree, Datum map, std::string_view key, Change change) {
  if (map.kind != Kind::map && (map.kind != Kind::sequence || map.size != 0)) {
    refuse(map, format("expected a map with the key {}, not {}", key, describe(tree, map)));
  }
  std::vector<Datum> pairs(tree.children(map).begin(), tree.children(map).end());
  const Datum* found = tree.find(map, key);
  const std::size_t index = found != nullptr ? found - tree.children(map).data() : pairs.size() + 1;
  if (found == nullptr) pairs.insert(pairs.end(), {tree.add_text(key), Datum{Kind::sequence}});
  pairs[index] = change(pairs[index]);
  tree.sort_pairs(pairs);
  return tree.add_container(Kind::map, pairs);
}

// A register's key may have its name after the number: "0x2c0a (SPI_SHADER_PGM_RSRC1_PS)".
Datum register_number(const MetadataTree& tree, const Datum& key) {
  if (key.kind != Kind::text) return key;
  const std::string_view text = tree.text(key);
  const Datum number = classify_scalar(text.substr(0, text.find_first_of(" (")));
  if (number.kind != Kind::natural) refuse(key, format("the register '{}' must start with its number", text));
  return {Kind::natural, 0, number.value, key.line, key.column};
}

Datum numbered_registers(MetadataTree& tree, Datum map) {
  if (map.kind != Kind::map && (map.kind != Kind::sequence || map.size != 0)) refuse(map, ".registers must be a map");
  std::vector<Datum> pairs(tree.children(map).begin(), tree.children(map).end());
  for (std::size_t i = 0; i < pairs.size(); i += 2) pairs[i] = register_number(tree, pairs[i]);
  tree.sort_pairs(pairs);
  return tree.add_container(Kind::map, pairs);
}

void number_registers_in_place(MetadataTree& tree) {
  const Datum* pipelines = tree.find(tree.root, "amdpal.pipelines");
  const Datum* found = pipelines != nullptr && pipelines->child_count() != 0
                           ? tree.find(tree.children(*pipelines)[0], ".registers")
                           : nullptr;
  if (found == nullptr) return;
  const Datum map = *found;
  numbered_registers(tree, map);  // for its checks
  for (std::size_t i = 0; i < map.child_count(); i += 2)
    edit(tree, tree.children(map)[i]) = register_number(tree, tree.children(map)[i]);
}

// As in LLVM, the first pipeline always has `.registers`.
void complete_pal(MetadataTree& tree) {
  tree.root = with_changed(tree, tree.root, "amdpal.pipelines", [&](Datum list) {
    if (list.kind != Kind::sequence) refuse(list, "amdpal.pipelines must be a list");
    std::vector<Datum> pipelines(tree.children(list).begin(), tree.children(list).end());
    if (pipelines.empty()) pipelines.push_back({Kind::map});
    pipelines[0] =
        with_changed(tree, pipelines[0], ".registers", [&](Datum map) { return numbered_registers(tree, map); });
    return tree.add_container(Kind::sequence, pipelines);
  });
}

}  // namespace

void refuse(const Datum& place, const std::string& message) { throw MetadataError(message, place.line, place.column); }

const Datum* MetadataTree::find(const Datum& map, std::string_view key) const {
  if (map.kind != Kind::map) return nullptr;
  const auto pairs = children(map);
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    if (pairs[i].size == key.size() && same_name(text(pairs[i]), key)) return &pairs[i + 1];
  }
  return nullptr;
}

Datum MetadataTree::add_text(std::string_view text) {
  texts += text;
  return {Kind::text, std::uint32_t(text.size()), texts.size() - text.size()};
}

Datum MetadataTree::add_container(Kind kind, std::span<const Datum> children) {
  data.insert(data.end(), children.begin(), children.end());
  return {kind, std::uint32_t(kind == Kind::map ? children.size() / 2 : children.size()),
          data.size() - children.size()};
}

void MetadataTree::sort_pairs(std::span<Datum> pairs) const {
  const auto less = [&](const Datum& a, const Datum& b) {
    if (a.kind != b.kind) return a.kind < b.kind;
    if (a.kind == Kind::text) return text(a) < text(b);
    if (a.kind == Kind::real)
      return std::strong_order(std::bit_cast<double>(a.value), std::bit_cast<double>(b.value)) < 0;
    return a.kind == Kind::negative ? std::int64_t(a.value) < std::int64_t(b.value) : a.value < b.value;
  };
  const auto first_out_of_order = [&] {
    std::size_t i = 2;
    while (i < pairs.size() && less(pairs[i - 2], pairs[i])) i += 2;
    return i;
  };
  if (first_out_of_order() >= pairs.size()) return;
  std::vector<std::array<Datum, 2>> sorted(pairs.size() / 2);
  for (std::size_t i = 0; i < pairs.size(); ++i) sorted[i / 2][i % 2] = pairs[i];
  std::stable_sort(sorted.begin(), sorted.end(), [&](const auto& a, const auto& b) { return less(a[0], b[0]); });
  for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] = sorted[i / 2][i % 2];
  if (const std::size_t i = first_out_of_order(); i < pairs.size()) {
    refuse(pairs[i],
           format("the key {} stands twice in this map",
                  pairs[i].kind == Kind::natural ? std::to_string(pairs[i].value) : describe(*this, pairs[i])));
  }
}

std::vector<std::uint8_t> metadata_from_yaml(std::string_view yaml, MetadataKind kind, const MetadataLimits& limits,
                                             MetadataStyle style) {
  MetadataTree tree;
  try {
    tree = parse_yaml(yaml, limits, style);
    if (kind == MetadataKind::hsa) {
      check_map(tree, tree.root, document_rules, "the metadata");
    } else {
      style == MetadataStyle::llvm ? complete_pal(tree) : number_registers_in_place(tree);
    }
  } catch (const MetadataError& error) {
    refuse_stray_characters(yaml, limits, &error);
    throw;
  }
  refuse_stray_characters(yaml, limits);
  return write_msgpack(tree);
}

std::string metadata_to_yaml(Bytes note, MetadataKind kind, const MetadataLimits& limits) {
  return print_yaml(parse_msgpack(note, limits), kind);
}

bool yaml_gives_back(std::string_view yaml, Bytes note, MetadataKind kind) {
  try {
    const std::vector<std::uint8_t> again = metadata_from_yaml(yaml, kind, {}, MetadataStyle::as_written);
    return std::equal(again.begin(), again.end(), note.begin(), note.end());
  } catch (const MetadataError&) {
    return false;
  }
}

std::string pal_pairs_to_text(Bytes note) {
  if (note.size() % 8 != 0) throw_error("the PAL note has {} bytes, which is no whole number of pairs", note.size());
  std::string text;
  for (std::size_t at = 0; at < note.size(); at += 4) {
    text += format("{}{:#x}", at == 0 ? "" : ",", load<std::uint32_t>(&note[at]));
  }
  return text;
}

}  // namespace wavesmith::core
