#include "disassembler/diff/pairing.hpp"

#include <algorithm>
#include <map>
#include <string_view>

namespace wavesmith::core {

namespace {

std::string_view target_of(const ChosenObjects& side, std::size_t index) {
  return side.file.members()[index].target_id;
}

}  // namespace

ObjectPairing pair_objects(const ChosenObjects& before, const ChosenObjects& after) {
  if (before.indices.size() == 1 && after.indices.size() == 1)
    return {{ObjectPair(before.indices[0], after.indices[0])}};
  std::multimap<std::string_view, std::size_t> unpaired;
  for (const std::size_t index : after.indices) unpaired.emplace(target_of(after, index), index);
  ObjectPairing result;
  for (const std::size_t index : before.indices) {
    const auto partner = unpaired.lower_bound(target_of(before, index));
    const bool found = partner != unpaired.end() && partner->first == target_of(before, index);
    result.pairs.emplace_back(index, found ? unpaired.extract(partner).mapped() : no_partner);
  }
  for (const auto& [id, index] : unpaired) result.pairs.emplace_back(no_partner, index);
  if (!before.file.is_code_object() && !after.file.is_code_object()) return result;

  // One object is compared with its counterpart in a library, not with all of that.
  const ChosenObjects& bare = before.file.is_code_object() ? before : after;
  const ChosenObjects& library = before.file.is_code_object() ? after : before;
  const auto is_counterpart = [&](std::size_t index) { return target_of(library, index) == target_of(bare, 0); };
  result.unclear = std::ranges::count_if(library.indices, is_counterpart) != 1;
  if (!result.unclear)
    std::erase_if(result.pairs,
                  [](const ObjectPair& pair) { return pair.first == no_partner || pair.second == no_partner; });
  return result;
}

}  // namespace wavesmith::core
