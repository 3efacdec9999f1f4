// Metadata, read both as YAML and as MessagePack, then a byte for its kind.
#include "object/metadata/metadata.hpp"

#include "fuzz.hpp"

namespace wavesmith::fuzzing {
namespace {

constexpr core::MetadataLimits metadata_limits = {limits.metadata_depth, limits.metadata_aliases};

void read_note(Input note, core::MetadataKind kind) {
  attempt([&] { core::read_kernel_metadata(note, true); });
  attempt([&] {
    const std::string yaml = core::metadata_to_yaml(note, kind, metadata_limits);
    require_harmless(yaml);
    core::yaml_gives_back(yaml, note, kind);
  });
}

}  // namespace

void fuzz(Input input) {
  const auto kind = core::MetadataKind(take_choice(input) & 1);
  const std::vector<std::uint8_t> note(input.begin(), input.end());
  read_note(note, kind);
  attempt([&] { core::read_v2_kernel_metadata(note, true); });
  attempt([&] { core::pal_pairs_to_text(note); });
  attempt([&] { read_note(core::metadata_from_yaml(as_text(note), kind, metadata_limits), kind); });
}

}  // namespace wavesmith::fuzzing
