// Buffer instructions. A lane has an index and an offset, which the descriptor checks and turns into an address:
//
//   linear     base + soffset + index * stride + offset
//   swizzled   the records are cut into elements, and those of `index_stride` neighbours take turns
//
// What fails the check loads 0 and stores nothing, dword by dword. That is the instruction's meaning, and no finding.
// What passes it must still lie in one of the launch's buffers.
#include <algorithm>
#include <utility>

#include "emulator/control/workgroup.hpp"
#include "emulator/memory/descriptor.hpp"
#include "emulator/memory/formats.hpp"
#include "emulator/memory/makers.hpp"

namespace wavesmith::core::emulator {
namespace {

using Kind = Transfer::Kind;

constexpr std::uint64_t unlimited = ~std::uint64_t{0};

struct BufferAddressing {
  BufferLayout layout;
  Operand soffset;
  std::uint32_t offset = 0;
  std::uint16_t resource = 0, address = 0;
  bool has_index = false, has_offset = false, has_pointer = false;  // in the address
  bool has_own_format = false;
  bool counts_bytes = false, has_long_offsets = false;
};

// A descriptor, as one instruction reads it.
struct View {
  std::uint64_t base = 0, soffset = 0, stride = 0;
  std::uint64_t element = 0, neighbours = 0;  // if it is swizzled
  bool adds_lane = false;
  // The checks. A record's size bounds the offset, and the buffer's bytes the sum of both parts.
  std::uint64_t records = unlimited, record_size = unlimited, bytes = unlimited;
  bool bytes_with_index = false;
};

void choose_checks(View& view, const BufferAddressing& addressing, const std::uint32_t* words) {
  const BufferLayout& layout = addressing.layout;
  const std::uint64_t records = layout.records.in(words);
  const bool is_swizzled = view.element != 0;
  const auto as_bytes = [&] { view.bytes = records - std::min(records, view.soffset); };
  if (layout.stride_bound.width != 0) {
    view.bytes_with_index = true;
    if (!is_swizzled) as_bytes();
    if (!is_swizzled && layout.stride_bound.in(words) != 0)
      view.record_size = view.stride - std::min(view.stride, view.soffset);
    return;
  }
  const bool has_format = (layout.format.in(words) | layout.data_format.in(words)) != 0;
  if (!has_format && !view.adds_lane && !addressing.has_own_format) {
    view.records = 0;  // it is not bound
  } else if (layout.bounds.width != 0) {
    const std::uint64_t bounds = layout.bounds.in(words);
    if (bounds == 3 && !(is_swizzled && view.stride != 0)) return as_bytes();
    view.records = bounds == 2 && records != 0 ? unlimited : records;
    if (bounds == 0 || bounds == 3) view.record_size = view.stride;
  } else if (!addressing.has_pointer && !(view.adds_lane && !addressing.has_index)) {
    view.bytes_with_index = addressing.counts_bytes;
    if (view.stride == 0 || (!is_swizzled && (addressing.counts_bytes || !addressing.has_index))) return as_bytes();
    view.records = records;
  }
}

View view_of(const Wave& wave, const BufferAddressing& addressing) {
  constexpr std::array<std::uint64_t, 4> stride_scales = {1, 4, 8, 32}, swizzle_sizes = {0, 4, 8, 16};
  const BufferLayout& layout = addressing.layout;
  const std::uint32_t* words = &wave.scalar[addressing.resource];
  View view{layout.base.in(words), dword_of(wave, addressing.soffset),
            layout.stride.in(words)*stride_scales[layout.stride_scale.in(words)]};
  view.adds_lane = layout.add_lane.in(words) != 0;
  view.element = swizzle_sizes[layout.swizzle_size.in(words)];
  if (layout.swizzle.in(words) != 0)
    view.element = layout.element_size.width != 0 ? 2U << layout.element_size.in(words)
                   : addressing.has_long_offsets  ? 16
                                                  : 4;
  view.neighbours = layout.index_stride.width != 0 ? 8U << layout.index_stride.in(words) : 32;
  choose_checks(view, addressing, words);
  return view;
}

// A lane's index and offset. They are copies, since a load may replace its address.
struct Places {
  Lanes indices;
  OwnAddresses offsets;
};

void read_places(const Wave& wave, const BufferAddressing& addressing, const View& view, Places& places) {
  const Lanes* address = wave.vector + addressing.address;
  const Lanes& indices = addressing.has_index ? *address : zero_lanes;
  const Addresses offsets{
      addressing.has_offset || addressing.has_pointer ? address + (addressing.has_index ? 1 : 0) : &zero_lanes,
      addressing.has_pointer ? address + 1 : nullptr, addressing.offset};
  const std::uint64_t kept = addressing.has_pointer || addressing.has_long_offsets ? unlimited : 0xffff'ffff;
  for (unsigned lane = 0; lane < wave.lanes; ++lane) {
    places.indices.lane[lane] = indices.lane[lane] + (view.adds_lane ? lane : 0);
    places.offsets.set(lane, offsets[lane] & kept);
  }
}

// Those lanes for which the first `end` bytes pass the checks.
LaneMask lanes_in_range(const View& view, const Places& places, LaneMask lanes, unsigned end) {
  LaneMask inside = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint64_t index = places.indices.lane[lane], offset = places.offsets.view()[lane] + end;
    if (index < view.records && offset <= view.record_size &&
        offset + (view.bytes_with_index ? index * view.stride : 0) <= view.bytes)
      inside |= lane_bit(lane);
  });
  return inside;
}

