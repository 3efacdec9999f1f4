#include "object/container/bundle_writer.hpp"

#include <md5.h>

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "base/io/sink.hpp"
#include "object/container/bundle.hpp"

namespace wavesmith::core {
namespace {

void append(std::vector<std::uint8_t>& out, Bytes bytes) { out.insert(out.end(), bytes.begin(), bytes.end()); }

void append_number(std::vector<std::uint8_t>& out, std::uint64_t value, std::size_t width = 8) {
  append(out, {reinterpret_cast<const std::uint8_t*>(&value), width});
}

}  // namespace

std::vector<std::uint8_t> write_bundle(std::span<const BundleInput> entries, std::uint64_t alignment) {
  if (alignment == 0 || alignment > UINT32_MAX) throw_error("a bundle's entries cannot be aligned to {}", alignment);
  const auto aligned = [&](std::uint64_t offset) { return (offset + alignment - 1) / alignment * alignment; };
  std::uint64_t end = bundle_magic.size() + 8;
  for (const BundleInput& entry : entries) end += 24 + entry.id.size();

  std::vector<std::uint8_t> out;
  append(out, bytes_of(bundle_magic));
  append_number(out, entries.size());
  for (const BundleInput& entry : entries) {
    append_number(out, aligned(end));
    append_number(out, entry.contents.size());
    append_number(out, entry.id.size());
    append(out, bytes_of(entry.id));
    end = aligned(end) + entry.contents.size();
  }
  out.reserve(end);
  for (const BundleInput& entry : entries) {
    out.resize(aligned(out.size()));
    append(out, entry.contents);
  }
  return out;
}

std::vector<std::uint8_t> compress_bundle(Bytes bundle, const BundleCompression& how) {
  if (how.version < 1 || how.version > 3) throw_error("a compressed bundle has version 1, 2 or 3, not {}", how.version);
  const std::vector<std::uint8_t> stream = compress(how.method, bundle, how.level, MatchDistance::far);
  const std::size_t width = how.version == 3 ? 8 : 4;
  const std::uint64_t total = 16 + 2 * width + stream.size();
  if (width == 4 && std::max<std::uint64_t>(total, bundle.size()) > UINT32_MAX)
    throw_error("a compressed bundle of version {} cannot hold {} bytes", how.version, bundle.size());

  std::vector<std::uint8_t> out;
  append(out, bytes_of(compressed_bundle_magic));
  append_number(out, how.version, 2);
  append_number(out, unsigned(how.method), 2);
  if (how.version > 1) append_number(out, total, width);
  append_number(out, bundle.size(), width);
  append_number(out, bundle_hash(bundle));
  append(out, stream);
  return out;
}

std::uint64_t bundle_hash(Bytes bundle) {
  MD5_CTX context;
  std::array<std::uint8_t, MD5_DIGEST_LENGTH> digest{};
  MD5Init(&context);
  MD5Update(&context, bundle.data(), bundle.size());
  MD5Final(digest.data(), &context);
  return load<std::uint64_t>(digest.data());
}

}  // namespace wavesmith::core
