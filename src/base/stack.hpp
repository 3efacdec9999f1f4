// Recursion is bounded by the limits, but a caller's thread may have too small a stack even for that.
#pragma once

#include <functional>

namespace wavesmith::core {

/// Calls `work` here if megabytes of stack are left, and else waits while a thread with a larger one calls it.
void with_ample_stack(const std::function<void()>& work);

}  // namespace wavesmith::core