// One transfer that starts `skipped` bytes into each lane's data.
void move_part(Wave& wave, const BufferAddressing& addressing, const View& view, const Places& places,
               const Transfer& transfer, LaneMask lanes, unsigned skipped) {
  const bool swizzles_soffset = addressing.has_long_offsets && view.element != 0;
  const std::uint64_t base = view.base + (swizzles_soffset ? 0 : view.soffset);
  const Addresses offsets = places.offsets.view().plus(skipped + (swizzles_soffset ? view.soffset : 0));
  OwnAddresses own;
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint64_t index = places.indices.lane[lane], offset = offsets[lane], size = view.element,
                        width = view.neighbours;
    own.set(lane, size == 0 ? index * view.stride + offset
                            : (index / width * view.stride + offset / size * size) * width + index % width * size +
                                  offset % size);
  });
  access_global(wave, transfer, lanes, own.view().plus(base));
}

bool is_scratch(const Wave& wave, const View& view) {
  return view.adds_lane && view.element == 4 && view.neighbours == wave.lanes &&
         view.base - scratch_address < aperture_size;
}

void access_buffer(Wave& wave, const BufferAddressing& addressing, const Transfer& transfer, bool by_dword = true) {
  const LaneMask lanes = wave.exec();
  const View view = view_of(wave, addressing);
  const Lanes* offsets = addressing.has_offset ? &wave.vector[addressing.address] : &zero_lanes;
  const bool has_only_offsets = !addressing.has_index && !addressing.has_pointer;
  if (has_only_offsets && is_scratch(wave, view)) {
    const auto start = std::int32_t(view.base - scratch_address + view.soffset) / std::int32_t(wave.lanes);
    return access_scratch(wave, transfer, lanes, {offsets, nullptr, addressing.offset + std::uint64_t(start)});
  }
  if (has_only_offsets && view.element == 0 && !view.adds_lane && view.records != 0) {
    // The usual case: each lane is wholly inside or wholly outside.
    const std::uint64_t end = std::min({view.bytes, view.record_size, std::uint64_t{1} << 32});
    LaneMask inside = 0, outside = 0;
    for (unsigned lane = 0; lane < wave.lanes; ++lane) {
      const std::uint64_t start = std::uint64_t{offsets->lane[lane]} + addressing.offset;
      inside |= LaneMask{start + transfer.bytes <= end} << lane;
      outside |= LaneMask{start >= view.bytes && start + transfer.bytes <= std::uint64_t{1} << 32} << lane;
    }
    if ((lanes & ~inside & ~outside) == 0) {
      access_global(wave, transfer, lanes & inside, {offsets, nullptr, view.base + view.soffset + addressing.offset});
      return give_zeros(wave, transfer, lanes & outside);
    }
  }
  Places places;
  read_places(wave, addressing, view, places);
  const bool is_cut = transfer.bytes > 4 && transfer.kind != Kind::atomic;
  for (unsigned i = 0; i < (is_cut ? transfer.dwords() : 1); ++i) {
    const Transfer part = is_cut ? transfer.dword(i) : transfer;
    const LaneMask inside = lanes_in_range(view, places, lanes, is_cut && by_dword ? 4 * i + 4 : transfer.bytes);
    move_part(wave, addressing, view, places, part, inside, 4 * i);
    give_zeros(wave, part, lanes & ~inside);
  }
}

