// Replacing goes from the inside out. The new object is a replacement within its bundle, the bundle that this gives is
// a replacement within its section, and so on up to the file. Each layer changes only its own offsets and sizes.
#include "object/container/pack.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/naming_errors.hpp"
#include "base/spelling.hpp"
#include "object/container/archive.hpp"
#include "object/container/bundle.hpp"
#include "object/container/bundle_writer.hpp"
#include "object/container/host/elf_host.hpp"
#include "object/container/host/windows_host.hpp"
#include "object/container/kpack.hpp"
#include "object/container/offload_binary.hpp"
#include "object/kernel/kernels.hpp"

namespace wavesmith::core {
namespace {

using Names = std::set<std::string, std::less<>>;

// What decides whether one object can take another's place.
struct Likeness {
  std::string target;
  bool linked = false;
  Names kernels;
};

Likeness likeness_of(const LoadedObject& object) {
  Likeness likeness{target_id(object.target), object.elf.is_linked()};
  naming_errors(object.name, [&] {
    for (const KernelSymbol& kernel : find_kernels(object.elf, object.elf.symbols(true)))
      likeness.kernels.emplace(kernel.name);
  });
  return likeness;
}

std::string difference(const Likeness& old, const Likeness& fresh) {
  if (old.target != fresh.target) return format("is for {}", old.target);
  if (old.linked != fresh.linked) return old.linked ? "is linked, and the new one is not" : "is relocatable";
  const auto lost = std::ranges::find_if(old.kernels, [&](const auto& name) { return !fresh.kernels.contains(name); });
  if (lost != old.kernels.end()) return format("has the kernel '{}', which the new one lacks", *lost);
  return old.kernels.empty() && !fresh.kernels.empty() ? "has no kernels" : "";
}

class Matchmaker {
 public:
  explicit Matchmaker(const Container& container) : container_(container) {}

  // An object with just the same kernels wins over those that have fewer.
  std::size_t find(const LoadedObject& object) {
    const Likeness fresh = likeness_of(object);
    std::vector<std::size_t> same, fewer;
    std::multimap<std::size_t, std::string, std::greater<>> others;  // the most alike first
    for (const std::size_t index : for_processor(object)) {
      try {
        const Likeness& old = likeness_at(index);
        if (const std::string why = difference(old, fresh); why.empty()) {
          (old.kernels.size() == fresh.kernels.size() ? same : fewer).push_back(index);
        } else {
          others.emplace(
              std::ranges::count_if(old.kernels, [&](const auto& name) { return fresh.kernels.contains(name); }),
              format("{} {}", name_at(index), why));
        }
      } catch (const Error& error) {
        others.emplace(0, error.what());
      }
    }
    const std::vector<std::size_t>& found = same.empty() ? fewer : same;
    if (found.size() == 1) return found[0];
    std::vector<std::string> lines;
    if (found.empty()) {
      for (const auto& [shared, line] : others) lines.push_back(line);
      throw_error("{}: no object of {} has its target, {}, and its kernels:{}", object.name, container_.name(),
                  fresh.target, list_candidates(lines));
    }
    std::ranges::transform(found, std::back_inserter(lines), [&](std::size_t index) { return name_at(index); });
    throw_error("{}: {} objects of {} have its target and its kernels:{}", object.name, found.size(), container_.name(),
                list_candidates(lines));
  }

 private:
  [[nodiscard]] std::string name_at(std::size_t index) const { return container_.name_of(container_.member(index)); }

  [[nodiscard]] std::vector<std::size_t> for_processor(const LoadedObject& object) const {
    return naming_errors(object.name,
                         [&] { return find_objects(container_, std::string(processor_name(object.target)), ""); });
  }

  const Likeness& likeness_at(std::size_t index) {
    auto known = known_.find(index);
    if (known == known_.end())
      known = known_.emplace(index, likeness_of(load_object(container_, index, Detail::kernels))).first;
    return known->second;
  }

