// A launch that has been found possible, with all that the runtime prepares for it. The threads share it.
#pragma once

#include <mutex>

#include "analysis/launch.hpp"
#include "emulator/launch.hpp"
#include "emulator/launch/image.hpp"
#include "emulator/memory/space.hpp"
#include "emulator/step.hpp"
#include "object/kernel/descriptor.hpp"

namespace wavesmith::core::emulator {

/// A semaphore or barrier that all waves of the chip share (GWS).
struct GlobalSync {
  std::uint32_t count = 0;
  std::uint32_t releases = 0;  // how often it has let all its waiters go
};

struct Dispatch {
  /// Throws an Error if the arguments do not fit, or no GPU would start the launch.
  Dispatch(const LoadedProgram& program, const Launch& asked);
  Dispatch(const Dispatch&) = delete;
  Dispatch& operator=(const Dispatch&) = delete;
  ~Dispatch() = default;

  const Launch& launch;
  const Function& kernel;
  const KernelSymbol& symbol;
  Target target;  // with the kernel's wave size
  Image image;
  AddressSpace space;
  std::vector<std::uint8_t> kernarg, packet, queue;

  Extent3 groups{};
  std::uint64_t group_count = 1;
  std::uint64_t entry = 0;
  std::uint32_t mode = 0;
  std::vector<std::uint32_t> user_sgprs;
  RegisterRoom granted;  // what the code may name
  VectorRoom room;       // how Wave::vector holds that
  unsigned lanes = 0;
  unsigned m0 = 0;                 // its code
  unsigned flat_scratch = 0;       // likewise, or 0 if it has none
  std::uint32_t lds_size = 0;      // as it was asked for
  std::uint32_t lds_granted = 0;   // in whole blocks
  std::uint32_t scratch_size = 0;  // of one work-item
  unsigned named_barriers = 0;

  std::mutex mutex;  // for what follows, and for atomics that the host has not aligned
  std::array<GlobalSync, 64> global_syncs{};

  [[nodiscard]] unsigned field(KernelField name) const {
    return unsigned(descriptor_field(target, symbol.descriptor, name));
  }
  [[nodiscard]] unsigned dimensions() const;
  /// A workgroup's place in the grid, from its number. x runs fastest.
  [[nodiscard]] Extent3 group_id(std::uint64_t number) const;
  /// Less than the launch's at the grid's far edges.
  [[nodiscard]] Extent3 group_size(const Extent3& id) const;
};

/// Fills `kernarg`, and returns the size of LDS with the `local` arguments, which follow the first `lds` bytes.
std::uint64_t lay_out_arguments(Dispatch& dispatch, std::uint64_t lds);

}  // namespace wavesmith::core::emulator
