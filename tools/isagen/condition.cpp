#include "condition.hpp"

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

  ProcessorSet term() {
    if (take('!')) return ~term();
    if (take('(')) {
      const ProcessorSet inner = any();
      if (!take(')')) throw Error(line, "a condition lacks its ')'");
      return inner;
    }
    const std::string name(rest.substr(0, rest.find_first_of("!&|()")));
    if (name.empty()) throw Error(line, "a condition lacks a name");
    rest.remove_prefix(name.size());
    return lookup(name);
  }

  ProcessorSet all() {
    ProcessorSet result = term();
    while (take('&')) result &= term();
    return result;
  }

  ProcessorSet any() {
    ProcessorSet result = all();
    while (take('|')) result |= all();
    return result;
  }
};

}  // namespace

ProcessorSet evaluate(const Line& line, std::string_view condition, const NameLookup& lookup) {
  if (condition.empty()) return everywhere;
  Reader reader{line, condition, lookup};
  const ProcessorSet result = reader.any();
  if (!reader.rest.empty()) throw Error(line, "stray '" + std::string(reader.rest) + "' in a condition");
  return result;
}

}  // namespace isagen
