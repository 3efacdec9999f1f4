// A scratch folder in which tests make their inputs with LLVM's tools.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/format.hpp"
#include "base/io/files.hpp"
#include "support/scratch.hpp"

namespace wavesmith::core {

using File = std::vector<std::uint8_t>;

template <typename Work>
std::string error_of(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

/// A kernel with a descriptor, and with metadata for code object v4 if asked.
inline std::string kernel_source(std::string_view name, bool with_metadata = true) {
  std::string text = format(R"(.amdhsa_code_object_version 4
.text
.globl {0}
.type {0},@function
.p2align 8
{0}: s_nop 0
  s_endpgm
.size {0}, 8
.rodata
.p2align 6
.amdhsa_kernel {0}
  .amdhsa_group_segment_fixed_size 512
  .amdhsa_next_free_vgpr 7
  .amdhsa_next_free_sgpr 11
.end_amdhsa_kernel
)",
                            name);
  if (!with_metadata) return text;
  return text + format(R"(.amdgpu_metadata
amdhsa.version: [1, 1]
amdhsa.kernels:
  - {{.name: {0}, .symbol: {0}.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .wavefront_size: 64,
     .group_segment_fixed_size: 512, .private_segment_fixed_size: 0, .sgpr_count: 11, .vgpr_count: 7,
     .max_flat_workgroup_size: 256, .args: [{{.name: out, .offset: 0, .size: 8, .value_kind: global_buffer}}]}}
.end_amdgpu_metadata
)",
                       name);
}

class Workshop : public testing::Test, protected test::Scratch {
 protected:
  void put(std::string_view name, Bytes bytes) const { write_file(path(name), bytes); }
  [[nodiscard]] File get(std::string_view name) const {
    const InputFile file = InputFile::binary(path(name));
    return {file.bytes().begin(), file.bytes().end()};
  }
  [[nodiscard]] std::string get_text(std::string_view name) const { return std::string(text_of(get(name))); }

  /// Throws if it fails.
  void run(std::string_view command) const {
    if (status_of(command) != 0) throw std::runtime_error(format("failed: {}", command));
  }

  static constexpr std::string_view hsa = "-triple=amdgcn-amd-amdhsa -mcpu=gfx900";

  /// Also leaves the object in `name`.
  File llvm_mc(std::string_view source, std::string_view flags = hsa, std::string_view name = "a.o") {
    put("source.s", bytes_of(source));
    run(format("llvm-mc-22 {} -filetype=obj source.s -o {}", flags, name));
    return get(name);
  }

  File lld(std::string_view arguments, std::string_view name = "a.hsaco") {
    run(format("ld.lld-22 --threads=1 -shared {} -o {}", arguments, name));
    return get(name);
  }
};

}  // namespace wavesmith::core
