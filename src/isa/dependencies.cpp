#include "isa/dependencies.hpp"

namespace wavesmith::core {

#include "isa/dependencies.inc"

}  // namespace wavesmith::core
