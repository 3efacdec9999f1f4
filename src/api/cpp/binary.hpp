// What stands behind a Binary and a CodeObject, for the rest of the library.
#pragma once

#include <optional>
#include <span>

#include "base/naming_errors.hpp"
#include "base/spelling.hpp"
#include "object/container/selection.hpp"
#include "object/kernel/lookup.hpp"
#include "wavesmith/binary.hpp"

namespace wavesmith {

struct Binary::State {
  std::string name;
  Limits limits;
  std::optional<core::Container> container;
};

// It needs nothing of its Binary, so it does not keep the file open.
struct CodeObject::State : core::LoadedObject {
  Limits limits;
};

struct BinaryAccess {
  static const Binary::State& state(const Binary& binary) { return *binary.state_; }
  static const CodeObject::State& state(const CodeObject& object) { return *object.state_; }
  static Binary make(std::shared_ptr<const Binary::State> state) { return Binary(std::move(state)); }
  static CodeObject make(std::shared_ptr<const CodeObject::State> state) { return CodeObject(std::move(state)); }
};

/// An object without its code and data, for a quick look through a large library. It answers for its name, size,
/// target, kernels, descriptors and metadata, and must not reach the library's caller.
CodeObject outline_of(const Binary& binary, std::size_t index, std::string_view mcpu);

/// As Binary::open, but it leads to no other file.
Binary open_alone(const std::string& path, const Limits& limits);

using core::list_candidates;
using core::naming_errors;

}  // namespace wavesmith
