// The kernarg segment. The metadata says where each argument goes. Without any, each is aligned as its size suggests.
#include <algorithm>
#include <bit>
#include <cstring>

#include "base/format.hpp"
#include "emulator/launch/dispatch.hpp"

namespace wavesmith::core::emulator {
namespace {

using Kind = Argument::Kind;

constexpr std::uint64_t largest_kernarg = 1 << 20;
// Compilers join and widen the loads of arguments, within a line of the cache.
constexpr std::uint64_t kernarg_line = 64;

bool is_hidden(const ArgumentMetadata& argument) { return argument.value_kind.starts_with("hidden_"); }

std::uint64_t size_of(const Argument& argument) {
  return argument.kind == Kind::bytes ? argument.bytes.size() : argument.kind == Kind::pointer ? 8 : 4;
}

// The largest power of two that divides it.
std::uint64_t alignment_of(std::uint64_t size, std::uint64_t most) {
  return std::uint64_t{1} << std::countr_zero(size | most);
}

std::vector<ArgumentMetadata> guessed_layout(const Dispatch& dispatch) {
  std::vector<ArgumentMetadata> layout;
  std::uint64_t end = 0;
  for (const Argument& argument : dispatch.launch.arguments) {
    const std::uint64_t size = size_of(argument);
    end = align_up(end, alignment_of(size, 8)) + size;
    layout.push_back({.offset = end - size, .size = size});
  }
  const std::uint64_t declared = dispatch.kernel.allocation->kernarg_size;
  if (declared != 0 && (end > declared || align_up(end, 16) < declared))
    throw_error("the arguments take {} bytes, but the descriptor of '{}' asks for {}", end, dispatch.kernel.name,
                declared);
  return layout;
}

void check_fit(const Argument& argument, const ArgumentMetadata& wanted, std::size_t number, std::string_view kernel) {
  const std::string& kind = wanted.value_kind;
  if (kind.empty()) return;
  // Where the metadata names no type, 8 bytes may well be meant for an address.
  const bool may_point = wanted.size == 8 && (wanted.type_name.empty() || wanted.type_name.ends_with('*'));
  const bool is_buffer = kind == "global_buffer", is_local = kind == "dynamic_shared_pointer";
  const bool fits = argument.kind == Kind::local ? is_local && wanted.size >= 4
                    : argument.kind == Kind::pointer
                        ? wanted.size == 8 && !is_local && (kind != "by_value" || may_point)
                        : !is_buffer && !is_local && wanted.size == argument.bytes.size();
  if (fits) return;
  const auto words = [](bool buffer, bool local, std::uint64_t size) {
    return buffer ? std::string("a buffer") : local ? std::string("local memory") : format("a value of {} bytes", size);
  };
  throw_error("argument {}{} of '{}' is {}, but {} is given", number,
              wanted.name.empty() ? "" : format(" ({})", wanted.name), kernel, words(is_buffer, is_local, wanted.size),
              words(argument.kind == Kind::pointer, argument.kind == Kind::local, argument.bytes.size()));
}

// The runtime's services, such as printf, hostcall and the heap, have no buffers here, and stay null.
std::uint64_t hidden_value(const Dispatch& dispatch, std::string_view kind, std::uint64_t lds) {
  kind.remove_prefix(std::strlen("hidden_"));
  for (unsigned i = 0; i < 3; ++i) {
    if (!kind.ends_with("xyz"[i])) continue;
    const std::uint32_t grid = dispatch.launch.grid[i], group = dispatch.launch.workgroup[i];
    if (kind.starts_with("block_count_")) return grid / group;
    if (kind.starts_with("group_size_")) return group;
    if (kind.starts_with("remainder_")) return grid % group;
  }
  if (kind == "grid_dims") return dispatch.dimensions();
  if (kind == "dynamic_lds_size") return lds - dispatch.kernel.allocation->lds_size;
  if (kind == "private_base") return private_aperture >> 32;
  if (kind == "shared_base") return shared_aperture >> 32;
  return kind == "queue_ptr" ? queue_address : 0;
}

}  // namespace

std::uint64_t lay_out_arguments(Dispatch& dispatch, std::uint64_t lds) {
  const Function& kernel = dispatch.kernel;
  const std::vector<Argument>& given = dispatch.launch.arguments;
  const KernelMetadata* metadata = kernel.metadata;
  const bool is_described =
      metadata != nullptr && (!metadata->arguments.empty() || metadata->kernarg_segment_size == 0);
  const std::vector<ArgumentMetadata> layout = is_described ? metadata->arguments : guessed_layout(dispatch);
  const auto wanted = layout.size() - std::size_t(std::ranges::count_if(layout, is_hidden));
  if (wanted != given.size())
    throw_error("'{}' takes {} argument{}, but {} {} given", kernel.name, wanted, wanted == 1 ? "" : "s", given.size(),
                given.size() == 1 ? "is" : "are");

  std::uint64_t size =
      std::max(kernel.allocation->kernarg_size, metadata != nullptr ? metadata->kernarg_segment_size : 0);
  for (const ArgumentMetadata& each : layout) size = std::max({size, each.offset, each.size, each.offset + each.size});
  if (size > largest_kernarg)
    throw_error("the arguments of '{}' take {} bytes, and at most {} can be passed", kernel.name, size,
                largest_kernarg);
  dispatch.kernarg.resize(align_up(size, kernarg_line));
  const auto put = [&](const ArgumentMetadata& place, std::uint64_t value) {
    if (place.size != 0)
      std::memcpy(&dispatch.kernarg[place.offset], &value, std::min<std::uint64_t>(place.size, sizeof value));
  };

  std::size_t number = 0;
  for (const ArgumentMetadata& place : layout) {
    if (is_hidden(place)) continue;
    const Argument& argument = given[number];
    check_fit(argument, place, number++, kernel.name);
    if (argument.kind == Kind::bytes) std::ranges::copy(argument.bytes, dispatch.kernarg.data() + place.offset);
    if (argument.kind == Kind::pointer) put(place, argument.value);
    if (argument.kind != Kind::local) continue;
    lds = align_up(lds, alignment_of(argument.value, 16));
    put(place, lds);
    lds += std::min<std::uint64_t>(argument.value, UINT32_MAX);
  }
  for (const ArgumentMetadata& place : layout) {
    if (is_hidden(place)) put(place, hidden_value(dispatch, place.value_kind, lds));
  }
  return lds;
}

}  // namespace wavesmith::core::emulator
