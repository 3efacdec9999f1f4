// A code object's kernels. Symbols say which there are, the descriptor what the hardware is told, and the metadata
// what the compiler knew.
#include <tsl/robin_map.h>

#include <algorithm>

#include "api/cpp/binary.hpp"
#include "api/cpp/target.hpp"
#include "base/demangle.hpp"
#include "base/spelling.hpp"
#include "object/kernel/descriptor.hpp"
#include "object/kernel/kernel_code.hpp"
#include "object/metadata/metadata.hpp"

namespace wavesmith {
namespace {

using core::KernelSymbol;

std::vector<KernelSymbol> kernel_symbols(const CodeObject::State& object) {
  return naming_errors(object.name, [&] { return core::find_kernels(object.elf, object.elf.symbols()); });
}

// `ns::scale<float>` is meant by `scale`, `ns::scale`, `scale<float>` and itself.
bool is_short_for(std::string_view name, std::string_view full) {
  for (const std::string_view part : {full, full.substr(0, full.find('<'))}) {
    if (!part.ends_with(name)) continue;
    const std::string_view before = part.substr(0, part.size() - name.size());
    if (before.empty() || before.ends_with("::")) return true;
  }
  return false;
}

// The last identifier before any template arguments or parameters. It stands unchanged in the mangled name.
std::string_view bare_name(std::string_view name) {
  name = name.substr(0, name.find_first_of("<("));
  return name.substr(name.find_last_of(" :") + 1);
}

KernelSymbol only_kernel(const CodeObject::State& object, std::string_view name) {
  const std::vector<KernelSymbol> all = kernel_symbols(object);
  const std::vector<KernelSymbol> found = match_kernels(all, name);
  if (found.size() == 1) return found.front();
  std::vector<std::string> names;
  for (const KernelSymbol& kernel : found.empty() ? all : found) names.emplace_back(kernel.name);
  if (!found.empty())
    core::throw_error("{}: '{}' means {} kernels:{}", object.name, name, found.size(), list_candidates(names));
  core::throw_error("{} has no kernel '{}'{}{}", object.name, name,
                    all.empty() ? "" : "; it has:", list_candidates(names));
}

void take_metadata(Kernel& kernel, core::KernelMetadata& metadata) {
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
  for (core::ArgumentMetadata& argument : metadata.arguments) {
    kernel.arguments.push_back({std::move(argument.name), std::move(argument.type_name), std::move(argument.value_kind),
                                std::move(argument.address_space), std::move(argument.access), argument.offset,
                                argument.size});
  }
}

void take_descriptor(Kernel& kernel, const core::Target& target, core::Bytes bytes) {
  using enum core::KernelField;
  const core::KernelSettings settings = core::decode_descriptor(target, bytes);
  kernel.sgprs = unsigned(settings[next_free_sgpr]);
  kernel.vgprs = unsigned(settings[next_free_vgpr]);
  if (core::has_field(target, accum_offset))
    kernel.agprs = kernel.vgprs - std::min(kernel.vgprs, unsigned(settings[accum_offset]));
  kernel.lds_size = settings[group_segment_fixed_size];
  kernel.scratch_size = settings[private_segment_fixed_size];
  kernel.uses_dynamic_stack = settings[uses_dynamic_stack] != 0;
  kernel.kernarg_size = settings[kernarg_size];
}

void take_kernel_code(Kernel& kernel, core::Bytes bytes) {
  const core::KernelCode code = core::read_kernel_code(bytes);
  if (core::get_field(code, "wavefront_size") == 5) kernel.wave_size = 32;  // as a power of two
  if (core::get_field(code, "wavefront_size") == 6) kernel.wave_size = 64;
  kernel.sgprs = unsigned(core::get_field(code, "wavefront_sgpr_count"));
  kernel.vgprs = unsigned(core::get_field(code, "workitem_vgpr_count"));
  kernel.lds_size = core::get_field(code, "workgroup_group_segment_byte_size");
  kernel.scratch_size = core::get_field(code, "workitem_private_segment_byte_size");
  kernel.uses_dynamic_stack = core::get_field(code, "is_dynamic_callstack") != 0;
  kernel.kernarg_size = core::get_field(code, "kernarg_segment_byte_size");
}

std::vector<Kernel> describe(const CodeObject::State& object, std::span<const KernelSymbol> symbols,
                             bool with_arguments) {
  std::vector<core::KernelMetadata> metadata =
      naming_errors(object.name, [&] { return core::read_metadata_notes(object.elf, with_arguments); });
  tsl::robin_map<std::string_view, core::KernelMetadata*> by_name(2 * metadata.size());
  for (core::KernelMetadata& entry : metadata) by_name.emplace(code_name(entry), &entry);

  std::vector<Kernel> kernels;
  kernels.reserve(symbols.size());
  for (const KernelSymbol& symbol : symbols) {
    Kernel& kernel = kernels.emplace_back(
        Kernel{std::string(symbol.name), symbol.entry, symbol.size, object.target.wave32 ? 32U : 64U});
    if (const auto found = by_name.find(symbol.name); found != by_name.end()) {
      take_metadata(kernel, *found->second);
      by_name.erase(found);
    } else if (symbol.kind == KernelSymbol::Kind::descriptor) {
      take_descriptor(kernel, object.target, symbol.descriptor);
    } else if (symbol.kind == KernelSymbol::Kind::kernel_code) {
      take_kernel_code(kernel, symbol.descriptor);
    }
    if (symbol.wave_size != 0) kernel.wave_size = symbol.wave_size;
    if (symbol.kind == KernelSymbol::Kind::descriptor) {
      kernel.wave_size = core::descriptor_is_wave32(object.target, symbol.descriptor) ? 32 : 64;
    }
  }
  return kernels;
}

}  // namespace

std::string demangle(std::string_view name) { return core::demangle(name); }

std::vector<KernelSymbol> match_kernels(std::span<const KernelSymbol> kernels, std::string_view name) {
  std::vector<KernelSymbol> found;
  for (const KernelSymbol& kernel : kernels) {
    if (name.starts_with(kernel.name) && (name == kernel.name || name.substr(kernel.name.size()) == ".kd"))
      return {kernel};
  }
  const std::string_view bare = bare_name(name);
  for (const KernelSymbol& kernel : kernels) {
    if (kernel.name.find(bare) == std::string_view::npos) continue;
    if (is_short_for(name, core::demangle(kernel.name, false)) ||
        (name.ends_with(')') && name == core::demangle(kernel.name))) {
      found.push_back(kernel);
    }
  }
  return found;
}

const std::string& CodeObject::name() const { return state_->name; }
std::span<const std::uint8_t> CodeObject::bytes() const { return state_->elf.bytes(); }
Target CodeObject::target() const { return to_public(state_->target); }
bool CodeObject::is_linked() const { return state_->elf.is_linked(); }

std::vector<Kernel> CodeObject::kernels(bool with_arguments) const {
  return describe(*state_, kernel_symbols(*state_), with_arguments);
}

std::vector<std::string> CodeObject::find_kernels(std::string_view name) const {
  std::vector<std::string> names;
  for (const KernelSymbol& kernel : match_kernels(kernel_symbols(*state_), name)) names.emplace_back(kernel.name);
  return names;
}

Kernel CodeObject::kernel(std::string_view name) const {
  const KernelSymbol symbol = only_kernel(*state_, name);
  return describe(*state_, {&symbol, 1}, true).front();
}

std::span<const std::uint8_t> CodeObject::code(std::string_view kernel) const {
  const KernelSymbol symbol = only_kernel(*state_, kernel);
  return naming_errors(name(), [&] {
    return state_->elf.contents({.name = symbol.name, .value = symbol.entry, .section = symbol.section}, symbol.size);
  });
}

std::vector<DescriptorField> CodeObject::descriptor(std::string_view kernel) const {
  const KernelSymbol symbol = only_kernel(*state_, kernel);
  const core::Target& target = state_->target;
  std::vector<DescriptorField> fields;
  if (symbol.kind == KernelSymbol::Kind::descriptor) {
    for (const auto& [name, value] : core::named_fields(target, core::decode_descriptor(target, symbol.descriptor))) {
      fields.push_back({name, value});
    }
  } else if (symbol.kind == KernelSymbol::Kind::kernel_code) {
    const core::KernelCode code = core::read_kernel_code(symbol.descriptor);
    for (const core::KernelCodeField& field : core::kernel_code_fields()) {
      fields.push_back({field.name, std::int64_t(core::get_field(code, field))});
    }
  }
  return fields;
}

std::string CodeObject::metadata() const {
  const auto kind = state_->target.os == core::Os::amdpal ? core::MetadataKind::pal : core::MetadataKind::hsa;
  return naming_errors(name(), [&] {
    std::string yaml;
    for (const core::ElfNote& note : state_->elf.notes()) {
      if (!core::is_metadata(note)) continue;
      const std::string_view text = core::text_of(note.data);
      if (note.type == core::note_hsa_metadata) {
        yaml += text.substr(0, text.find('\0'));
      } else if (note.type == core::note_pal_metadata) {
        yaml += core::format("---\n[{}]\n...\n", core::pal_pairs_to_text(note.data));
      } else {
        yaml += core::metadata_to_yaml(note.data, kind, {.depth = state_->limits.metadata_depth});
      }
    }
    return yaml;
  });
}

}  // namespace wavesmith
