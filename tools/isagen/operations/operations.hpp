// The generated files about what instructions do. Only src/emulator/ includes them.
#pragma once

#include "language/rows.hpp"

namespace isagen {

/// The text of each file, by its name. There is one expansion for each variant, and `variant_index` is that of
/// find_variants.
std::map<std::string, std::string> generate_operations(const Description& description,
                                                       const std::vector<Expansion>& expansions,
                                                       const std::vector<unsigned>& variant_index);

}  // namespace isagen
