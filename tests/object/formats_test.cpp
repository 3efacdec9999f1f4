// Descriptors and metadata as data, without the assembler.
#include <gmock/gmock.h>

#include <random>

#include "base/format.hpp"
#include "object/kernel/descriptor.hpp"
#include "object/kernel/kernel_code.hpp"
#include "object/metadata/repeats.hpp"
#include "object/metadata/tree.hpp"

namespace wavesmith::core {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Note = std::vector<std::uint8_t>;

Note note_of(std::string_view yaml) { return write_msgpack(parse_yaml(yaml, {})); }

constexpr std::string_view valid_metadata = R"(amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .args:
      - {.name: out, .size: 8, .offset: 16, .value_kind: global_buffer, .address_space: global}
    .kernarg_segment_size: 24
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 1024
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 10
    .vgpr_count: 300
    .max_flat_workgroup_size: 256
    .uses_dynamic_stack: true
)";

// "line: message" for the valid metadata with one change.
std::string complaint(std::string_view from, std::string_view to) {
  std::string yaml(valid_metadata);
  yaml.replace(yaml.find(from), from.size(), to);
  try {
    metadata_from_yaml(yaml, MetadataKind::hsa);
  } catch (const MetadataError& error) {
    return std::to_string(error.line + 1) + ": " + error.what();
  }
  return "";
}

TEST(Descriptor, AnyBytesDecodeToLegalSettingsThatGiveThemBack) {
  std::mt19937 random(1);
  for (unsigned processor = 0; processor < processor_count; ++processor) {
    const Target target = default_target(processor);
    for (int round = 0; round < 100; ++round) {
      Descriptor bytes{};
      for (std::size_t i = 0; i < bytes.size(); ++i) {
        if (i / 8 != descriptor_entry_offset / 8 && random() % 4 <= unsigned(round % 4)) bytes[i] = random();
      }
      const KernelSettings settings = decode_descriptor(target, bytes);
      ASSERT_EQ(encode_descriptor(target, settings), bytes) << processor_name(target);
      ASSERT_FALSE(check_settings(target, settings)) << processor_name(target);
      for (const NamedField& field : named_fields(target, settings)) {
        ASSERT_EQ(check_field(target, *find_kernel_field(field.name), field.value), "") << processor_name(target);
      }
    }
  }
}

TEST(Descriptor, WhatDirectivesMakeNeedsNoForcedBits) {
  for (unsigned processor = 0; processor < processor_count; ++processor) {
    const Target target = default_target(processor);
    for (int count = 1; count <= 90; ++count) {
      KernelSettings settings = default_settings(target);
      settings.set(KernelField::next_free_sgpr, count);
      settings.set(KernelField::next_free_vgpr, count);
      const KernelSettings again = decode_descriptor(target, encode_descriptor(target, settings));
      ASSERT_TRUE(again.forced.empty()) << processor_name(target) << " with " << count;
      ASSERT_GE(again[KernelField::next_free_sgpr], count);
      ASSERT_GE(again[KernelField::next_free_vgpr], count);
    }
  }
}

TEST(Descriptor, ForcedBitsLeaveRegisterCountsEditable) {
  const Target target = parse_target_id("gfx1030");
  Descriptor bytes = encode_descriptor(target, default_settings(target));
  bytes[48] = 0x83;  // 4 blocks of VGPRs, and an SGPR count as older compilers wrote it
  KernelSettings settings = decode_descriptor(target, bytes);
  EXPECT_THAT(print_settings(target, settings, ""), HasSubstr(".amdhsa_next_free_vgpr 32\n"));
  EXPECT_THAT(print_settings(target, settings, ""), HasSubstr(".wavesmith_descriptor_bits 48, 0x3c0, 0x80 "));
  settings.set(KernelField::next_free_vgpr, 64);
  EXPECT_EQ(encode_descriptor(target, settings)[48], 0x87);
  EXPECT_THROW(decode_descriptor(target, Bytes(bytes).first(63)), Error);
}

TEST(KernelCode, ReservedBitsAreNoticed) {
  const Target target = parse_target_id("gfx1010");
  KernelCode code = default_kernel_code(target);
  EXPECT_EQ(load<std::uint32_t>(&code[52]), 0U) << "llvm-mc sets all of compute_pgm_rsrc2 here";
  EXPECT_TRUE(kernel_code_prints_exactly(target, code));
  code[200] = 1;
  EXPECT_FALSE(kernel_code_prints_exactly(target, code));
}

