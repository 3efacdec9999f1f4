// What keeps a code object from loading, or one of its kernels from being launched. `as` refuses these faults, `check`
// reports them, and `dis --source` excuses those that a binary has.
#pragma once

#include "analysis/check.hpp"
#include "analysis/reach.hpp"
#include "analysis/registers.hpp"

namespace wavesmith::core {

struct LaunchFault {
  std::string_view rule;
  std::string_view kind;  // finer than the rule; a word that can be part of a symbol's name
  Problem::About about = Problem::About::object;
  std::string symbol;  // a kernel, unless `about` says otherwise
  std::string message;
  std::uint64_t amount = 1;  // by how much a limit is passed
  Site site;
  std::string function;  // the site again, as a source can find it: so many bytes into this function
  std::uint32_t distance = 0;
  bool latent = false;  // only another layout would bring it out

  /// It views the fault.
  [[nodiscard]] Problem problem() const { return {Severity::error, rule, symbol, about, site, message}; }
  /// The symbol that a source sets to `amount` or more, to be built with this fault.
  [[nodiscard]] std::string excuse() const;
};

/// The kind of fault that no source has, and so none needs to excuse.
inline constexpr std::string_view stripped_kind = "stripped";

/// How many registers of each file the hardware gives a wave. VCC takes two of the SGPRs, if it is used.
struct RegisterRoom {
  unsigned vgprs = 0, agprs = 0, sgprs = 0;
};

RegisterRoom room_of(const Allocation& allocation, const Target& target);

/// The most work-items that a workgroup of such waves can have.
unsigned largest_workgroup_for(const Allocation& allocation, const Target& target);

/// The rules that need no look at the code. `program` needs no functions.
std::vector<LaunchFault> find_declared_faults(const ElfFile& file, const Target& target, const Program& program);

/// The registers that a kernel or its callees use, but that it is not given.
void find_register_faults(const Cfg& kernel, Reach& reach, std::vector<LaunchFault>& faults);

/// Whether a kernel's code is known to stay within its room, so that it need not be followed.
using KnownToFit = std::function<bool(const KernelSymbol&, RegisterRoom)>;

/// All rules. A file that can't be read is a fault too.
std::vector<LaunchFault> find_launch_faults(Bytes bytes, const Target& target, const KnownToFit& is_known_to_fit = {});

}  // namespace wavesmith::core
