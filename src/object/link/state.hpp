// What the passes of a link share. Every input section, and every table that the linker makes, is a Chunk; chunks are
// gathered by name into Outputs, which are then sorted and given addresses.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "object/link/linker.hpp"

namespace wavesmith::core::linking {

inline constexpr std::uint32_t none = ~0U;
inline constexpr std::uint64_t page_size = 0x1000;

/// A string, constant or frame record, which moves on its own.
struct Piece {
  static constexpr std::uint64_t dropped = ~std::uint64_t(0);
  std::uint64_t input = 0;
  std::uint64_t output = dropped;  // from the start of the pool
};

struct Chunk {
  std::string_view name;
  std::uint32_t type = SHT_PROGBITS;
  std::uint64_t flags = 0;
  std::uint64_t alignment = 1;
  std::uint64_t entry_size = 0;
  std::uint64_t size = 0;
  Bytes data;  // empty for a table, which is written in place
  std::span<const Relocation> relocations;
  std::uint32_t object = none;
  std::uint32_t link = none;  // a chunk
  bool discarded = false;

  std::uint32_t output = none;
  std::uint32_t next = none;  // in the same output
  std::uint64_t offset = 0;   // in the output

  std::uint32_t pool = none;  // the chunk that holds this one's pieces, if it was split
  std::vector<Piece> pieces;
};

struct Output {
  std::string_view name;
  Elf64_Shdr header{};
  std::uint32_t first = none, last = none;  // chunks
  std::uint32_t number = 0;                 // in the section header table
  std::uint32_t rank = 0;
  std::uint32_t load = none;  // its segment
  bool relro = false;         // read-only once it has been relocated
};

/// `section` is a chunk, or a special value.
struct LinkSymbol : Symbol {
  std::uint32_t object = none;
  std::uint32_t got_slot = none;
  std::uint32_t dynamic_number = 0;
  bool needs_got = false;
  bool lost_its_section = false;  // it was defined in a group that another object supplied first
  bool reported = false;

  [[nodiscard]] unsigned visibility() const { return other & 3; }
  [[nodiscard]] bool is_defined() const { return section != undefined_section; }
  [[nodiscard]] bool is_exported() const {
    return binding != STB_LOCAL && (visibility() == STV_DEFAULT || visibility() == STV_PROTECTED);
  }
  /// The loader may bind it to a definition in another code object.
  [[nodiscard]] bool is_preemptible() const { return binding != STB_LOCAL && visibility() == STV_DEFAULT; }
};

/// A symbol that the linker defines at one end of an output, or of the image.
struct Marker {
  enum class Place : std::uint8_t { start, end, image_start, code_end, data_end, image_end };
  std::uint32_t symbol;
  Place place;
  std::string_view output;
};

/// An entry of the dynamic symbol table.
struct Export {
  std::uint32_t symbol;
  std::uint32_t name;
  std::uint32_t hash;
  std::uint32_t bucket;  // from 1; 0 for an undefined symbol
};

/// The chunks that the linker makes, or `none`.
struct Tables {
  std::uint32_t build_id = none, dynsym = none, gnu_hash = none, hash = none, dynamic = none, dynstr = none;
  std::uint32_t rela = none, got = none, relro_padding = none;
  std::uint32_t symtab = none, shstrtab = none, strtab = none;
};

using NameIndex = tsl::robin_map<std::string_view, std::uint32_t>;

struct Link {
  std::span<const Object> objects;
  const LinkOptions& options;
  std::vector<LinkProblem> problems;

  std::vector<Chunk> chunks;  // first each object's sections, in order
  std::vector<std::uint32_t> first_chunk;
  std::vector<std::vector<std::uint8_t>> pools;  // the bytes of merged sections
  std::uint64_t pooled_size = 0;
  Tables tables;

  std::vector<LinkSymbol> symbols;      // first each object's symbols, in order
  std::vector<std::uint32_t> resolved;  // for each of those, the one that stands for its name
  std::vector<std::uint32_t> first_symbol;
  std::vector<std::uint32_t> globals;  // in the order of their first mention
  NameIndex global_index;
  std::vector<Marker> markers;
  std::vector<Export> exports;

