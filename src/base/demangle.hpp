// C++ names, for people to read.
#pragma once

#include <string>
#include <string_view>

namespace wavesmith::core {

/// `void scale<float>(float*)`, or without the signature `scale<float>`. A name that is not mangled comes back as it
/// is.
std::string demangle(std::string_view name, bool with_signature = true);

}  // namespace wavesmith::core
