#include "wavesmith/wavesmith.hpp"

const char* wavesmith::version() { return WAVESMITH_VERSION; }
