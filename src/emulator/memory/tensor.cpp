// The tensor engine, which copies a tile of up to five dimensions between memory and LDS. In LDS the tile's rows follow
// one another, with padding at intervals. What lies beyond the tensor is loaded as 0, and not stored.
//
// The rows go through the spare registers, a dword or an element to a lane, and so are checked as any other access is.
#include <algorithm>

#include "base/format.hpp"
#include "emulator/control/workgroup.hpp"
#include "emulator/memory/descriptor.hpp"
#include "emulator/memory/makers.hpp"

namespace wavesmith::core::emulator {
namespace {

using Kind = Transfer::Kind;

constexpr unsigned most_dimensions = 5;

struct Tensor {
  std::array<Operand, 4> groups;
  std::uint16_t spare;
  bool loads;
  Atomic arrival;
};

// The descriptor (D#). All sizes but `element` and those in LDS count elements.
struct Tile {
  std::uint64_t global = 0;
  std::uint32_t lds = 0;
  unsigned element = 1;
  std::array<std::uint64_t, most_dimensions> tensor{}, tile{}, strides{};  // the first stride is 1
  std::uint32_t pad_interval = 0, pad_bytes = 0;
  std::uint64_t repeats = 1, global_step = 0, lds_step = 0;
  unsigned index_bits = 0;  // if it gathers rows
  std::array<std::uint32_t, 8> indices{};
  std::optional<std::uint32_t> barrier;
};

// Nothing if the descriptor is empty.
std::optional<Tile> read_tile(const Wave& wave, const Tensor& step) {
  std::array<std::array<std::uint32_t, 8>, 4> groups{};
  for (unsigned i = 0; i < groups.size(); ++i) {
    if (step.groups[i].is(Operand::Kind::scalar))
      std::copy_n(&wave.scalar[step.groups[i].index], step.groups[i].dwords, groups[i].begin());
  }
  const auto get = [&](unsigned group, std::uint8_t first, std::uint8_t width) {
    return BitField{first, width}.in(groups[group].data());
  };
  if (get(0, 0, 2) == 0) return std::nullopt;
  Tile tile{get(0, 64, 57), std::uint32_t(get(0, 32, 32)), 1U << get(1, 16, 2)};
  tile.tensor = {get(1, 48, 32), get(1, 80, 32), get(2, 0, 32), get(2, 32, 32), get(3, 48, 32)};
  tile.tile = {get(1, 112, 16), get(1, 128, 16), get(1, 144, 16), get(2, 112, 16), get(3, 80, 16)};
  tile.strides = {1, get(1, 160, 48), get(1, 208, 48), get(2, 64, 48), get(3, 0, 48)};
  if (get(1, 18, 1) != 0) tile.barrier = std::uint32_t(get(1, 32, 16) * 8);
  if (get(1, 20, 1) != 0 && step.loads) {
    tile.pad_interval = 8U << get(1, 22, 3);
    tile.pad_bytes = std::uint32_t(4 * (get(1, 25, 7) + 1));
  }
  if (get(0, 31, 1) != 0) {
    tile.index_bits = get(0, 30, 1) != 0 ? 32 : 16;
    std::copy_n(groups[3].begin(), 4, std::copy_n(groups[2].begin(), 4, tile.indices.begin()));
    tile.tile = {tile.tile[0], std::min<std::uint64_t>(tile.tile[1], 256 / tile.index_bits)};
  } else if (get(1, 19, 1) != 0) {
    tile.lds_step = tile.tensor[3];
    tile.global_step = tile.strides[3];
    tile.repeats = tile.tile[3] + 1;
    tile.tile[3] = tile.tile[4] = 0;
  }
  // A dimension in which the tile has no size is not used.
  for (unsigned i = 1; i < most_dimensions; ++i) {
    if (tile.tile[i] == 0) tile.tile[i] = tile.tensor[i] = 1;
  }
  return tile;
}

// `done` is how many bytes of the tile come before the row, and `inside` how many of the row's lie in the tensor.
void copy_row(Wave& wave, const Tensor& step, const Tile& tile, std::uint64_t global, std::uint32_t lds,
              std::uint32_t done, std::uint64_t inside) {
  const auto bytes = std::uint32_t(tile.tile[0] * tile.element);
  const unsigned unit = (bytes | inside | done) % 4 == 0 ? 4 : tile.element;
  const Transfer in_memory = make_transfer(step.loads ? Kind::load : Kind::store, step.spare, unit);
  const Transfer in_lds = make_transfer(step.loads ? Kind::store : Kind::load, step.spare, unit);
  for (std::uint32_t start = 0; start < bytes; start += unit * wave.lanes) {
    Lanes offsets{}, places{};
    LaneMask lanes = 0, real = 0;
    for (unsigned lane = 0; lane < wave.lanes && start + lane * unit < bytes; ++lane) {
      const std::uint32_t offset = start + lane * unit, place = done + offset;
      offsets.lane[lane] = offset;
      places.lane[lane] = place + (tile.pad_interval == 0 ? 0 : place / tile.pad_interval * tile.pad_bytes);
      lanes |= lane_bit(lane);
      if (offset < inside) real |= lane_bit(lane);
    }
    if (!step.loads) access_lds(wave, in_lds, real, {&places, nullptr, lds});
    access_global(wave, in_memory, real, {&offsets, nullptr, global});
    give_zeros(wave, in_memory, lanes & ~real);
    if (step.loads) access_lds(wave, in_lds, lanes, {&places, nullptr, lds});
  }
}

void copy_tile(Wave& wave, const Tensor& step, const Tile& tile, std::uint64_t repeat) {
  const std::uint64_t rows = tile.tile[1] * tile.tile[2] * tile.tile[3] * tile.tile[4];
  for (std::uint64_t row = 0; row < rows; ++row) {
    std::uint64_t offset = repeat * tile.global_step, rest = row;
    bool is_inside = true;
    for (unsigned i = 1; i < most_dimensions; rest /= tile.tile[i++]) {
      std::uint64_t place = rest % tile.tile[i];
      if (i == 1 && tile.index_bits != 0)
        place = BitField{std::uint8_t(place * tile.index_bits), std::uint8_t(tile.index_bits)}.in(tile.indices.data());
      offset += place * tile.strides[i];
      is_inside &= place < tile.tensor[i];
    }
    copy_row(wave, step, tile, tile.global + offset * tile.element,
             std::uint32_t(tile.lds + repeat * tile.lds_step * tile.element),
             std::uint32_t(row * tile.tile[0] * tile.element),
             is_inside ? std::min(tile.tensor[0], tile.tile[0]) * tile.element : 0);
  }
}

void run_tensor(Wave& wave, const Tensor& step) {
  const std::optional<Tile> tile = read_tile(wave, step);
  if (!tile) return;
  const std::uint32_t lds_size = wave.control->group->dispatch.lds_granted;
  auto bytes = double(tile->element * tile->repeats);
  for (const std::uint64_t size : tile->tile) bytes *= double(size);
  if (bytes > lds_size)
    throw Stop{"out-of-bounds", format("the tile has {} bytes, but the workgroup's LDS has only {}", bytes, lds_size)};
  for (std::uint64_t repeat = 0; bytes != 0 && repeat < tile->repeats; ++repeat) copy_tile(wave, step, *tile, repeat);
  if (!tile->barrier) return;
  Transfer arrival = make_transfer(Kind::atomic, step.spare, 8);
  arrival.atomic = &step.arrival;
  access_lds(wave, arrival, 1, {&zero_lanes, nullptr, *tile->barrier});
}

}  // namespace

Step make_tensor_step(const Decoded& decoded) {
  const auto spare = std::uint16_t(first_spare(decoded));
  const Atomic arrival{
      .update = [](const Atomic&, std::uint64_t old, std::uint64_t, std::uint64_t) { return arrived(old, 1); },
      .data = spare,
      .second = spare,
      .is_barrier = true};
  using enum SlotName;
  return make_step<run_tensor>(decoded, Tensor{{decoded.operand(group0), decoded.operand(group1),
                                                decoded.operand(group2), decoded.operand(group3)},
                                               spare,
                                               decoded.is(Trait::load),
                                               arrival});
}

}  // namespace wavesmith::core::emulator
