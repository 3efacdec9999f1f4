#include "isa/tables.hpp"

// The generator writes nested arrays flat.
#pragma GCC diagnostic ignored "-Wmissing-braces"

namespace wavesmith::core {

#include "isa/tables.inc"

}  // namespace wavesmith::core
