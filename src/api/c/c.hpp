// What the parts of the C interface share. No exception may leave it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "wavesmith/wavesmith.h"
#include "wavesmith/wavesmith.hpp"

namespace wavesmith::c {

void report(wavesmith_error** error, const char* message) noexcept;

/// What `work` returns, or zero and an error.
template <typename Work>
auto guarded(wavesmith_error** error, Work work) noexcept -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    report(error, nullptr);
  } catch (const std::exception& problem) {
    report(error, problem.what());
  }
  return {};
}

/// Whether `work` succeeds.
template <typename Work>
bool attempt(wavesmith_error** error, Work work) noexcept {
  return guarded(error, [&] {
    work();
    return true;
  });
}

/// As snprintf would.
inline std::size_t copy_text(std::string_view text, char* out, std::size_t capacity) {
  if (capacity != 0) out[text.copy(out, capacity - 1)] = '\0';
  return text.size();
}

template <std::size_t size>
void convert(std::string_view text, char (&out)[size]) {
  copy_text(text, out, size);
}

void convert(const Target& target, wavesmith_target& out);
void convert(const Register& reg, wavesmith_register& out);
void convert(const Operand& operand, wavesmith_operand& out);
void convert(const RegisterAccess& access, wavesmith_access& out);
void convert(const MatrixLayout& layout, wavesmith_matrix_layout& out);
void convert(const BitField& field, wavesmith_bit_field& out);
void convert(const OperandField& field, wavesmith_operand_field& out);
inline void convert(std::size_t index, std::size_t& out) { out = index; }
inline void convert(Trait trait, wavesmith_name& out) { convert(trait_name(trait), out); }

template <typename Named>
void convert(const Named& named, wavesmith_field& out) {
  convert(named.name, out.name);
  out.value = named.value;
}

/// Fills `out` with as much as fits of the list that `make` returns.
template <typename Item, typename Make>
std::size_t fill(Item* out, std::size_t capacity, Make make, wavesmith_error** error = nullptr) noexcept {
  return guarded(error, [&] {
    const auto list = make();
    for (std::size_t i = 0; i < std::min(capacity, list.size()); ++i) convert(list[i], out[i]);
    return list.size();
  });
}

/// For `wavesmith_string_free`.
char* released(const std::string& text);
const Binary& inside(const wavesmith_binary* binary);
const CodeObject& inside(const wavesmith_object* object);

inline Target from_c(const wavesmith_target* target) { return std::bit_cast<Target>(target->opaque); }
inline std::string or_empty(const char* text) { return text != nullptr ? text : ""; }
Limits limits_from(const wavesmith_named_value* values, std::size_t count);

/// Structures that C reaches through an array of pointers, so that they can grow.
template <typename Item>
struct PointerList {
  std::vector<Item> items;
  std::vector<const Item*> pointers;

  /// Once the items are complete.
  const Item* const* publish() {
    for (const Item& item : items) pointers.push_back(&item);
    return pointers.data();
  }
};

}  // namespace wavesmith::c
