// MessagePack to a tree and back. Reading is done here, value by value, so that `ls` needs no tree and a forged count
// can't make us allocate.
#include <msgpack.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "base/byte_buffer.hpp"
#include "base/format.hpp"
#include "object/metadata/tree.hpp"

namespace wavesmith::core {
namespace {

using Kind = Datum::Kind;

Datum integer(std::int64_t value) { return {value < 0 ? Kind::negative : Kind::natural, 0, std::uint64_t(value)}; }
Datum real(double value) { return {Kind::real, 0, std::bit_cast<std::uint64_t>(value)}; }

// `pending` holds the children read so far of every container that is open.
Datum read_value(MsgpackReader& reader, MetadataTree& tree, std::vector<Datum>& pending, std::uint32_t depth_left) {
  const Datum head = reader.next();
  if (head.kind == Kind::binary) throw_error("the metadata note holds binary data, which its YAML can't express");
  if (head.kind == Kind::text) return tree.add_text(reader.text(head));
  if (!head.is_container()) return head;
  if (depth_left == 0) throw_error("the metadata note is nested more deeply than the limit 'metadata_depth' allows");
  const std::size_t first = pending.size();
  for (std::uint64_t i = 0; i < head.child_count(); ++i) {
    const Datum child = read_value(reader, tree, pending, depth_left - 1);
    if (head.kind == Kind::map && i % 2 == 0 && child.is_container()) {
      throw_error("the metadata note has a map or a list as a key");
    }
    pending.push_back(child);
  }
  const Datum container = tree.add_container(head.kind, std::span(pending).subspan(first));
  pending.resize(first);
  return container;
}

// Like LLVM, we round to 32 bits whatever is in their normal range.
void write_real(msgpack_packer* packer, double value) {
  const bool narrow =
      std::fabs(value) >= std::numeric_limits<float>::min() && std::fabs(value) <= std::numeric_limits<float>::max();
  narrow ? msgpack_pack_float(packer, float(value)) : msgpack_pack_double(packer, value);
}

void write_value(msgpack_packer* packer, const MetadataTree& tree, const Datum& datum) {
  switch (datum.kind) {
    case Kind::negative: msgpack_pack_int64(packer, std::int64_t(datum.value)); break;
    case Kind::natural: msgpack_pack_uint64(packer, datum.value); break;
    case Kind::boolean: datum.value != 0 ? msgpack_pack_true(packer) : msgpack_pack_false(packer); break;
    case Kind::real: write_real(packer, std::bit_cast<double>(datum.value)); break;
    case Kind::text: msgpack_pack_str_with_body(packer, tree.text(datum).data(), datum.size); break;
    case Kind::sequence: msgpack_pack_array(packer, datum.size); break;
    case Kind::map: msgpack_pack_map(packer, datum.size); break;
    default: msgpack_pack_nil(packer); break;
  }
  for (const Datum& child : tree.children(datum)) write_value(packer, tree, child);
}

}  // namespace

std::size_t MsgpackReader::take(std::uint64_t count) {
  if (count > note_.size() - at_) throw_error("the metadata note is cut short at byte {} of {}", at_, note_.size());
  at_ += count;
  return at_ - count;
}

std::uint64_t MsgpackReader::number(unsigned size) {
  std::uint64_t value = 0;
  for (const std::uint8_t byte : note_.subspan(take(size), size)) value = value << 8 | byte;
  return value;
}

Datum MsgpackReader::sized(Kind kind, std::uint64_t size) { return {kind, std::uint32_t(size), take(size)}; }

Datum MsgpackReader::next() {
  const unsigned code = note_[take(1)];
  if (code >= 0xa0 && code < 0xc0) return sized(Kind::text, code & 31);
  if (code < 0x80 || code >= 0xe0) return integer(sign_extend(code, 8));
  if (code < 0xa0) return {code < 0x90 ? Kind::map : Kind::sequence, code & 15};
  if (code == 0xc0) return {Kind::nil};
  if (code == 0xc1) throw_error("the metadata note is not MessagePack at byte {}", at_ - 1);
  if (code <= 0xc3) return {Kind::boolean, 0, code & 1};
  if (code <= 0xc6) return sized(Kind::binary, number(1 << (code - 0xc4)));
  if (code <= 0xc9) return sized(Kind::binary, number(1 << (code - 0xc7)) + 1);
  if (code == 0xca) return real(std::bit_cast<float>(std::uint32_t(number(4))));
  if (code == 0xcb) return {Kind::real, 0, number(8)};
  if (code <= 0xcf) return {Kind::natural, 0, number(1 << (code - 0xcc))};
  if (code <= 0xd3) return integer(sign_extend(number(1 << (code - 0xd0)), 8 << (code - 0xd0)));
  if (code <= 0xd8) return sized(Kind::binary, (1 << (code - 0xd4)) + 1);
  if (code <= 0xdb) return sized(Kind::text, number(1 << (code - 0xd9)));
  return {code <= 0xdd ? Kind::sequence : Kind::map, std::uint32_t(number(code % 2 == 0 ? 2 : 4))};
}

void MsgpackReader::skip_children(const Datum& head) {
  for (std::uint64_t left = head.child_count(); left > 0; --left) left += next().child_count();
}

std::string_view MsgpackReader::text(const Datum& datum) const {
  if (datum.kind != Kind::text) return "";
  return {reinterpret_cast<const char*>(note_.data()) + datum.value, datum.size};
}

MetadataTree parse_msgpack(Bytes note, const MetadataLimits& limits) {
  MsgpackReader reader(note);
  MetadataTree tree;
  std::vector<Datum> pending;
  tree.root = read_value(reader, tree, pending, limits.depth);
  return tree;
}

std::vector<std::uint8_t> write_msgpack(const MetadataTree& tree) {
  ByteBuffer note;
  note.reserve(tree.texts.size() + 2 * tree.data.size());
  msgpack_packer packer;
  msgpack_packer_init(&packer, &note, [](void* data, const char* bytes, std::size_t size) {
    std::copy_n(bytes, size, reinterpret_cast<char*>(static_cast<ByteBuffer*>(data)->extend(size)));
    return 0;
  });
  write_value(&packer, tree, tree.root);
  return {note.data(), note.data() + note.size()};
}

}  // namespace wavesmith::core
