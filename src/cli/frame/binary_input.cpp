#include "cli/frame/binary_input.hpp"

#include <vector>

#include "base/spelling.hpp"
#include "cli/frame/terminal.hpp"

namespace wavesmith::cli {

Binary open_binary(const std::string& path, const Arguments& arguments, const std::string& output) {
  Binary binary = Binary::open(path, limits_from(arguments));
  core::FileLedger ledger;
  ledger.add_inputs(binary.files());
  ledger.add_output(output);
  if (const std::vector<std::string> skipped = binary.skipped(); !skipped.empty())
    print_warning("some entries are skipped:" + core::list_candidates(skipped));
  return binary;
}

}  // namespace wavesmith::cli