  const Container& container_;
  std::map<std::size_t, Likeness> known_;
};

Draft draft_of(const LoadedObject& object) { return Draft(RangeReader({object.elf.bytes(), object.owner})); }

// In the file, but for a compressed bundle's member, which is in that bundle's data.
Range stored_range(const Inventory& found, const Member& member) {
  const bool is_frame = member.packed != Member::stored && found.layers[member.layer].kind == Wrapping::Kind::kpack;
  return is_frame ? found.packed[member.packed].compressed : Range{member.offset, member.size};
}

Names global_symbols(const ElfFile& file) {
  Names names;
  for (const Symbol& symbol : file.symbols()) {
    if (symbol.binding != STB_LOCAL && symbol.section != undefined_section) names.emplace(symbol.name);
  }
  return names;
}

void check_replaceable(const Container& container, std::size_t index, const LoadedObject& object, bool compress) {
  const Inventory& found = container.inventory();
  const Member& member = container.member(index);
  const std::string name = container.name_of(member);
  if (member.file != 0)
    throw_error("{} lies in another file; pack into '{}' instead", name, found.files[member.file].path);
  const bool in_bundle = member.layer != Wrapping::none && found.layers[member.layer].kind == Wrapping::Kind::bundle;
  if (compress && !in_bundle && member.packed == Member::stored)
    throw_error("{} is in no bundle, so it cannot be compressed", name);
  if (member.layer == Wrapping::none) return;
  const Range range = stored_range(found, member);
  for (const Member& other : found.members) {
    if (&other == &member || other.layer != member.layer || !other.problem.empty()) continue;
    if (const Range theirs = stored_range(found, other); theirs.offset < range.end() && range.offset < theirs.end())
      throw_error("{} shares its bytes with {}", name, container.name_of(other));
  }
  if (found.layers[member.layer].kind == Wrapping::Kind::archive &&
      global_symbols(object.elf) != global_symbols(load_object(container, index, Detail::kernels).elf)) {
    throw_error("{} defines other symbols than {}, so the archive needs a new index; replace the member with 'ar r'",
                object.name, name);
  }
}

Draft replace_in_sequence(const Inventory& found, const RangeReader& sequence, std::uint32_t layer,
                          std::span<const Replacement> replacements, std::vector<Range>& parts) {
  const Range whole = found.layers[layer].range;
  bool has_bundles = false;
  for (const Wrapping& each : found.layers) {
    if (each.parent != layer) continue;
    parts.push_back({each.range.offset - whole.offset, each.range.size});
    has_bundles = has_bundles || each.kind != Wrapping::Kind::offload_binary;
  }
  Edits edits(sequence);
  for (const Replacement& each : replacements) {
    if (const std::uint64_t next = each.old.offset + each.room; next == whole.size) {
      edits.replace(each.old, each.draft);
    } else {
      edits.fit(each.old, each.room, each.draft, has_bundles ? apparent_alignment(next) : 8);
    }
  }
  return edits.finish();
}

Replacement replace_in_layer(const Inventory& found, std::uint32_t index, std::span<const Replacement> inner,
                             bool compress) {
  const Wrapping& layer = found.layers[index];
  const RangeReader part = found.files[0].reader.part(layer.range);
  Replacement result{.old = layer.range, .room = layer.room};
  switch (layer.kind) {
    case Wrapping::Kind::archive: result.draft = replace_in_archive(part, inner); break;
    case Wrapping::Kind::elf_host: result.draft = replace_in_elf_host(part, inner); break;
    case Wrapping::Kind::windows_host: result.draft = replace_in_windows_host(part, inner); break;
    case Wrapping::Kind::sequence: result.draft = replace_in_sequence(found, part, index, inner, result.parts); break;
    case Wrapping::Kind::bundle: result.draft = replace_in_bundle(part, inner); break;
    case Wrapping::Kind::compressed_bundle: result.draft = replace_in_compressed_bundle(part, inner); break;
    case Wrapping::Kind::offload_binary: result.draft = replace_in_offload_binary(part, inner); break;
    case Wrapping::Kind::kpack: result.draft = replace_in_kpack(part, inner); break;
  }
  if (compress && layer.kind == Wrapping::Kind::bundle) result.draft = Draft(compress_bundle(result.draft.bytes()));
  return result;
}

// The runtime takes the first entry that suits, so two for one processor must have opposite settings.
bool can_tell_apart(const Target& a, const Target& b) {
  const auto both_or_neither = [](Setting x, Setting y) { return (x <= Setting::any) == (y <= Setting::any); };
  return a.processor != b.processor ||
         (both_or_neither(a.xnack, b.xnack) && both_or_neither(a.sramecc, b.sramecc) && target_id(a) != target_id(b));
}

}  // namespace

Draft pack_bundle(std::span<const LoadedObject* const> objects, bool compress) {
  constexpr std::uint64_t alignment = 4096;
  std::vector<BundleInput> entries{{"host-x86_64-unknown-linux-gnu-"}};
  for (const LoadedObject* object : objects) {
    const Target& target = object->target;
    for (const LoadedObject* earlier : objects.first(entries.size() - 1)) {
      if (can_tell_apart(earlier->target, target)) continue;
      throw_error("a bundle has one object for each GPU, but {} is for {} and {} for {}", earlier->name,
                  target_id(earlier->target), object->name, target_id(target));
    }
    entries.push_back({format("{}-{}--{}", target.code_object_version >= 4 ? "hipv4" : "hip", triple_name(target.os),
                              target_id(target)),
                       object->elf.bytes()});
  }
  std::vector<std::uint8_t> bundle = write_bundle(entries, alignment);
  return Draft(compress ? compress_bundle(bundle) : std::move(bundle));
}

Draft pack_into(const Container& container, std::span<const LoadedObject* const> objects, bool compress) {
  const Inventory& found = container.inventory();
  Matchmaker matchmaker(container);
  std::map<std::size_t, const LoadedObject*> chosen;
  for (const LoadedObject* object : objects) {
    const std::size_t index = matchmaker.find(*object);
    check_replaceable(container, index, *object, compress);
    if (const auto [other, is_new] = chosen.emplace(index, object); !is_new) {
      throw_error("{} and {} would both replace {}", other->second->name, object->name,
                  container.name_of(container.member(index)));
    }
  }
  if (container.is_code_object()) return draft_of(*objects[0]);

  std::map<std::uint32_t, std::vector<Replacement>, std::greater<>> pending;  // the innermost layers first
  const auto add = [&](std::uint32_t layer, Replacement replacement) {
    if (found.layers[layer].kind != Wrapping::Kind::compressed_bundle)
      replacement.old.offset -= found.layers[layer].range.offset;
    pending[layer].push_back(std::move(replacement));
  };
  for (const auto& [index, object] : chosen)
    add(found.members[index].layer, {stored_range(found, found.members[index]), draft_of(*object)});
  return naming_errors(container.name(), [&] {
    for (;;) {
      const auto next = pending.extract(pending.begin());
      Replacement done = replace_in_layer(found, next.key(), next.mapped(), compress);
      const std::uint32_t parent = found.layers[next.key()].parent;
      if (parent == Wrapping::none) return std::move(done.draft);
      add(parent, std::move(done));
    }
  });
}

}  // namespace wavesmith::core
