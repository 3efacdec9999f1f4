// NumPy's .npy files: a header, which is a Python dictionary, and then the array's bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace wavesmith::cli {

bool is_npy(std::string_view contents);

/// Where the array starts. Throws, naming `path`, unless it is whole, little-endian and in C's order.
std::size_t npy_header_size(std::string_view contents, const std::string& path);

/// For an array of so many bytes.
std::string npy_header(std::uint64_t size);

}  // namespace wavesmith::cli
