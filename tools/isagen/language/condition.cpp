#include "language/condition.hpp"

namespace isagen {
namespace {

struct Reader {
  const Line& line;
  std::string_view rest;
  const NameLookup& lookup;

  bool take(char letter) {
    if (!rest.starts_with(letter)) return false;
    rest.remove_prefix(1);
    return true;
  }

  bool term() {
    if (take('!')) return !term();
    if (take('(')) {
      const bool inner = any();
      if (!take(')')) throw Error(line, "a condition lacks its ')'");
      return inner;
    }
    const std::string name(rest.substr(0, rest.find_first_of("!&|()")));
    if (name.empty()) throw Error(line, "a condition lacks a name");
    rest.remove_prefix(name.size());
    return lookup(name);
  }

  bool all() {
    bool result = term();
    while (take('&')) result &= term();
    return result;
  }

  bool any() {
    bool result = all();
    while (take('|')) result |= all();
    return result;
  }
};

}  // namespace

bool evaluate(const Line& line, std::string_view condition, const NameLookup& lookup) {
  if (condition.empty()) return true;
  Reader reader{line, condition, lookup};
  const bool result = reader.any();
  if (!reader.rest.empty()) throw Error(line, "stray '" + std::string(reader.rest) + "' in a condition");
  return result;
}

}  // namespace isagen
