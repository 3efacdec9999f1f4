#include "isa/dependencies.hpp"

namespace wavesmith::core {

#include "isa/dependencies.inc"

Facts facts_of(unsigned form, const Target& target) {
  Facts facts;
  for (unsigned i = class_starts[class_of_form[form]]; i < class_starts[class_of_form[form] + 1]; ++i)
    facts[class_facts[i].fact] = (class_facts[i].processors >> target.processor & 1) != 0;
  return facts;
}

}  // namespace wavesmith::core
