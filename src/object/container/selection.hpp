// Chooses among a container's objects by target and kernel, and loads them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "object/container/container.hpp"
#include "object/elf/reader.hpp"

namespace wavesmith::core {

struct LoadedObject {
  std::shared_ptr<const void> owner;  // of the bytes
  std::string name;
  ElfFile elf;
  Target target;
};

/// `mcpu` stands in for a processor that the header names and we don't know: in a bare object, and in an entry that is
/// filed under it. Messages start with the object's name.
LoadedObject load_object(const Container& container, std::size_t index, Detail detail, std::string_view mcpu = {});

/// The objects for `mcpu` that have `kernel`, with those too damaged to rule out; either may be empty. Where a bundle
/// has nothing for the processor itself, its generic code counts. Throws, saying what there is, if none match.
std::vector<std::size_t> find_objects(const Container& container, const std::string& mcpu, const std::string& kernel);

/// The one such object. Throws, listing the candidates, if there are several.
std::size_t select_object(const Container& container, const std::string& mcpu, const std::string& kernel);

}  // namespace wavesmith::core
