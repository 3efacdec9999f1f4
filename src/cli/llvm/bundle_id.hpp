// The ID of a bundle's entry, as clang-offload-bundler reads, writes and matches it: KIND-ARCH-VENDOR-OS-ENV-TARGET.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wavesmith::cli {

struct BundleId {
  std::string kind;    ///< host, hip, hipv4 or openmp
  std::string triple;  ///< With four parts, of which HSA leaves the last empty.
  std::string target;  ///< Such as gfx90a:xnack-; the host has none.

  [[nodiscard]] std::string text() const { return kind + '-' + triple + '-' + target; }
  [[nodiscard]] bool is_host() const { return kind == "host"; }
  [[nodiscard]] bool is_hip() const { return kind.starts_with("hip"); }
};

/// Takes any text, since it may come from a file.
BundleId parse_bundle_id(std::string_view text);

/// Throws an Error for a list of targets that LLVM refuses.
std::vector<BundleId> parse_bundle_targets(std::span<const std::string> texts);

/// Whether an entry's code runs on what is wanted: a setting that the entry leaves open suits either value.
bool suits(const BundleId& entry, const BundleId& wanted, bool hip_is_openmp);

}  // namespace wavesmith::cli
