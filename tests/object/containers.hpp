// Containers of every kind, made for the tests.
#pragma once

#include <md5.h>
#include <zlib.h>
#include <zstd.h>

#include <string>
#include <utility>
#include <vector>

#include "object/workshop.hpp"
#include "wavesmith/binary.hpp"

namespace wavesmith::core {

inline constexpr std::string_view mangled = "_ZN4math5scaleIfEEvPT_";

inline void append(File& file, Bytes bytes) { file.insert(file.end(), bytes.begin(), bytes.end()); }
inline void append_number(File& file, std::uint64_t value, std::size_t width) {
  append(file, {reinterpret_cast<const std::uint8_t*>(&value), width});
}

inline File compressed(const File& bundle, int version, int method) {
  File packed(2 * bundle.size());
  uLongf size = packed.size();
  if (method == 0) compress(packed.data(), &size, bundle.data(), bundle.size());
  if (method == 1) size = ZSTD_compress(packed.data(), packed.size(), bundle.data(), bundle.size(), 3);
  const std::size_t width = version == 3 ? 8 : 4;
  File file = {'C', 'C', 'O', 'B', std::uint8_t(version), 0, std::uint8_t(method), 0};
  if (version > 1) append_number(file, 16 + 2 * width + size, width);
  append_number(file, bundle.size(), width);
  File digest(MD5_DIGEST_LENGTH);
  MD5_CTX context;
  MD5Init(&context);
  MD5Update(&context, bundle.data(), bundle.size());
  MD5Final(digest.data(), &context);
  append(file, Bytes(digest).first(8));
  append(file, Bytes(packed).first(size));
  return file;
}

struct KpackInput {
  std::string key, arch;
  File object;
};

// In a form of MessagePack that is not the shortest.
inline void append_text(File& file, std::string_view text) {
  file.insert(file.end(), {0xd9, std::uint8_t(text.size())});
  append(file, bytes_of(text));
}

inline void append_pair(File& file, std::string_view key, std::uint64_t value) {
  append_text(file, key);
  file.insert(file.end(), {0xce, std::uint8_t(value >> 24), std::uint8_t(value >> 16), std::uint8_t(value >> 8),
                           std::uint8_t(value)});
}

// Inputs with one key must be neighbours.
inline File kpack(const std::vector<KpackInput>& inputs, bool zstd) {
  File file = {'K', 'P', 'A', 'K', 1};
  file.resize(64);
  if (zstd) append_number(file, inputs.size(), 4);
  File toc = {0x80}, blobs = {std::uint8_t(0x90 + inputs.size())};
  std::size_t arches = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    File stored = inputs[i].object;
    if (zstd) {
      stored.resize(2 * stored.size() + 100);
      stored.resize(ZSTD_compress(stored.data(), stored.size(), inputs[i].object.data(), inputs[i].object.size(), 3));
      append_number(file, stored.size(), 4);
    }
    blobs.push_back(0x82);
    append_pair(blobs, "offset", file.size());
    append_pair(blobs, "size", stored.size());
    append(file, stored);
    if (i == 0 || inputs[i].key != inputs[i - 1].key) {
      ++toc[0];
      append_text(toc, inputs[i].key);
      arches = toc.size();
      toc.push_back(0x80);
    }
    ++toc[arches];
    append_text(toc, inputs[i].arch);
    toc.push_back(0x83);
    append_pair(toc, "ordinal", i);
    append_pair(toc, "original_size", inputs[i].object.size());
    append_pair(toc, "unheard_of", 7);
  }
  const std::uint64_t table = file.size();
  store(&file[8], table);
  file.push_back(zstd ? 0x84 : 0x83);
  append_text(file, "toc");
  append(file, toc);
  append_text(file, "compression_scheme");
  append_text(file, zstd ? "zstd-per-kernel" : "none");
  if (zstd) {
    append_pair(file, "zstd_offset", 64);
    append_pair(file, "zstd_size", table - 64);
  } else {
    append_text(file, "blobs");
    append(file, blobs);
  }
  return file;
}

