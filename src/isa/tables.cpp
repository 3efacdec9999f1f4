#include "isa/tables.hpp"

namespace wavesmith::core {

#include "isa/tables.inc"

}  // namespace wavesmith::core
