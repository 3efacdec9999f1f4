// What stands behind a Binary and a CodeObject, for the rest of the library.
#pragma once

#include <optional>
#include <span>

#include "base/format.hpp"
#include "object/container/container.hpp"
#include "object/elf/reader.hpp"
#include "object/kernel/kernels.hpp"
#include "wavesmith/binary.hpp"

namespace wavesmith {

struct Binary::State {
  std::string name;
  Limits limits;
  std::optional<core::Container> container;
};

// It needs nothing of its Binary, so it does not keep the file open.
struct CodeObject::State {
  Limits limits;
  std::shared_ptr<const void> owner;  // of the bytes
  std::string name;
  core::ElfFile elf;
  core::Target target;
};

struct BinaryAccess {
  static const Binary::State& state(const Binary& binary) { return *binary.state_; }
  static const CodeObject::State& state(const CodeObject& object) { return *object.state_; }
  static CodeObject make(std::shared_ptr<const CodeObject::State> state) { return CodeObject(std::move(state)); }
};

/// An object without its code and data, for a quick look through a large library. It answers for its name, size,
/// target, kernels, descriptors and metadata, and must not reach the library's caller.
CodeObject outline_of(const Binary& binary, std::size_t index);

/// Whether a path names a regular file that starts as a Binary does.
bool names_binary(const std::string& path);

/// Runs `work`, putting a name in front of the message of any Error.
template <typename Work>
auto naming_errors(std::string_view name, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    core::throw_error("{}: {}", name, error.what());
  }
}

/// The kernels that a name means. A symbol's exact name wins over demangled ones.
std::vector<core::KernelSymbol> match_kernels(std::span<const core::KernelSymbol> kernels, std::string_view name);

/// One on each line, for a message. A long list is cut.
std::string list_candidates(std::span<const std::string> names);

}  // namespace wavesmith