// Of version 2, which LLVM 22 cannot write. An empty image makes an entry that is only metadata.
inline File offload_binary(const std::vector<std::pair<std::string, File>>& images) {
  const std::string_view names("triple\0arch\0amdgcn-amd-amdhsa", 29);
  const std::uint64_t maps = 32 + 40 * images.size(), strings = maps + 48 * images.size();
  File entries, pairs, rest;
  append(rest, bytes_of(names));
  for (const auto& [arch, image] : images) {
    const std::uint64_t map = maps + pairs.size(), value = strings + rest.size();
    for (const std::uint64_t field : {strings, strings + 12, std::uint64_t(17), strings + 7, value, arch.size()})
      append_number(pairs, field, 8);
    append(rest, bytes_of(arch + "unterminated"));
    rest.resize(align_up(rest.size(), 8));
    append_number(entries, 0x10001 | std::uint64_t(image.empty()) << 32, 8);
    for (const std::uint64_t field : {map, std::uint64_t(2), strings + rest.size(), image.size()})
      append_number(entries, field, 8);
    append(rest, image);
  }
  File file = {0x10, 0xff, 0x10, 0xad, 2, 0, 0, 0};
  for (const std::uint64_t field : {strings + rest.size(), std::uint64_t(32), images.size()})
    append_number(file, field, 8);
  for (const File* part : {&entries, &pairs, &rest}) append(file, *part);
  return file;
}

inline std::vector<std::string> names_of(const Binary& binary, const Selection& selection = {}) {
  std::vector<std::string> names;
  for (const std::size_t index : binary.find(selection)) {
    const std::string name = binary.object(index).name();
    names.push_back(name.substr(name.find('(')));
  }
  return names;
}

// For each object its target, or "bad".
inline std::vector<std::string> targets_of(const Binary& binary) {
  std::vector<std::string> targets;
  for (std::size_t i = 0; i < binary.size(); ++i) {
    try {
      const CodeObject object = binary.object(i);
      (void)object.kernels(true);
      targets.push_back(object.target().id());
    } catch (const Error&) {
      targets.emplace_back("bad");
    }
  }
  return targets;
}

class Containers : public Workshop {
 protected:
  File code_object(std::string_view source, std::string_view flags = "gfx900", std::string_view name = "a.hsaco") {
    llvm_mc(source, format("-triple=amdgcn-amd-amdhsa -mcpu={}", flags));
    return lld("a.o", name);
  }

  // For gfx900 with xnack on and off, and for gfx1030.
  File bundle(std::string_view kernel = mangled, std::string_view flags = "") {
    code_object(kernel_source(kernel), "gfx900 -mattr=+xnack", "on.hsaco");
    code_object(kernel_source(kernel), "gfx900 -mattr=-xnack", "off.hsaco");
    code_object(kernel_source(kernel, false), "gfx1030", "rdna.hsaco");
    run(
        format("clang-offload-bundler-22 -type=o {0} -output=bundle -input=/dev/null -input=on.hsaco -input=off.hsaco "
               "-input=rdna.hsaco -targets=host-x86_64-unknown-linux-gnu,{1}gfx900:xnack+,{1}gfx900:xnack-,{1}gfx1030",
               flags, "hipv4-amdgcn-amd-amdhsa--"));
    return get("bundle");
  }

  File host_object(const File& first, const File& second) {
    put("first", first);
    put("second", second);
    return llvm_mc(".section .hip_fatbin,\"a\"\n.incbin \"first\"\n.p2align 12\n.incbin \"second\"\n.byte 0\n",
                   "-triple=x86_64-linux-gnu", "a_long_name_for_a_member.o");
  }

  [[nodiscard]] int wavesmith(std::string_view words) const {
    return status_of(format("'{}' {} >out 2>err", WAVESMITH_PROGRAM, words));
  }

  // Its kernel has `extra` more instructions.
  File grown(std::string_view kernel, std::string_view flags, unsigned extra, std::string_view name) {
    return code_object(kernel_source(kernel, false) + format(".text\n.fill {}, 4, 0xbf800001\n", extra), flags, name);
  }

  // Linked as `name` for Windows, with two bundles and their wrappers. The object stays in w.obj.
  void windows_library(const File& first, const File& second, std::string_view name) {
    put("first", first);
    put("second", second);
    llvm_mc(R"(.section .hip_fatbin,"dr"
      .p2align 12
      one: .incbin "first"
      .p2align 12
      two: .incbin "second"
      .section .hipFatBinSegment,"dr"
      .quad 0x148495046, one, 0, 0x148495046, two, 0
      .text
      ret
      )",
            "-triple=x86_64-windows-msvc", "w.obj");
    run(format("lld-link-22 /dll /noentry /opt:noref w.obj /out:{}", name));
  }

  const std::vector<std::string> three_{"gfx900:xnack+", "gfx900:xnack-", "gfx1030"};
};

}  // namespace wavesmith::core
