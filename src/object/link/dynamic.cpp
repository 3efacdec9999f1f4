// What a loader reads: the dynamic symbols, both hash tables, and the tags that point to them.
#include <algorithm>
#include <bit>
#include <tuple>

#include "object/link/state.hpp"

namespace wavesmith::core::linking {
namespace {

std::uint32_t gnu_hash(std::string_view name) {
  std::uint32_t hash = 5381;
  for (const char byte : name) hash = hash * 33 + std::uint8_t(byte);
  return hash;
}

std::uint32_t sysv_hash(std::string_view name) {
  std::uint32_t hash = 0;
  for (const char byte : name) {
    hash = (hash << 4) + std::uint8_t(byte);
    hash ^= hash >> 24 & 0xf0;
  }
  return hash & 0x0fffffff;
}

// The first words of .gnu.hash. The table is sized as lld sizes it, since what follows would move otherwise.
struct GnuHashHeader {
  std::uint32_t buckets, first_symbol, filter_words, filter_shift;
};

GnuHashHeader gnu_hash_header(const Link& link) {
  const auto defined = std::uint32_t(std::count_if(link.exports.begin(), link.exports.end(), [&](const Export& entry) {
    return link.symbols[entry.symbol].is_defined();
  }));
  constexpr std::uint32_t filter_bits_per_symbol = 12;
  return {std::max(defined / 4, 1U), std::uint32_t(link.exports.size() + 1 - defined),
          std::bit_ceil(defined * filter_bits_per_symbol / 64 + 1), 26};
}

// Returns the size of their names. The GNU table wants undefined symbols first, and the rest in order of bucket.
std::uint32_t choose_exports(Link& link) {
  std::uint32_t name = 1;
  link.exports.reserve(link.globals.size());
  for (const std::uint32_t index : link.globals) {
    const LinkSymbol& symbol = link.symbols[index];
    if (!symbol.is_exported() || (!symbol.is_defined() && !symbol.is_preemptible())) continue;
    link.exports.push_back({index, name, gnu_hash(symbol.name), 0});
    name += std::uint32_t(symbol.name.size() + 1);
  }
  const std::uint32_t buckets = gnu_hash_header(link).buckets;
  for (Export& entry : link.exports)
    entry.bucket = link.symbols[entry.symbol].is_defined() ? entry.hash % buckets + 1 : 0;
  std::sort(link.exports.begin(), link.exports.end(),
            [](const Export& a, const Export& b) { return std::tie(a.bucket, a.name) < std::tie(b.bucket, b.name); });
  for (std::uint32_t i = 0; i < link.exports.size(); ++i) link.symbols[link.exports[i].symbol].dynamic_number = i + 1;
  return name;
}

// Calls `add(tag, value)` for each entry of .dynamic. Before there are addresses, only their number is right.
template <typename Add>
void for_each_tag(const Link& link, bool has_addresses, Add add) {
  const Tables& tables = link.tables;
  const auto address = [&](std::uint32_t chunk) { return has_addresses ? address_of(link, chunk) : 0; };
  if (tables.rela != none) {
    add(DT_RELA, address(tables.rela));
    add(DT_RELASZ, link.chunks[tables.rela].size);
    add(DT_RELAENT, sizeof(Elf64_Rela));
    if (link.relative_count != 0) add(DT_RELACOUNT, link.relative_count);
  }
  add(DT_SYMTAB, address(tables.dynsym));
  add(DT_SYMENT, sizeof(Elf64_Sym));
  add(DT_STRTAB, address(tables.dynstr));
  add(DT_STRSZ, link.chunks[tables.dynstr].size);
  add(DT_GNU_HASH, address(tables.gnu_hash));
  add(DT_HASH, address(tables.hash));
  const auto add_array = [&](std::string_view name, std::int64_t start_tag, std::int64_t size_tag) {
    if (const std::uint32_t output = find(link.output_index, name); output != none) {
      add(start_tag, link.outputs[output].header.sh_addr);
      add(size_tag, link.outputs[output].header.sh_size);
    }
  };
  add_array(".preinit_array", DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ);
  add_array(".init_array", DT_INIT_ARRAY, DT_INIT_ARRAYSZ);
  add_array(".fini_array", DT_FINI_ARRAY, DT_FINI_ARRAYSZ);
  const auto add_function = [&](std::string_view name, std::int64_t tag) {
    if (const std::uint32_t symbol = find(link.global_index, name);
        symbol != none && link.symbols[symbol].is_defined()) {
      add(tag, has_addresses ? address_of(link, link.symbols[symbol]) : 0);
    }
  };
  add_function("_init", DT_INIT);
  add_function("_fini", DT_FINI);
  add(DT_NULL, 0);
}

void write_gnu_hash(Link& link) {
  const GnuHashHeader header = gnu_hash_header(link);
  std::uint8_t* filter = bytes_in_image(link, link.chunks[link.tables.gnu_hash]);
  emit(filter, header);
  std::uint8_t* buckets = filter + std::size_t(8) * header.filter_words;
  std::uint8_t* chains = buckets + std::size_t(4) * header.buckets;
  for (std::size_t i = header.first_symbol - 1; i < link.exports.size(); ++i) {
    const Export& entry = link.exports[i];
    std::uint8_t* word = filter + std::size_t(8) * (entry.hash / 64 % header.filter_words);
    store(word, load<std::uint64_t>(word) | std::uint64_t(1) << entry.hash % 64 |
                    std::uint64_t(1) << (entry.hash >> header.filter_shift) % 64);
    if (i == 0 || link.exports[i - 1].bucket != entry.bucket)
      store(buckets + std::size_t(4) * (entry.bucket - 1), std::uint32_t(i + 1));
    const bool ends_chain = i + 1 == link.exports.size() || link.exports[i + 1].bucket != entry.bucket;
    emit(chains, (entry.hash & ~1U) | std::uint32_t(ends_chain));
  }
}

void write_sysv_hash(Link& link) {
  const auto count = std::uint32_t(link.exports.size() + 1);
  std::uint8_t* buckets = bytes_in_image(link, link.chunks[link.tables.hash]);
  emit(buckets, count);
  emit(buckets, count);
  std::uint8_t* chains = buckets + std::size_t(4) * (count + 1);
  for (std::uint32_t i = 1; i < count; ++i) {
    std::uint8_t* bucket =
        buckets + std::size_t(4) * (sysv_hash(link.symbols[link.exports[i - 1].symbol].name) % count);
    emit(chains, load<std::uint32_t>(bucket));
    store(bucket, i);
  }
}

}  // namespace

void add_dynamic_tables(Link& link) {
  const std::uint32_t name_bytes = choose_exports(link);
  const std::uint64_t count = link.exports.size() + 1;
  const GnuHashHeader gnu = gnu_hash_header(link);
  const auto add = [&](std::string_view name, std::uint32_t type, std::uint64_t alignment, std::uint64_t entry_size,
                       std::uint64_t size, std::uint32_t linked = none) {
    return add_table(link, {name, type, SHF_ALLOC, alignment, entry_size, size, {}, {}, none, linked});
  };
  Tables& tables = link.tables;
  tables.dynsym = add(".dynsym", SHT_DYNSYM, 8, sizeof(Elf64_Sym), count * sizeof(Elf64_Sym));
  link.outputs.back().header.sh_info = 1;  // the first that is not local
  tables.gnu_hash = add(".gnu.hash", SHT_GNU_HASH, 8, 0,
                        sizeof gnu + std::uint64_t(8) * gnu.filter_words + 4 * (gnu.buckets + count - gnu.first_symbol),
                        tables.dynsym);
  tables.hash = add(".hash", SHT_HASH, 4, 4, 4 * (2 + 2 * count), tables.dynsym);
  tables.dynstr = add(".dynstr", SHT_STRTAB, 1, 0, name_bytes);
  link.chunks[tables.dynsym].link = tables.dynstr;
  if (const std::uint64_t relocations = link.relative_count + link.symbolic_count; relocations != 0) {
    tables.rela = add(".rela.dyn", SHT_RELA, 8, sizeof(Elf64_Rela), relocations * sizeof(Elf64_Rela), tables.dynsym);
  }

  constexpr std::uint64_t writable = SHF_ALLOC | SHF_WRITE;
  std::uint64_t tags = 0;
  for_each_tag(link, false, [&](std::int64_t, std::uint64_t) { ++tags; });
  tables.dynamic = add_table(link, {.name = ".dynamic",
                                    .type = SHT_DYNAMIC,
                                    .flags = writable,
                                    .alignment = 8,
                                    .entry_size = sizeof(Elf64_Dyn),
                                    .size = tags * sizeof(Elf64_Dyn),
                                    .link = tables.dynstr});
  if (link.got_slots != 0 || link.global_index.contains("_GLOBAL_OFFSET_TABLE_")) {
    tables.got =
        add_table(link, {.name = ".got", .flags = writable, .alignment = 8, .size = std::uint64_t(8) * link.got_slots});
  }
  tables.relro_padding = add_table(link, {.name = ".relro_padding", .type = SHT_NOBITS, .flags = writable});
}

void write_dynamic_tables(Link& link) {
  std::uint8_t* symbols = bytes_in_image(link, link.chunks[link.tables.dynsym]) + sizeof(Elf64_Sym);
  std::uint8_t* names = bytes_in_image(link, link.chunks[link.tables.dynstr]);
  for (const Export& entry : link.exports) {
    emit(symbols, linked_symbol(link, link.symbols[entry.symbol], entry.name));
    put_name(names, entry.name, link.symbols[entry.symbol].name);
  }
  write_gnu_hash(link);
  write_sysv_hash(link);
  std::uint8_t* tags = bytes_in_image(link, link.chunks[link.tables.dynamic]);
  for_each_tag(link, true, [&](std::int64_t tag, std::uint64_t value) { emit(tags, Elf64_Dyn{tag, {value}}); });
}

}  // namespace wavesmith::core::linking