struct BufferAccess {
  BufferAddressing addressing;
  Transfer transfer;
  std::uint16_t status = 0;  // the register that `tfe` asks for, or 0
};

// Every page is there.
void write_status(Wave& wave, const BufferAccess& step) {
  if (step.status != 0) give_zeros(wave, make_transfer(Kind::load, step.status, 4), wave.exec());
}

void run_buffer(Wave& wave, const BufferAccess& step) {
  access_buffer(wave, step.addressing, step.transfer);
  write_status(wave, step);
}

// Typed accesses pass through the spare registers.
struct Typed {
  BufferAccess plain;  // whose transfer names those
  std::uint16_t data = 0;
  std::uint8_t components = 0, own_format = 0;
  bool is_short = false, is_packed = false, starts_high = false, keeps_half = false;
  mutable unsigned last_code = ~0U;
  mutable BufferFormat format;

  [[nodiscard]] unsigned register_of(unsigned component) const {
    return data + (is_packed ? component / 2 : component);
  }
  [[nodiscard]] unsigned shift_of(unsigned component) const {
    return starts_high || (is_packed && component % 2 != 0) ? 16 : 0;
  }
};

void unpack(Wave& wave, const Typed& step, unsigned lane, unsigned selects) {
  constexpr unsigned first_component = 4;
  const BufferFormat& format = step.format;
  // As a format without them gives them: 0, 0, 0 and 1.
  std::array<std::uint32_t, 8> choices{
      0, format.one(step.is_short), 0, 0, 0, 0, 0, format.bytes() == 0 ? 0 : format.one(step.is_short)};
  for (unsigned i = 0, position = 0; i < 4 && format.bits[i] != 0; position += format.bits[i++]) {
    const std::uint32_t word = wave.vector[step.plain.transfer.index + position / 32].lane[lane];
    choices[first_component + i] =
        format.to_register(i, word >> position % 32 & low_bits(format.bits[i]), step.is_short);
  }
  for (unsigned i = 0; i < step.components; ++i) {
    std::uint32_t& result = wave.vector[step.register_of(i)].lane[lane];
    const unsigned shift = step.shift_of(i);
    const bool keeps = step.is_packed && (step.keeps_half || i % 2 != 0);
    result = (keeps ? result & ~(0xffffU << shift) : 0) | choices[selects >> 3 * i & 7] << shift;
  }
}

void pack(Wave& wave, const Typed& step, unsigned lane) {
  std::array<std::uint32_t, 4> words{};
  for (unsigned i = 0, position = 0; i < step.components && step.format.bits[i] != 0;
       position += step.format.bits[i++]) {
    const std::uint32_t value =
        wave.vector[step.register_of(i)].lane[lane] >> step.shift_of(i) & low_bits(step.is_short ? 16 : 32);
    words[position / 32] |= step.format.to_memory(i, value, step.is_short) << position % 32;
  }
  for (unsigned i = 0; i < words.size(); ++i) wave.vector[step.plain.transfer.index + i].lane[lane] = words[i];
}

void run_typed(Wave& wave, const Typed& step) {
  constexpr unsigned in_order = 07654;
  const BufferAddressing& addressing = step.plain.addressing;
  const BufferLayout& layout = addressing.layout;
  const std::uint32_t* words = &wave.scalar[addressing.resource];
  const auto code = unsigned(addressing.has_own_format ? step.own_format
                                                       : layout.format.in(words) | layout.data_format.in(words) |
                                                             layout.number_format.in(words) << 4);
  if (std::exchange(step.last_code, code) != code)
    step.format = buffer_format(code, wave.control->group->dispatch.target);
  const Kind kind = step.plain.transfer.kind;
  if (kind == Kind::store) for_each_lane(wave.exec(), [&](unsigned lane) { pack(wave, step, lane); });
  if (step.format.bytes() != 0)
    access_buffer(wave, addressing, make_transfer(kind, step.plain.transfer.index, step.format.bytes()), false);
  if (kind == Kind::store) return;
  const auto selects = unsigned(addressing.has_own_format ? in_order : layout.selects.in(words));
  for_each_lane(wave.exec(), [&](unsigned lane) { unpack(wave, step, lane, selects); });
  write_status(wave, step.plain);
}