  std::vector<Output> outputs;
  NameIndex output_index;
  std::vector<std::uint32_t> order;  // of the outputs in the file
  std::vector<Elf64_Phdr> segments;
  std::uint64_t headers_offset = 0;

  std::uint32_t got_slots = 0;
  std::uint32_t relative_count = 0, symbolic_count = 0;  // of dynamic relocations

  std::vector<std::uint8_t> image;
};

inline std::uint32_t find(const NameIndex& index, std::string_view name) {
  const auto found = index.find(name);
  return found == index.end() ? none : found->second;
}

inline std::uint64_t address_of(const Link& link, const Chunk& chunk) {
  return link.outputs[chunk.output].header.sh_addr + chunk.offset;
}
inline std::uint64_t address_of(const Link& link, std::uint32_t chunk) { return address_of(link, link.chunks[chunk]); }

inline std::uint8_t* bytes_in_image(Link& link, const Chunk& chunk) {
  return link.image.data() + link.outputs[chunk.output].header.sh_offset + chunk.offset;
}

/// The chunk that a split one has gone into, or else itself.
inline const Chunk& holder_of(const Link& link, const Chunk& chunk) {
  return link.chunks[chunk.pool == none ? &chunk - link.chunks.data() : chunk.pool];
}

/// Null for a relocation without a symbol.
inline LinkSymbol* symbol_of(Link& link, const Chunk& chunk, const Relocation& relocation) {
  if (relocation.symbol == no_symbol) return nullptr;
  return &link.symbols[link.resolved[link.first_symbol[chunk.object] + relocation.symbol]];
}

/// Appends a value to a table in the image.
template <typename T>
void emit(std::uint8_t*& out, const T& value) {
  store(out, value);
  out += sizeof value;
}

/// Stores a name in a zeroed string table, and returns the offset for the next.
inline std::uint32_t put_name(std::uint8_t* table, std::uint32_t offset, std::string_view name) {
  return std::uint32_t(offset + name.copy(reinterpret_cast<char*>(table + offset), name.size()) + 1);
}

// linker.cpp
void report(Link& link, std::uint32_t object, std::string message);
void report(Link& link, const Chunk& chunk, std::uint64_t offset, std::string message);
void stop_if_failed(Link& link);
/// Fails if a file of `size` bytes is past the limit.
void check_size(Link& link, std::uint64_t size);

// sections.cpp
void load_sections(Link& link);
void gather_sections(Link& link);
std::uint32_t add_chunk(Link& link, Chunk chunk);
/// Adds a chunk to the end of the output with that name.
void place(Link& link, std::uint32_t chunk, std::string_view output);
std::uint32_t add_table(Link& link, Chunk table);
/// Gives an output these chunks, in this order. Each comes with the key that it was sorted by.
void relist(Link& link, Output& output, std::span<const std::pair<std::int64_t, std::uint32_t>> members);

// pieces.cpp
bool is_mergeable(const Chunk& chunk);
void merge_constants(Link& link, std::uint32_t pool, std::span<const std::uint32_t> members);
bool is_eh_frame(const Chunk& chunk);
void merge_frames(Link& link);
/// From an offset in a chunk to one in its holder, or Piece::dropped.
std::uint64_t moved_offset(const Chunk& chunk, std::uint64_t offset);

// symbols.cpp
void resolve_symbols(Link& link);
void define_markers(Link& link);
void place_markers(Link& link);
std::uint64_t address_of(const Link& link, const LinkSymbol& symbol, std::int64_t addend = 0);
Elf64_Sym linked_symbol(const Link& link, const LinkSymbol& symbol, std::uint32_t name);
void add_symbol_table(Link& link);
void write_symbol_table(Link& link);

// relocations.cpp
void scan_relocations(Link& link);
void apply_relocations(Link& link);

// dynamic.cpp
void add_dynamic_tables(Link& link);
void write_dynamic_tables(Link& link);

// build_id.cpp
void add_build_id(Link& link);
void write_build_id(Link& link);

// layout.cpp
void lay_out(Link& link);
void write_headers(Link& link, const ElfIdentity& identity);

}  // namespace wavesmith::core::linking
