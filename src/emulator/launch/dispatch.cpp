#include "emulator/launch/dispatch.hpp"

#include <algorithm>
#include <bit>

#include "base/format.hpp"
#include "base/spelling.hpp"
#include "codec/facts.hpp"
#include "emulator/memory/descriptor.hpp"

namespace wavesmith::core::emulator {
namespace {

using enum KernelField;

constexpr std::uint64_t default_stack = 16384;
constexpr unsigned preload_header_size = 256;
constexpr unsigned named_barrier_block = 4;

const Function& chosen_kernel(const LoadedProgram& loaded) {
  std::vector<const Function*> kernels;
  std::vector<std::string> names;
  for (const Function& function : loaded.program.functions) {
    if (function.origin != Function::Origin::kernel || !loaded.is_chosen(function.name)) continue;
    kernels.push_back(&function);
    names.emplace_back(function.name);
  }
  if (kernels.size() > 1) throw_error("there are {} kernels; choose one of:{}", kernels.size(), list_candidates(names));
  if (kernels.empty() && loaded.chosen && !loaded.chosen->empty())
    throw_error("'{}' is no kernel with code here", loaded.chosen->front());
  if (kernels.empty()) throw_error("there is no kernel; declare one with .kernel or .amdhsa_kernel");
  if (!kernels[0]->allocation) throw_error("'{}' has no kernel descriptor, so nothing says how to start it", names[0]);
  return *kernels[0];
}

const KernelSymbol& symbol_of(const Program& program, const Function& kernel) {
  return *std::ranges::find_if(
      program.kernels, [&](const KernelSymbol& each) { return each.name == kernel.name && !each.descriptor.empty(); });
}

void refuse_faults(const LoadedProgram& loaded, std::string_view kernel) {
  for (const LaunchFault& fault : find_declared_faults(loaded.file, loaded.target, loaded.program)) {
    const bool of_all = fault.about == Problem::About::object || fault.about == Problem::About::symbol;
    if (!fault.latent && (of_all || fault.symbol == kernel)) throw Error(fault.message);
  }
}

void lay_out_grid(Dispatch& dispatch) {
  const Launch& launch = dispatch.launch;
  const Function& kernel = dispatch.kernel;
  std::uint64_t items = 1;
  for (unsigned i = 0; i < 3; ++i) {
    if (launch.grid[i] == 0 || launch.workgroup[i] == 0)
      throw_error("the {} is empty, as its size in {} is 0", launch.grid[i] == 0 ? "grid" : "workgroup", "xyz"[i]);
    dispatch.groups[i] = (launch.grid[i] - 1) / launch.workgroup[i] + 1;
    if (__builtin_mul_overflow(items, launch.workgroup[i], &items)) items = UINT64_MAX;
    if (__builtin_mul_overflow(dispatch.group_count, dispatch.groups[i], &dispatch.group_count))
      throw_error("the grid has more than 2^64 workgroups");
    if (i != 0 && dispatch.groups[i] > 0x10000 && has(dispatch.target, Feature::workgroup_ids_in_ttmps))
      throw_error("the grid has {} workgroups in {}, but {} counts at most 65536", dispatch.groups[i], "xyz"[i],
                  processor_name(dispatch.target));
  }
  if (launch.dimensions > 3) throw_error("a grid has at most 3 dimensions, not {}", launch.dimensions);
  if (const KernelMetadata* metadata = kernel.metadata) {
    if (metadata->required_workgroup_size != 0 && items != metadata->required_workgroup_size)
      throw_error("the workgroup has {} work-items, but '{}' requires {}", items, kernel.name,
                  metadata->required_workgroup_size);
    if (metadata->max_flat_workgroup_size != 0 && items > metadata->max_flat_workgroup_size)
      throw_error("the workgroup has {} work-items, but '{}' allows at most {}", items, kernel.name,
                  metadata->max_flat_workgroup_size);
  }
  const unsigned fitting = largest_workgroup_for(*kernel.allocation, dispatch.target);
  if (items > fitting) {
    throw_error("the workgroup has {} work-items, but with {} VGPRs each at most {} fit on {}", items,
                kernel.allocation->vgprs, fitting, processor_name(dispatch.target));
  }
}

void size_lds(Dispatch& dispatch) {
  const std::uint64_t most = value_of(dispatch.target, Property::unit_lds);
  const std::uint64_t own = dispatch.kernel.allocation->lds_size;
  const std::uint64_t size =
      lay_out_arguments(dispatch, own + std::min<std::uint64_t>(dispatch.launch.lds, UINT32_MAX));
  if (size > most) {
    throw_error(
        "the launch needs {} bytes of LDS, {} of them the kernel's own, but a workgroup on {} can have at most {}",
        std::max(size, dispatch.launch.lds), own, processor_name(dispatch.target), most);
  }
  const unsigned granule = value_of(dispatch.target, Property::lds_granule);
  dispatch.lds_size = std::uint32_t(size);
  dispatch.lds_granted = (dispatch.lds_size + granule - 1) / granule * granule;
}

void size_scratch(Dispatch& dispatch) {
  std::uint64_t fixed = dispatch.field(private_segment_fixed_size);
  bool is_dynamic = dispatch.field(uses_dynamic_stack) != 0;
  if (dispatch.symbol.kind == KernelSymbol::Kind::kernel_code) {
    const KernelCode code = read_kernel_code(dispatch.symbol.descriptor);
    fixed = get_field(code, "workitem_private_segment_byte_size");
    is_dynamic = get_field(code, "is_dynamic_callstack") != 0;
  }
  const std::uint64_t stack = dispatch.launch.stack.value_or(is_dynamic ? default_stack : 0);
  const std::uint64_t most = value_of(dispatch.target, Property::wave_scratch) / dispatch.lanes;
  if (stack > most || fixed + stack > most) {
    throw_error("a work-item needs {} bytes of scratch and a stack of {}, but on {} it can have at most {} in all",
                fixed, stack, processor_name(dispatch.target), most);
  }
  dispatch.scratch_size = std::uint32_t(align_up(fixed + stack, 4));
}

// HSA's hsa_kernel_dispatch_packet_t, and of ROCm's amd_queue_t the apertures.
void write_packet(Dispatch& dispatch) {
  constexpr std::uint16_t kernel_dispatch = 2;
  dispatch.packet.resize(64);
  std::uint8_t* packet = dispatch.packet.data();
  store(packet, kernel_dispatch);
  store(packet + 2, std::uint16_t(dispatch.dimensions()));
  for (std::size_t i = 0; i < 3; ++i) store(packet + 4 + 2 * i, std::uint16_t(dispatch.launch.workgroup[i]));
  store(packet + 12, dispatch.launch.grid);
  store(packet + 24, dispatch.scratch_size);
  store(packet + 28, dispatch.lds_size);
  store(packet + 40, kernarg_address);
  dispatch.queue.resize(256);
  store(&dispatch.queue[64], std::uint32_t(shared_aperture >> 32));
  store(&dispatch.queue[68], std::uint32_t(private_aperture >> 32));
}

void write_kernel_object(Dispatch& dispatch, const ElfFile& file) {
  for (const LoadedSection& section : dispatch.image.sections) {
    if (section.index == undefined_section) continue;
    const Bytes data = file.sections()[section.index].data;
    const auto offset = std::uintptr_t(dispatch.symbol.descriptor.data()) - std::uintptr_t(data.data());
    if (offset < data.size()) store(&dispatch.packet[32], section.address + offset);
  }
}

void fill_user_sgprs(Dispatch& dispatch) {
  std::vector<std::uint32_t>& sgprs = dispatch.user_sgprs;
  const auto add_pair = [&](KernelField name, std::uint64_t value) {
    if (dispatch.field(name) != 0) sgprs.insert(sgprs.end(), {std::uint32_t(value), std::uint32_t(value >> 32)});
  };
  if (dispatch.field(user_sgpr_private_segment_buffer) != 0) {
    const DescriptorWords words = BufferLayout(dispatch.target).scratch_descriptor(dispatch.lanes);
    sgprs.assign(words.begin(), words.end());
  }
  add_pair(user_sgpr_dispatch_ptr, packet_address);
  add_pair(user_sgpr_queue_ptr, queue_address);
  add_pair(user_sgpr_kernarg_segment_ptr, kernarg_address);
  add_pair(user_sgpr_dispatch_id, 0);
  add_pair(user_sgpr_flat_scratch_init, has(dispatch.target, Feature::flat_scratch_pointer)
                                            ? scratch_address
                                            : std::uint64_t{dispatch.scratch_size} << 32);
  if (dispatch.field(user_sgpr_private_segment_size) != 0) sgprs.push_back(dispatch.scratch_size);
  const unsigned preloaded =
      dispatch.symbol.kind == KernelSymbol::Kind::descriptor ? dispatch.field(user_sgpr_kernarg_preload_length) : 0;
  for (std::size_t i = 0; i < preloaded; ++i) {
    const std::size_t offset = 4 * (dispatch.field(user_sgpr_kernarg_preload_offset) + i);
    sgprs.push_back(offset < dispatch.kernarg.size() ? load<std::uint32_t>(&dispatch.kernarg[offset]) : 0);
  }
  if (preloaded != 0 && has(dispatch.target, Feature::preload_skips_header)) dispatch.entry += preload_header_size;
  sgprs.resize(std::min<std::size_t>(sgprs.size(), dispatch.field(user_sgpr_count)));
}

void map_memory(Dispatch& dispatch) {
  AddressSpace& space = dispatch.space;
  for (LoadedSection& section : dispatch.image.sections)
    space.add(format("the section {}", section.name), section.bytes, section.address, section.writable);
  space.add("the kernel's arguments", dispatch.kernarg, kernarg_address, true);
  space.add("the dispatch packet", dispatch.packet, packet_address, false);
  space.add("the queue", dispatch.queue, queue_address, false);
  for (const Buffer& buffer : dispatch.launch.buffers) {
    if (buffer.address < lowest_buffer_address || buffer.address > buffer_address_end ||
        buffer.bytes.size() > buffer_address_end - buffer.address)
      throw_error("{} must lie between the addresses {:#x} and {:#x}", buffer.name, lowest_buffer_address,
                  buffer_address_end);
    space.add(buffer.name, buffer.bytes, buffer.address, true);
  }
  space.close();
}

}  // namespace

Dispatch::Dispatch(const LoadedProgram& program, const Launch& asked)
    : launch(asked),
      kernel(chosen_kernel(program)),
      symbol(symbol_of(program.program, kernel)),
      target(kernel.target),
      granted(room_of(*kernel.allocation, target)),
      lanes(target.wave32 ? 32 : 64),
      m0(m0_code(target)),
      flat_scratch(flat_scratch_of(target) < first_constant_code ? flat_scratch_of(target) : 0),
      named_barriers(field(named_barrier_count) * named_barrier_block) {
  target.true16 = has(target, Feature::true16);  // as the hardware reads a 16-bit operand, however it was written
  refuse_faults(program, kernel.name);
  lay_out_grid(*this);
  size_lds(*this);
  size_scratch(*this);
  image = load_image(program.file, launch.limits.section_size);
  entry = image.address_of(kernel.entry);
  write_packet(*this);
  write_kernel_object(*this, program.file);
  fill_user_sgprs(*this);
  if (image.code_at(entry).empty()) throw_error("'{}' has no code at its entry", kernel.name);
  map_memory(*this);

  if (!has(target, Feature::agprs)) granted.agprs = 0;
  const unsigned first_agpr = kernel.allocation->accum_offset;
  room = {first_agpr != 0 ? first_agpr : granted.vgprs, granted.agprs};
  mode = field(float_round_mode_32) | field(float_round_mode_16_64) << 2 | field(float_denorm_mode_32) << 4 |
         field(float_denorm_mode_16_64) << 6 | field(dx10_clamp) << 8 | field(ieee_mode) << 9 |
         field(fp16_overflow) << 23;
}

unsigned Dispatch::dimensions() const {
  const auto uses = [&](unsigned i) { return launch.grid[i] > 1 || launch.workgroup[i] > 1; };
  return std::max(launch.dimensions, uses(2) ? 3U : uses(1) ? 2U : 1U);
}

Extent3 Dispatch::group_id(std::uint64_t number) const {
  const std::uint64_t row = number / groups[0];
  return {std::uint32_t(number % groups[0]), std::uint32_t(row % groups[1]), std::uint32_t(row / groups[1])};
}

Extent3 Dispatch::group_size(const Extent3& id) const {
  Extent3 size{};
  for (unsigned i = 0; i < 3; ++i)
    size[i] = std::min(launch.workgroup[i], launch.grid[i] - id[i] * launch.workgroup[i]);
  return size;
}

}  // namespace wavesmith::core::emulator
