// A code object's kernels, symbols and metadata.
#include "api/cpp/binary.hpp"
#include "api/cpp/target.hpp"
#include "base/demangle.hpp"
#include "object/elf/listing.hpp"
#include "object/kernel/describe.hpp"

namespace wavesmith {
namespace {

using core::KernelSymbol;

std::vector<KernelSymbol> kernel_symbols(const CodeObject::State& object) {
  return naming_errors(object.name, [&] { return core::find_kernels(object.elf, object.elf.symbols()); });
}

KernelSymbol only_kernel(const CodeObject::State& object, std::string_view name) {
  return core::only_kernel(kernel_symbols(object), name, object.name);
}

std::vector<Kernel> describe(const CodeObject::State& object, std::span<const KernelSymbol> symbols,
                             bool with_arguments) {
  return naming_errors(object.name,
                       [&] { return describe_kernels(object.elf, object.target, symbols, with_arguments); });
}

}  // namespace

std::string demangle(std::string_view name) { return core::demangle(name); }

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
  return descriptor_fields(state_->target, only_kernel(*state_, kernel));
}

std::string CodeObject::metadata() const {
  return naming_errors(
      name(), [&] { return metadata_text(state_->elf, state_->target, {.depth = state_->limits.metadata_depth}); });
}

std::vector<MetadataValue> CodeObject::metadata_values() const {
  return naming_errors(name(),
                       [&] { return core::metadata_values(state_->elf, {.depth = state_->limits.metadata_depth}); });
}

std::vector<ObjectSymbol> CodeObject::symbols() const {
  return naming_errors(name(), [&] { return list_symbols(state_->elf); });
}

std::vector<ObjectRelocation> CodeObject::relocations() const {
  return naming_errors(name(), [&] { return list_relocations(state_->elf); });
}

}  // namespace wavesmith