struct BufferCopy {
  Step memory;
  LdsEnd lds;
};

void run_buffer_copy(Wave& wave, const BufferCopy& step) {
  const bool loads = step.lds.transfer.kind == Kind::store;
  if (!loads) access_lds_end(wave, step.lds);
  step.memory.run(wave, step.memory);
  if (loads) access_lds_end(wave, step.lds);
}

BufferAddressing buffer_addressing(const Decoded& decoded) {
  const Operand resource = decoded.operand(SlotName::resource);
  if (!resource.is(Operand::Kind::scalar)) refuse(decoded, "its descriptor is in no registers");
  const bool has_pointer = decoded.modifier(SlotName::addr64) != 0;
  return {BufferLayout(decoded.target),
          decoded.operand(SlotName::soffset),
          decoded.modifier(SlotName::offset),
          resource.index,
          decoded.operand(SlotName::address).index,
          !has_pointer && decoded.modifier(SlotName::idxen) != 0,
          !has_pointer && decoded.modifier(SlotName::offen) != 0,
          has_pointer,
          decoded.slot(SlotName::format) != nullptr,
          has(decoded.target, Feature::records_in_bytes),
          has(decoded.target, Feature::swizzled_soffset)};
}

}  // namespace

BufferLayout::BufferLayout(const Target& target) {
  const auto field = [&](std::string_view name) {
    const NamedValue* entry = find_name(names_of(NameTable::buffer_fields), name, target);
    return entry == nullptr ? BitField{} : BitField{std::uint8_t(entry->value >> 8), std::uint8_t(entry->value)};
  };
  base = field("base");
  stride = field("stride");
  stride_scale = field("stride_scale");
  records = field("records");
  selects = field("selects");
  index_stride = field("index_stride");
  add_lane = field("add_lane");
  swizzle = field("swizzle");
  swizzle_size = field("swizzle_size");
  element_size = field("element_size");
  format = field("format");
  data_format = field("data_format");
  number_format = field("number_format");
  bounds = field("bounds");
  stride_bound = field("stride_bound");
}

DescriptorWords BufferLayout::scratch_descriptor(unsigned lanes) const {
  DescriptorWords words{std::uint32_t(scratch_address), std::uint32_t(scratch_address >> 32), ~0U};
  const auto set = [&](BitField field, std::uint32_t value) {
    words[field.first / 32] |= field.width == 0 ? 0 : value << field.first % 32;
  };
  set(swizzle, 1);
  set(element_size, 1);
  set(index_stride, lanes == max_lanes ? 3 : 2);
  set(add_lane, 1);
  set(bounds, 2);
  return words;
}

Step make_buffer_step(const Decoded& decoded, const Operation& operation) {
  const Operand result = decoded.operand(SlotName::dst);
  BufferAccess plain{buffer_addressing(decoded)};
  if (decoded.modifier(SlotName::tfe) != 0 && result.dwords > 1)
    plain.status = std::uint16_t(result.index + result.dwords - 1);
  Step step;
  if (operation.as<MemoryNative>() == MemoryNative::convert_format) {
    const bool loads = decoded.is(Trait::load), is_short = operation.arguments[1] != 0;
    plain.transfer = make_transfer(loads ? Kind::load : Kind::store, first_spare(decoded), 4);
    const std::uint16_t data = decoded.is(Trait::lds) ? plain.transfer.index
                               : loads                ? result.index
                                                      : decoded.operand(SlotName::data).index;
    step = make_step<run_typed>(
        decoded, Typed{plain, data, operation.arguments[0], std::uint8_t(decoded.modifier(SlotName::format)), is_short,
                       is_short && has(decoded.target, Feature::packed_d16), operation.arguments[2] != 0,
                       keeps_halves(decoded.target)});
  } else {
    plain.transfer = transfer_of(decoded);
    step = make_step<run_buffer>(decoded, plain);
  }
  return decoded.is(Trait::lds)
             ? make_step<run_buffer_copy>(
                   decoded, BufferCopy{step, lds_end_of(decoded, plain.transfer, plain.addressing.offset)})
             : step;
}

}  // namespace wavesmith::core::emulator
