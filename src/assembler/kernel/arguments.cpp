// Explicit arguments are laid out as the members of a C struct are. The hidden ones follow, in a struct of their own
// whose layout the code object's version fixes.
#include <algorithm>
#include <bit>
#include <ranges>

#include "assembler/kernel/block.hpp"
#include "assembler/listing.hpp"
#include "base/spelling.hpp"
#include "syntax/scan.hpp"

namespace wavesmith::core {
namespace {

constexpr std::int64_t largest_argument = 1 << 24, largest_alignment = 1 << 12;
constexpr std::uint64_t hidden_alignment = 8, hidden_size_v4 = 56, hidden_size = 256;
constexpr std::uint8_t absent = 0xff;

struct ArgumentType {
  char name[28];
  std::uint8_t size;
  std::uint8_t offset = absent, offset_v4 = absent;  // among the hidden ones
};

constexpr ArgumentType types[] = {
    {"ptr", 8},
    {"local", 4},
    {"i8", 1},
    {"u8", 1},
    {"i16", 2},
    {"u16", 2},
    {"f16", 2},
    {"bf16", 2},
    {"i32", 4},
    {"u32", 4},
    {"f32", 4},
    {"i64", 8},
    {"u64", 8},
    {"f64", 8},
    {"hidden_block_count_x", 4, 0},
    {"hidden_block_count_y", 4, 4},
    {"hidden_block_count_z", 4, 8},
    {"hidden_group_size_x", 2, 12},
    {"hidden_group_size_y", 2, 14},
    {"hidden_group_size_z", 2, 16},
    {"hidden_remainder_x", 2, 18},
    {"hidden_remainder_y", 2, 20},
    {"hidden_remainder_z", 2, 22},
    {"hidden_global_offset_x", 8, 40, 0},
    {"hidden_global_offset_y", 8, 48, 8},
    {"hidden_global_offset_z", 8, 56, 16},
    {"hidden_grid_dims", 2, 64},
    {"hidden_printf_buffer", 8, 72, 24},
    {"hidden_hostcall_buffer", 8, 80, 24},
    {"hidden_multigrid_sync_arg", 8, 88, 48},
    {"hidden_heap_v1", 8, 96},
    {"hidden_default_queue", 8, 104, 32},
    {"hidden_completion_action", 8, 112, 40},
    {"hidden_dynamic_lds_size", 4, 120},
    {"hidden_private_base", 4, 192},
    {"hidden_shared_base", 4, 196},
    {"hidden_queue_ptr", 8, 200},
};

const ArgumentType& find_type(Assembler& as, std::string_view name) {
  std::vector<std::string_view> names;
  for (const ArgumentType& type : types) {
    if (name == type.name) return type;
    names.emplace_back(type.name);
  }
  const std::string guess = name.starts_with("hidden") ? suggestion(name, names) : "";
  fail(as, name,
       format("'{}' is no argument's type{}", name,
              guess.empty() ? "; those are ptr, local, i8 to u64, f16, bf16, f32, f64, and hidden ones such as "
                              "hidden_block_count_x"
                            : guess));
}

void place_hidden(Assembler& as, const ArgumentType& type, std::string_view where, ArgumentSegment& segment,
                  BlockArgument& argument) {
  if (!segment.hidden_start) segment.is_v4 = as.target.code_object_version < 5;
  const bool is_v4 = segment.is_v4;
  if (is_v4 && type.offset_v4 == absent) fail(as, where, format("{} needs code object v5 or later", where));
  if (!segment.hidden_start) segment.hidden_start = align_up(segment.size, hidden_alignment);
  argument.offset = *segment.hidden_start + (is_v4 ? type.offset_v4 : type.offset);
  argument.keys = format(".value_kind: {}", where);
  for (const BlockArgument& other : segment.arguments | std::views::reverse) {
    if (other.offset < *segment.hidden_start) break;
    if (other.offset == argument.offset) fail(as, where, format("the argument '{}' already has its place", other.name));
  }
  segment.size = *segment.hidden_start + (is_v4 ? hidden_size_v4 : hidden_size);
  segment.alignment = std::max(segment.alignment, hidden_alignment);
}

std::uint64_t read_alignment(Assembler& as, std::uint64_t otherwise) {
  if (!accept(as, ',')) return otherwise;
  if (peek(as); word_at(as.at) != "align") fail_expected(as, "align=BYTES");
  read_name(as);
  expect(as, '=');
  const char* first = skip_space(as.at);
  const auto alignment = std::uint64_t(read_number_within(as, "the alignment", 1, largest_alignment));
  if (!std::has_single_bit(alignment)) fail(as, between(first, as.at), "the alignment must be a power of two");
  return alignment;
}

void place_explicit(Assembler& as, std::string_view type, ArgumentSegment& segment, BlockArgument& argument) {
  if (segment.hidden_start) fail(as, type, "the hidden arguments must come after all the others");
  std::uint64_t alignment = argument.size;
  if (type == "local") {
    argument.keys = format(".value_kind: dynamic_shared_pointer, .address_space: local, .pointee_align: {}",
                           read_alignment(as, 16));
  } else if (type == "ptr") {
    argument.keys = ".value_kind: global_buffer, .address_space: global";
    alignment = read_alignment(as, alignment);
  } else {
    argument.keys = ".value_kind: by_value";
    if (accept(as, '[')) {
      argument.size *= read_number_within(as, "the number of elements", 1, largest_argument);
      expect(as, ']');
    }
    alignment = read_alignment(as, alignment);
  }
  argument.offset = align_up(segment.size, alignment);
  if (!fits_unsigned(std::int64_t(argument.offset + argument.size), 31))
    fail(as, type, "the arguments take 2 GiB or more");
  segment.size = argument.offset + argument.size;
  segment.alignment = std::max(segment.alignment, alignment);
}

}  // namespace

void read_kernel_argument(Assembler& as, KernelBlock& block) {
  const std::string_view name = read_plain_name(as, "an argument");
  const std::string_view symbol = keep(as, format("{}.{}", block.descriptor.name, name));
  if (name == "kd")
    fail(as, name, format("'{}' is the kernel's descriptor, so no argument can have that name", symbol));
  if (!is_undefined(as.symbols[find_symbol(as, symbol)])) fail(as, name, format("'{}' is already defined", symbol));
  expect(as, ',');
  const std::string_view type_name = read_name(as);
  const ArgumentType& type = find_type(as, type_name);
  BlockArgument argument{.name = symbol.substr(symbol.size() - name.size()), .size = type.size};
  if (type.offset == absent) {
    place_explicit(as, type_name, block.segment, argument);
  } else {
    place_hidden(as, type, type_name, block.segment, argument);
  }
  assign(as, symbol, constant(std::int64_t(argument.offset)), false);
  list(as, ".set {}, {}", symbol, argument.offset);
  block.segment.arguments.push_back(std::move(argument));
  expect_end(as);
}

}  // namespace wavesmith::core