TEST(Metadata, ErrorsNameTheKeyAndItsLine) {
  EXPECT_EQ(complaint("k.kd", "k.kd"), "");
  EXPECT_EQ(complaint(": 300", ": many"), "13: .vgpr_count must be an integer, not 'many'");
  EXPECT_EQ(complaint(".size: 8, ", ""), "6: this argument lacks the key .size");
  EXPECT_EQ(complaint(".symbol", ".symbl"), "4: this kernel lacks the key .symbol; is '.symbl' a slip for it?");
  EXPECT_EQ(complaint("global_buffer", "globalbuffer"),
            "6: 'globalbuffer' is not a valid .value_kind; did you mean 'global_buffer'?");
  EXPECT_EQ(complaint("[1, 2]", "[1]"), "1: amdhsa.version must be a list of 2 integers, not a list of 1");
  EXPECT_EQ(complaint(".sgpr_count", ".vgpr_count"), "13: the key '.vgpr_count' stands twice in this map");
  EXPECT_THAT(complaint(": 1024", ": a: b"), HasSubstr("9: the metadata is not valid YAML"));
  EXPECT_THAT(complaint("k.kd", "\xff"), HasSubstr("4: stray byte 0xff"));
}

TEST(Metadata, NestingAndAliasesAreLimited) {
  EXPECT_THAT([] { note_of(std::string(100'000, '[')); }, ThrowsMessage<MetadataError>(HasSubstr("metadata_depth")));
  EXPECT_THAT([] { metadata_to_yaml(Note(100'000, 0x91), MetadataKind::hsa); },
              ThrowsMessage<Error>(HasSubstr("metadata_depth")));
  std::string doubling = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 50; ++i) {
    const std::string name = "a" + std::to_string(i);
    const std::string alias = "*a" + std::to_string(i - 1);
    doubling.append(name).append(": &").append(name).append(" [").append(alias).append(", ").append(alias).append(
        "]\n");
  }
  EXPECT_THAT([&] { note_of(doubling); }, ThrowsMessage<MetadataError>(HasSubstr("metadata_aliases")));
  EXPECT_THROW(note_of("&a [*a]"), MetadataError);
  EXPECT_EQ(note_of("[&a [1], *a]"), note_of("[[1], [1]]"));
}

TEST(Metadata, RepeatedEntriesMeanWhatTheyWouldAlone) {
  const auto outcome = [](const std::string& yaml) {
    try {
      const Note note = write_msgpack(parse_yaml(yaml, {.depth = 4}));
      return std::string(note.begin(), note.end());
    } catch (const MetadataError& error) {
      return format("{}:{}: {}", error.line, error.column, error.what());
    }
  };
  constexpr std::array entries = {"  - a: 1\n    b: 'x*'\n", "  - a: 1\n", "  - b: y z\n    a: 2\n", "    - a: 1\n",
                                  "- a: 1\n"};
  constexpr std::array others = {"",    "k:",  "k: v", "k: |",      "k: 'open", "shut'", "k: [", "]",
                                 "-",   "- x", "- k:", "x",         "a: 1",     "- &n",  "- *n", "# c",
                                 "---", "...", "? k",  "k: !str 1", "-  a: 1",  "k: v\r"};
  std::mt19937 random(1);
  int folded = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string yaml = "first:\n";
    for (unsigned i = 0, kind = 0, count = 3 + random() % 10; i < count; ++i) {
      if (random() % 8 == 0) yaml += format("k{}:\n", i);
      if (random() % 8 == 0) kind = random() % entries.size();
      yaml +=
          random() % 6 != 0 ? entries[kind] : format("{:{}}{}\n", "", random() % 7, others[random() % others.size()]);
    }
    folded += int(fold_repeats(yaml).text != yaml);
    // Nothing is folded after a comment.
    ASSERT_EQ(outcome("\n" + yaml), outcome("#\n" + yaml)) << yaml;
  }
  EXPECT_GT(folded, 2000);
}

TEST(Metadata, AnyTextSurvivesYamlAndStaysOnOneLine) {
  const std::vector<std::string> pieces = {"a",  "1", " ", "\n", "\t", ":",    "#",   "'",   "\"",   "\\",     ";",
                                           "//", "-", "é", "[",  ",",  "true", "nan", "...", "\x1b", "\u2028", "0x"};
  std::mt19937 random(2);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (auto count = random() % 4; count > 0; --count) text += pieces[random() % pieces.size()];
    MetadataTree tree;
    const std::array pair = {tree.add_text(text), tree.add_text(text)};
    tree.root = tree.add_container(Datum::Kind::map, pair);
    const std::string yaml = metadata_to_yaml(write_msgpack(tree), MetadataKind::hsa);
    ASSERT_EQ(note_of(yaml), write_msgpack(tree)) << yaml;
    ASSERT_EQ(std::count_if(yaml.begin(), yaml.end(), [](char letter) { return letter < ' '; }), 3) << yaml;
  }
}

TEST(Metadata, NotesThatYamlCannotReproduceAreNoticed) {
  Note note = metadata_from_yaml(valid_metadata, MetadataKind::hsa);
  const std::string yaml = metadata_to_yaml(note, MetadataKind::hsa);
  EXPECT_TRUE(yaml_gives_back(yaml, note, MetadataKind::hsa));
  note.insert(note.end() - 1, 0xcc);  // the last number in two bytes
  EXPECT_EQ(metadata_to_yaml(note, MetadataKind::hsa), yaml);
  EXPECT_FALSE(yaml_gives_back(yaml, note, MetadataKind::hsa));
}

TEST(Metadata, KernelsAreReadAndEveryTruncationIsRefused) {
  const Note note = metadata_from_yaml(valid_metadata, MetadataKind::hsa);
  const KernelMetadata kernel = read_kernel_metadata(note, true).at(0);
  EXPECT_EQ(kernel.symbol, "k.kd");
  EXPECT_EQ(kernel.vgpr_count, 300U);
  EXPECT_EQ(kernel.group_segment_fixed_size, 1024U);
  EXPECT_TRUE(kernel.uses_dynamic_stack);
  EXPECT_EQ(kernel.arguments.at(0).offset, 16U);
  EXPECT_TRUE(read_kernel_metadata(note, false).at(0).arguments.empty());
  for (std::size_t size = 0; size < note.size(); ++size) {
    EXPECT_THROW(read_kernel_metadata(Bytes(note).first(size), true), Error) << size;
  }
  EXPECT_THROW(metadata_to_yaml(Note{0xdd, 0xff, 0xff, 0xff, 0xff, 0}, MetadataKind::hsa), Error);
}

TEST(Metadata, PalStagesAndVersion2KernelsAreRead) {
  const Note pal = metadata_from_yaml(
      "amdpal.pipelines: [{.hardware_stages: {.cs: {.entry_point: main, .lds_size: 8}}}]", MetadataKind::pal);
  EXPECT_EQ(read_kernel_metadata(pal, false).at(0).name, "main");
  EXPECT_EQ(read_kernel_metadata(pal, false).at(0).group_segment_fixed_size, 8U);

  const std::string_view yaml = R"(Kernels:
  - Name: old
    Args: [{Size: 1, Align: 1, ValueKind: ByValue}, {Size: 8, Align: 8, ValueKind: HiddenGlobalOffsetX}]
    CodeProps: {NumVGPRs: 7}
)";
  const KernelMetadata kernel = read_v2_kernel_metadata(Note(yaml.begin(), yaml.end()), true).at(0);
  EXPECT_EQ(kernel.vgpr_count, 7U);
  EXPECT_EQ(kernel.arguments.at(1).offset, 8U);
  EXPECT_EQ(kernel.arguments.at(1).value_kind, "hidden_global_offset_x");
}

TEST(Metadata, ScalarsMeanWhatTheyDoToLlvm) {
  EXPECT_THAT(note_of("['1', !str 1, 010, -0x10, y, true, 1.5]"),
              ElementsAre(0x97, 1, 0xa1, '1', 8, 0xf0, 0xa1, 'y', 0xc3, 0xca, 0x3f, 0xc0, 0, 0));
}

}  // namespace
}  // namespace wavesmith::core
