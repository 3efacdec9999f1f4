#include "object/link/selection.hpp"

#include <utility>

namespace wavesmith::core {
namespace {

bool is_definition(const Symbol& symbol) { return symbol.binding != STB_LOCAL && symbol.section != undefined_section; }

bool is_strong_reference(const Symbol& symbol) {
  return symbol.binding != STB_LOCAL && symbol.binding != STB_WEAK && symbol.section == undefined_section;
}

}  // namespace

void ObjectSelection::add(Object object) {
  chosen_.push_back(std::move(object));
  if (!members_.empty()) follow_references();
}

void ObjectSelection::offer(Object member) {
  follow_references();
  bool needed = false;
  for (const Symbol& symbol : member.symbols) {
    if (!is_definition(symbol)) continue;
    Name& name = names_[symbol.name];
    needed = needed || name.state == Name::State::needed;
    if (name.state == Name::State::unseen) name = {Name::State::offered, std::uint32_t(members_.size())};
  }
  (needed ? chosen_ : members_).push_back(std::move(member));
  follow_references();
}

void ObjectSelection::define_symbols(const Object& object) {
  for (const Symbol& symbol : object.symbols) {
    if (is_definition(symbol)) names_[symbol.name].state = Name::State::defined;
  }
}

// Depth first, with a stack of its own, since a chain of members may be as long as the archive.
void ObjectSelection::follow_references() {
  struct Place {
    std::size_t object, symbol;
  };
  std::vector<Place> stack;
  const auto enter_next = [&] {
    define_symbols(chosen_[followed_]);
    stack.push_back({followed_++, 0});
  };
  while (!stack.empty() || followed_ < chosen_.size()) {
    if (stack.empty()) enter_next();
    const std::vector<Symbol>& symbols = chosen_[stack.back().object].symbols;
    if (stack.back().symbol == symbols.size()) {
      stack.pop_back();
    } else if (const Symbol& symbol = symbols[stack.back().symbol++]; is_strong_reference(symbol)) {
      Name& name = names_[symbol.name];
      if (name.state == Name::State::unseen) name.state = Name::State::needed;
      if (name.state != Name::State::offered) continue;
      chosen_.push_back(std::move(members_[name.member]));
      enter_next();
    }
  }
}

}  // namespace wavesmith::core
