// What the parts of the extension module share. Plain data becomes the dataclasses of wavesmith/_records.py.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "wavesmith/wavesmith.hpp"

namespace wavesmith::python {

namespace nb = nanobind;
using namespace nb::literals;

inline nb::object record(const char* name) { return nb::module_::import_("wavesmith._records").attr(name); }

/// Names from a file need not be UTF-8. Like file names, they keep their bytes as surrogates.
inline nb::object to_str(std::string_view bytes) {
  PyObject* text = PyUnicode_DecodeUTF8(bytes.data(), Py_ssize_t(bytes.size()), "surrogateescape");
  if (text == nullptr) throw nb::python_error();
  return nb::steal(text);
}

inline nb::bytes to_bytes(std::span<const std::uint8_t> bytes) { return nb::bytes(bytes.data(), bytes.size()); }

/// The bytes of anything with the buffer protocol. They stay in place while this lives, even without the GIL.
class Buffer {
 public:
  explicit Buffer(nb::handle object, int flags = PyBUF_SIMPLE) {
    if (PyObject_GetBuffer(object.ptr(), &view_, flags) != 0) throw nb::python_error();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  [[nodiscard]] std::span<const std::uint8_t> bytes() const {
    return {static_cast<std::uint8_t*>(view_.buf), std::size_t(view_.len)};
  }
  [[nodiscard]] std::span<std::byte> memory() const {
    return {static_cast<std::byte*>(view_.buf), std::size_t(view_.len)};
  }
  [[nodiscard]] std::string_view text() const { return {static_cast<char*>(view_.buf), std::size_t(view_.len)}; }

 private:
  Py_buffer view_{};
};

/// The inverse of `to_str`, which also takes bytes.
inline std::string from_str(nb::handle text) {
  if (!nb::isinstance<nb::str>(text)) return std::string(Buffer(text).text());
  return std::string(Buffer(text.attr("encode")("utf-8", "surrogateescape")).text());
}

inline std::string path_from(nb::handle path) {
  std::string name = from_str(nb::module_::import_("os").attr("fsencode")(path));
  if (name.find('\0') != std::string::npos) throw nb::value_error("embedded null byte");
  return name;
}

template <typename Work>
auto without_gil(Work work) {
  const nb::gil_scoped_release released;
  return work();
}

template <typename List, typename Convert>
nb::tuple to_tuple(const List& list, const Convert& convert) {
  nb::list items;
  for (const auto& item : list) items.append(convert(item));
  return nb::tuple(items);
}

/// Where a function takes `mcpu`, that is a Target or a name for one.
inline Target target_from(nb::handle mcpu) {
  if (nb::isinstance<Target>(mcpu)) return nb::cast<Target>(mcpu);
  if (!nb::isinstance<nb::str>(mcpu)) throw nb::type_error("mcpu must be a str or a Target");
  return Target(from_str(mcpu));
}

TargetOptions options_from(nb::handle mcpu);
Limits limits_from(const std::optional<nb::dict>& values);
nb::object to_python(const Diagnostic& diagnostic);
nb::object to_python(const std::vector<Trait>& traits);
nb::object to_python(const std::vector<MatrixLayout>& layouts);

void bind_instructions(nb::module_& module);
void bind_binaries(nb::module_& module);
void bind_programs(nb::module_& module);

}  // namespace wavesmith::python
