// What stands behind a Binary and a CodeObject, for the rest of the library.
#pragma once

#include <optional>
#include <span>

#include "base/files.hpp"
#include "base/format.hpp"
#include "object/container.hpp"
#include "object/kernels.hpp"
#include "object/reader.hpp"
#include "wavesmith/binary.hpp"

namespace wavesmith {

struct Binary::State {
  std::string name;
  Limits limits;
  core::InputFile file;
  std::vector<std::uint8_t> owned;
  core::Bytes bytes;  // the whole file
  std::optional<core::Container> container;
};

struct CodeObject::State {
  std::shared_ptr<const Binary::State> binary;
  std::shared_ptr<const void> decompressed;
  const core::Member& member;
  std::string name;
  core::ElfFile elf;
  core::Target target;
};

struct BinaryAccess {
  static const Binary::State& state(const Binary& binary) { return *binary.state_; }
  static const CodeObject::State& state(const CodeObject& object) { return *object.state_; }
  static CodeObject make(std::shared_ptr<const CodeObject::State> state) { return CodeObject(std::move(state)); }
};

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
