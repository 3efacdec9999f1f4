// What code is built for: a processor, and the choices that go with it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wavesmith/diagnostic.hpp"

#pragma GCC visibility push(default)
namespace wavesmith {

/// Choices that override what a source or a binary says about its target. An empty member overrides nothing.
struct TargetOptions {
  std::string mcpu;                  ///< A processor or target ID: `gfx1100`, `gfx90a:xnack-`.
  std::string triple;                ///< `amdgcn-amd-amdhsa`, `amdgcn-amd-amdpal`, `amdgpu9.42-amd-amdhsa`...
  std::string attributes;            ///< As for LLVM's `-mattr`: `+wavefrontsize64,-real-true16`.
  unsigned wave_size = 0;            ///< 32 or 64.
  unsigned code_object_version = 0;  ///< 4, 5 or 6.
  /// 22 or 24: whose bytes and defaults to follow. By default 22, unless the triple or the processor is a later one's.
  unsigned llvm_version = 0;
};

/// A small value, cheap to copy. Whatever takes a name throws an Error for one that it doesn't know.
class Target {
 public:
  /// A processor or target ID, for the HSA runtime and with the processor's usual wave size.
  explicit Target(std::string_view id);
  explicit Target(const TargetOptions& options);

  /// This target with some choices overridden.
  [[nodiscard]] Target with(const TargetOptions& options) const;
  /// The options that give this target. They leave out what is the processor's default, so a source can still choose.
  [[nodiscard]] TargetOptions options() const;

  [[nodiscard]] std::string_view processor() const;   ///< `gfx90a`
  [[nodiscard]] std::string_view generation() const;  ///< `gfx9`
  [[nodiscard]] std::string id() const;               ///< `gfx90a:xnack-`
  [[nodiscard]] std::string_view triple() const;      ///< `amdgcn-amd-amdhsa`
  [[nodiscard]] std::vector<std::string_view> other_names() const;
  [[nodiscard]] unsigned wave_size() const;
  [[nodiscard]] unsigned code_object_version() const;
  [[nodiscard]] unsigned llvm_version() const;

  /// What the processor has, such as `wave32`, `agprs` and `xnack`. docs/processors.md has the list.
  [[nodiscard]] std::vector<std::string_view> features() const;
  [[nodiscard]] bool has(std::string_view feature) const;

  /// In any case, and with or without a suffix such as `_e64`.
  [[nodiscard]] bool has_mnemonic(std::string_view mnemonic) const;
  /// Whether a line is one instruction that is valid here. It may name labels.
  [[nodiscard]] bool accepts(std::string_view line) const;

  /// How many registers of each kind a wave can use.
  [[nodiscard]] unsigned sgpr_count() const;
  [[nodiscard]] unsigned vgpr_count() const;
  [[nodiscard]] unsigned agpr_count() const;

  bool operator==(const Target&) const = default;

 private:
  friend struct TargetAccess;
  Target() = default;

  std::array<std::uint8_t, 32> state_{};
};

/// Every processor, oldest first.
std::vector<Target> processors();

}  // namespace wavesmith
#pragma GCC visibility pop
