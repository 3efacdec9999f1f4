// libiberty's demangler is used instead of the C++ runtime's because it can be stopped: a name of a few hundred bytes
// can expand without practical end.
#include "base/demangle.hpp"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <array>
#include <csetjmp>
#include <cstring>

#include "base/stack.hpp"

namespace wavesmith::core {
namespace {

struct Expansion {
  std::array<char, 1 << 15> text;
  std::size_t size = 0;
  std::jmp_buf too_long;
};

// The demangler keeps everything on the stack, so jumping out of it leaks nothing.
void append(const char* piece, std::size_t size, void* context) {
  auto& expansion = *static_cast<Expansion*>(context);
  if (size > expansion.text.size() - expansion.size) std::longjmp(expansion.too_long, 1);  // NOLINT
  std::memcpy(expansion.text.data() + expansion.size, piece, size);
  expansion.size += size;
}

bool expand(const char* name, int options, Expansion& expansion) {
  if (setjmp(expansion.too_long) != 0) return false;  // NOLINT
  return cplus_demangle_v3_callback(name, options, append, &expansion) != 0;
}

}  // namespace

std::string demangle(std::string_view name, bool with_signature) {
  std::string text(name);
  if (!name.starts_with("_Z")) return text;
  const auto work = [&] {
    Expansion expansion;
    if (expand(text.c_str(), DMGL_ANSI | (with_signature ? DMGL_PARAMS : 0), expansion))
      text.assign(expansion.text.data(), expansion.size);
  };
  // It takes some 500 bytes of stack for each byte of the name.
  name.size() < 64 ? work() : with_ample_stack(work);
  return text;
}

}  // namespace wavesmith::core
