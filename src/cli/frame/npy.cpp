#include "cli/frame/npy.hpp"

#include <algorithm>
#include <charconv>

#include "base/bytes.hpp"
#include "base/format.hpp"

namespace wavesmith::cli {
namespace {

using core::throw_error;

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t length_offset = magic.size() + 2;  // after the version

// The text from a key's value to the end of the dictionary. Empty if the key is missing.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t at = header.rfind(core::format("'{}':", key));
  if (at == std::string_view::npos) return {};
  header.remove_prefix(at + key.size() + 3);
  return header.substr(std::min(header.find_first_not_of(' '), header.size()));
}

// Of the numbers in `(3, 4)`, or in `'<f4'`. A double holds every size that a file can have.
double product_of(std::string_view text) {
  double product = 1;
  for (std::size_t at = 0; (at = text.find_first_of("0123456789", at)) != std::string_view::npos;) {
    std::uint64_t number = 0;
    at = std::size_t(std::from_chars(text.data() + at, text.data() + text.size(), number).ptr - text.data());
    product *= double(number);
  }
  return product;
}

}  // namespace

bool is_npy(std::string_view contents) { return contents.starts_with(magic); }

std::size_t npy_header_size(std::string_view contents, const std::string& path) {
  if (!is_npy(contents) || contents.size() < length_offset + 4) throw_error("'{}' is no .npy file", path);
  const bool is_short = contents[magic.size()] == 1;
  const char* length = contents.data() + length_offset;
  const std::size_t size = length_offset + (is_short ? 2U + core::load<std::uint16_t>(length)
                                                     : std::size_t{4} + core::load<std::uint32_t>(length));
  const std::string_view header = contents.substr(0, size);
  const std::string_view type = value_of(header, "descr"), shape = value_of(header, "shape");
  if (size > contents.size() || type.empty() || !shape.starts_with('('))
    throw_error("the .npy header of '{}' is damaged", path);
  if (type.find("'|O") != std::string_view::npos) throw_error("'{}' holds Python objects, not numbers", path);
  if (type.find("'>") != std::string_view::npos)
    throw_error("'{}' is big-endian, and a GPU is not; save it as a.astype(a.dtype.newbyteorder('<'))", path);
  if (value_of(header, "fortran_order").starts_with("True"))
    throw_error("'{}' is in Fortran's order; save numpy.ascontiguousarray(a) for rows, or a.T for columns", path);
  // The size of a record or a string is not in its type's digits.
  if (type.size() < 3 || type[0] != '\'' || std::string_view("biufcV").find(type[2]) == std::string_view::npos)
    return size;
  const double wanted = product_of(type.substr(0, type.find('\'', 1))) * product_of(shape.substr(0, shape.find(')')));
  if (wanted != double(contents.size() - size))
    throw_error("'{}' has {} bytes of data, but its header says {}", path, contents.size() - size, wanted);
  return size;
}

std::string npy_header(std::uint64_t size) {
  constexpr int length = 128 - length_offset - 2;  // the data is aligned to 64 bytes
  const std::string dictionary = core::format("{{'descr': '|u1', 'fortran_order': False, 'shape': ({},), }}", size);
  return core::format("{}{:c}{:c}{:c}{:c}{:{}}\n", magic, 1, 0, length, 0, dictionary, length - 1);
}

}  // namespace wavesmith::cli
