#include "object/container/compression.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <new>
#include <vector>

#include "base/format.hpp"

namespace wavesmith::core {
namespace {

void check_length(std::uint64_t found, std::uint64_t promised, bool has_more) {
  if (has_more) throw_error("the compressed data holds more than the {} bytes that its header says", promised);
  if (found != promised) throw_error("the compressed data ends after {} bytes, but its header promises more", found);
}

class Inflater {
 public:
  explicit Inflater(Bytes compressed) : compressed_(compressed) {
    if (inflateInit(&stream_) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  /// Fills less than all of `out` only where the data ends.
  std::size_t read(std::span<std::uint8_t> out) {
    const std::size_t start = stream_.total_out;
    for (int status = Z_OK; status != Z_STREAM_END && stream_.total_out - start < out.size();) {
      const Bytes from = compressed_.subspan(stream_.total_in);
      const std::span<std::uint8_t> to = out.subspan(stream_.total_out - start);
      stream_.next_in = from.data();
      stream_.avail_in = uInt(std::min<std::size_t>(from.size(), UINT_MAX));
      stream_.next_out = to.data();
      stream_.avail_out = uInt(std::min<std::size_t>(to.size(), UINT_MAX));
      status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) {
        throw_error("the zlib data is corrupt at byte {}: {}", stream_.total_in,
                    stream_.msg != nullptr ? stream_.msg : "it is cut short");
      }
    }
    return stream_.total_out - start;
  }

  bool has_more() {
    std::uint8_t byte = 0;
    return read({&byte, 1}) != 0;
  }

  [[nodiscard]] std::size_t consumed() const { return stream_.total_in; }

 private:
  Bytes compressed_;
  z_stream stream_{};
};

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) throw_error("the zstd data is corrupt: {}", ZSTD_getErrorName(result));
  return result;
}

std::size_t read_zstd_start(Bytes compressed, std::span<std::uint8_t> out) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (context == nullptr) throw std::bad_alloc();
  // Bundles are compressed with long windows, since their objects repeat one another.
  checked(ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax,
                                 ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound));
  ZSTD_inBuffer from{compressed.data(), compressed.size(), 0};
  ZSTD_outBuffer to{out.data(), out.size(), 0};
  while (to.pos < to.size && from.pos < from.size && checked(ZSTD_decompressStream(context.get(), &to, &from)) != 0) {
  }
  return to.pos;
}

}  // namespace

void check_decompressed_size(std::string_view what, std::uint64_t size, std::uint64_t limit) {
  if (size > limit)
    throw_error("{} decompresses to {} bytes, more than {} (the limit 'decompressed_size')", what, size, limit);
}

void decompress(Compression method, Bytes compressed, std::span<std::uint8_t> out, bool whole) {
  if (method == Compression::zlib) {
    Inflater inflater(compressed);
    const std::size_t found = inflater.read(out);
    check_length(found, out.size(), whole && inflater.has_more());
  } else if (whole) {
    const std::size_t frame = compressed_size(method, compressed, out.size());
    check_length(checked(ZSTD_decompress(out.data(), out.size(), compressed.data(), frame)), out.size(), false);
  } else {
    check_length(read_zstd_start(compressed, out), out.size(), false);
  }
}

std::size_t compressed_size(Compression method, Bytes bytes, std::uint64_t size) {
  if (method == Compression::zstd) return checked(ZSTD_findFrameCompressedSize(bytes.data(), bytes.size()));
  Inflater inflater(bytes);
  std::vector<std::uint8_t> discarded(1 << 16);
  std::uint64_t found = 0;
  for (std::size_t count = 1; count != 0 && found <= size; found += count) count = inflater.read(discarded);
  check_length(found, size, found > size);
  return inflater.consumed();
}

std::optional<std::uint64_t> zstd_data_size(Bytes head) {
  const std::uint64_t size = ZSTD_getFrameContentSize(head.data(), head.size());
  return size >= ZSTD_CONTENTSIZE_ERROR ? std::nullopt : std::optional(size);
}

std::vector<std::uint8_t> compress(Compression method, Bytes data, std::optional<int> level, MatchDistance distance) {
  if (method == Compression::zlib) {
    uLongf size = compressBound(data.size());
    std::vector<std::uint8_t> out(size);
    const int status = compress2(out.data(), &size, data.data(), data.size(), level.value_or(Z_DEFAULT_COMPRESSION));
    if (status != Z_OK) throw_error("zlib cannot compress at level {}: {}", level.value_or(6), zError(status));
    out.resize(size);
    return out;
  }
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (context == nullptr) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_enableLongDistanceMatching, distance == MatchDistance::far ? 1 : 0);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level.value_or(ZSTD_CLEVEL_DEFAULT));
  std::vector<std::uint8_t> out(ZSTD_compressBound(data.size()));
  const std::size_t size = ZSTD_compress2(context.get(), out.data(), out.size(), data.data(), data.size());
  if (ZSTD_isError(size) != 0) throw_error("zstd cannot compress: {}", ZSTD_getErrorName(size));
  out.resize(size);
  return out;
}

}  // namespace wavesmith::core
