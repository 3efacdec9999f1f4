// Writes an Object as a relocatable ELF file, laid out as llvm-mc lays it out.
#pragma once

#include <cstdint>
#include <vector>

#include "base/io/sink.hpp"
#include "object/object.hpp"

namespace wavesmith::core {

/// Large sections go to the sink from where they are, without a copy.
void write_object(const Object& object, Sink& sink);
std::vector<std::uint8_t> write_object(const Object& object);

}  // namespace wavesmith::core
