// The whole C++ interface. Everything in it is safe to call from many threads, and nothing prints or exits.
#pragma once

#include "wavesmith/assemble.hpp"
#include "wavesmith/binary.hpp"
#include "wavesmith/check.hpp"
#include "wavesmith/database.hpp"
#include "wavesmith/diagnostic.hpp"
#include "wavesmith/disassemble.hpp"
#include "wavesmith/fix.hpp"
#include "wavesmith/instruction.hpp"
#include "wavesmith/limits.hpp"
#include "wavesmith/pack.hpp"
#include "wavesmith/run.hpp"
#include "wavesmith/target.hpp"

#pragma GCC visibility push(default)
namespace wavesmith {

/// Of the library that is running: `1.2.3`.
const char* version();

}  // namespace wavesmith
#pragma GCC visibility pop
