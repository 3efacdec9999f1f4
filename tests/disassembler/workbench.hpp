// Assembling and disassembling in memory.
#pragma once

#include <gmock/gmock.h>

#include <random>
#include <string>
#include <vector>

#include "api/cpp/disassemble.hpp"
#include "base/format.hpp"
#include "wavesmith/assemble.hpp"

namespace wavesmith::test {

using ByteList = std::vector<std::uint8_t>;
using core::format;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline ByteList from_hex(std::string_view digits) {
  ByteList bytes;
  for (std::size_t i = 0; i < digits.size(); i += 2)
    bytes.push_back(std::stoi(std::string(digits.substr(i, 2)), nullptr, 16));
  return bytes;
}

inline ByteList build(std::string_view source, Output output = Output::code_object, const std::string& mcpu = "") {
  Assembly result = assemble(source, {.target = {.mcpu = mcpu}, .output = output});
  if (!result.ok) throw Error(render(result.diagnostics.at(0)));
  return std::move(result.bytes);
}

struct Captured {
  std::string text;
  std::string warnings;

  TextOutput output(unsigned threads = 1) {
    return {.write = [this](std::string_view piece) { text += piece; },
            .message = [this](Severity, std::string_view message) { warnings.append(message).append("\n"); },
            .threads = threads};
  }
};

inline Captured show(const ByteList& object, const DisassemblyOptions& options = {}, unsigned threads = 1) {
  Captured captured;
  disassemble(Binary::view(object), options, captured.output(threads));
  return captured;
}

inline Captured source_of(const ByteList& object) { return show(object, {.source = true}); }

inline std::string show_raw(const ByteList& code, const std::string& mcpu, bool source, unsigned threads = 1) {
  Captured captured;
  disassemble_raw(code, {.target = {.mcpu = mcpu}, .source = source}, captured.output(threads));
  return captured.text;
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

/// Random words, words with few bits set, and repeats of earlier ones with a bit flipped or none.
inline ByteList noise(std::mt19937& random, std::size_t size) {
  ByteList bytes;
  while (bytes.size() < size) {
    std::uint32_t word = random();
    if (random() % 2 == 0) word &= (random() & (random() | 0xffff0000)) | 0xfc000000;
    if (bytes.size() > 16 && random() % 3 == 0) {
      const auto earlier = bytes.begin() + std::ptrdiff_t(random() % (bytes.size() / 4 - 2) * 4);
      ByteList again(earlier, earlier + 8);
      again[random() % 8] ^= 1U << random() % 16;
      bytes.insert(bytes.end(), again.begin(), again.end());
    }
    for (int i = 0; i < 4; ++i) bytes.push_back(word >> 8 * i);
  }
  bytes.resize(size);
  return bytes;
}

/// A kernel with its descriptor, for a source that has named its target.
inline std::string kernel(std::string_view name, std::string_view body, std::string_view fields = "") {
  return format(
      ".text\n.globl {0}\n.p2align 8\n.type {0},@function\n{0}:\n{1}\ns_endpgm\n.size {0}, .-{0}\n"
      ".rodata\n.p2align 6\n.amdhsa_kernel {0}\n.amdhsa_next_free_vgpr 16\n.amdhsa_next_free_sgpr "
      "16\n{2}\n.end_amdhsa_kernel\n",
      name, body, fields);
}

inline std::string target(std::string_view id) { return format(".amdgcn_target \"amdgcn-amd-amdhsa--{}\"\n", id); }

}  // namespace wavesmith::test
