#include "traits.hpp"

namespace isagen {
namespace {

unsigned add_trait(Description& description, Trait trait) {
  const auto found = std::ranges::find(description.traits, trait.name, &Trait::name);
  if (found != description.traits.end()) return unsigned(found - description.traits.begin());
  description.traits.push_back(std::move(trait));
  return unsigned(description.traits.size() - 1);
}

// A derived trait looks only at the processor and at the traits before it, so one pass settles them all.
void derive(const Scope& scope, std::vector<bool>& holds) {
  const std::vector<Trait>& traits = scope.description.traits;
  for (std::size_t i = 0; i < traits.size(); ++i) {
    if (!traits[i].condition) continue;
    holds[i] = evaluate(*traits[i].line, *traits[i].condition, [&](const std::string& name) -> bool {
      const auto earlier = std::size_t(std::ranges::find(traits, name, &Trait::name) - traits.begin());
      if (earlier < i) return holds[earlier];
      if (const auto result = scope.processor_is(name)) return *result;
      refuse_name(scope.description.processors, *traits[i].line, name, "earlier trait, feature or generation");
    });
  }
}

}  // namespace

// NAME..., or under `traits` NAME = CONDITION
void declare_traits(Description& description, const Statement& statement) {
  const bool traits = statement.words[0] == "traits";
  for (const Line& line : statement.body) {
    const bool derived = traits && line.words.size() == 3 && line.words[1] == "=";
    for (const std::string& name : derived ? Words{line.words[0]} : line.words) {
      if (description.tags.contains(name) || find_set(description.processors, name) ||
          std::ranges::count(description.traits, name, &Trait::name) != 0) {
        throw Error(line, "'" + name + "' is declared twice");
      }
      if (!derived) description.tags.emplace(name, &line);
      if (traits) description.traits.push_back({name, &line, derived ? line.words[2] : std::optional<std::string>()});
    }
  }
  description.named_traits = description.traits.size();
}

unsigned trait_for_condition(Description& description, const Line& line, const std::string& condition) {
  // A processor's name would have to split instruction sets, which these statements do not.
  evaluate(line, condition, [&](const std::string& name) {
    if (std::ranges::count(description.traits, name, &Trait::name) == 0)
      throw Error(line, "'" + name + "' is no trait");
    return true;
  });
  return add_trait(description, {condition, &line, condition});
}

unsigned trait_for_mnemonic(Description& description, const Line& line, const std::string& mnemonic) {
  description.tags.emplace(mnemonic_tag(mnemonic), &line);
  return add_trait(description, {mnemonic_tag(mnemonic), &line, std::nullopt});
}

unsigned add_traits(const Scope& scope, Pools& pools) {
  std::vector<bool> holds;
  holds.reserve(scope.description.traits.size());
  for (const Trait& trait : scope.description.traits) holds.push_back(!trait.condition && scope.has_tag(trait.name));
  const auto [known, fresh] =
      pools.known_traits.try_emplace(std::to_string(scope.variant.processor) + bit_words(holds));
  if (fresh) {
    derive(scope, holds);
    known->second = pools.traits.add(bit_words(holds));
  }
  return known->second;
}

}  // namespace isagen
