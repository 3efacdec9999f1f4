// Instructions through the public interfaces: C++, C and the command line.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "api/cpp/target.hpp"
#include "support/samples.hpp"
#include "support/scratch.hpp"
#include "wavesmith/wavesmith.h"
#include "wavesmith/wavesmith.hpp"

namespace wavesmith {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Instruction parse(std::string_view processor, std::string_view line) {
  return Instruction::parse(Target(processor), line);
}

std::vector<std::uint8_t> bytes_of(const Instruction& instruction) {
  return {instruction.bytes().begin(), instruction.bytes().end()};
}

// `reads -> writes`, without mode, which nearly all arithmetic reads.
std::string flow(const Target& target, std::string_view line) {
  const Instruction instruction = Instruction::parse(target, line);
  std::string text;
  for (const Register& each : instruction.reads()) text += each.file == RegisterFile::mode ? "" : each.name() + " ";
  text += "->";
  for (const Register& each : instruction.writes()) text += " " + each.name();
  return text;
}

template <typename Work>
std::string refusal(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Instruction, ReadsAndWrites) {
  const std::array<std::string_view, 3> cases[] = {
      {"gfx900", "v_add_co_u32 v0, vcc, s1, v2", "s1 v2 exec -> v0 vcc"},
      {"gfx1030", "v_cndmask_b32 v0, v1, v2", "v1 v2 vcc_lo exec_lo -> v0"},
      {"gfx900", "v_cmpx_eq_u32 vcc, v0, v1", "v0 v1 exec -> vcc exec"},
      {"gfx1100", "v_cmpx_eq_u32 v0, v1", "v0 v1 exec_lo -> exec_lo"},
      {"gfx1100", "s_and_saveexec_b64 s[0:1], vcc", "vcc exec -> s[0:1] exec scc"},
      {"gfx1100", "s_cbranch_vccz 0", "vcc_lo ->"},
      {"gfx900", "s_addc_u32 s0, s1, 5", "s1 scc -> s0 scc"},
      {"gfx900", "s_mov_b32 s0, src_scc", "scc -> s0"},
      {"gfx900", "s_mov_b32 s0, src_vccz", "vcc -> s0"},
      {"gfx900", "v_mov_b32 v0, lds_direct", "m0 exec -> v0"},
      {"gfx1100", "s_add_u32 null, s1, null", "s1 -> scc"},
      {"gfx900", "v_mac_f32 v0, v1, v2", "v0 v1 v2 exec -> v0"},
      {"gfx900", "v_swap_b32 v0, v1", "v0 v1 exec -> v0 v1"},
      {"gfx900", "v_writelane_b32 v0, s1, 2", "v0 s1 -> v0"},
      {"gfx803", "ds_read_b32 v0, v1", "v1 exec m0 -> v0"},
      {"gfx900", "ds_read_b32 v0, v1", "v1 exec -> v0"},
      {"gfx900", "ds_read_u16_d16_hi v0, v1", "v0 v1 exec -> v0"},
      {"gfx900", "v_add_f16 v0, v1, v2", "v1 v2 exec -> v0"},
      {"gfx1030", "v_add_f16 v0, v1, v2", "v0 v1 v2 exec_lo -> v0"},
      {"gfx1200", "v_add_f16 v0.h, v1.l, v2.h", "v1.l v2.h exec_lo -> v0.h"},
      {"gfx1200", "v_add_f16 v0, v1, v2", "v1.l v2.l exec_lo -> v0.l"},
      {"gfx900", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_0 dst_unused:UNUSED_PRESERVE", "v0 v1 exec -> v0"},
      {"gfx900", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_0 dst_unused:UNUSED_PAD", "v1 exec -> v0"},
      {"gfx900", "v_mov_b32 v0, v1 row_shr:1", "v0 v1 exec -> v0"},
      {"gfx900", "v_mov_b32 v0, v1 row_shr:1 bound_ctrl:1", "v1 exec -> v0"},
      {"gfx900", "v_mov_b32 v0, v1 row_shr:1 row_mask:3 bound_ctrl:1", "v0 v1 exec -> v0"},
      {"gfx900", "buffer_atomic_add v0, off, s[0:3], 0", "v0 s[0:3] exec ->"},
      {"gfx900", "buffer_atomic_add v0, off, s[0:3], 0 glc", "v0 s[0:3] exec -> v0"},
      {"gfx900", "buffer_atomic_cmpswap v[0:1], off, s[0:3], 0 glc", "v[0:1] s[0:3] exec -> v0"},
      {"gfx1030", "image_load v0, [v4, v9], s[0:7] dmask:1 dim:2D", "v4 v9 s[0:7] exec_lo -> v0"},
      {"gfx1100", "v_dual_mov_b32 v0, v2 :: v_dual_fmac_f32 v1, s2, v3", "v2 v1 s2 v3 exec_lo -> v0 v1"},
  };
  for (const auto& [processor, line, expected] : cases)
    EXPECT_EQ(flow(Target(processor), line), expected) << processor << ": " << line;
  EXPECT_EQ(flow(Target({.mcpu = "gfx1030", .wave_size = 64}), "v_cndmask_b32 v0, v1, v2"), "v1 v2 vcc exec -> v0");
}

TEST(Instruction, TraitsAndCounters) {
  for (const char* line :
       {"v_add_f32 v0, v1, v2", "s_add_u32 s0, s1, s2", "v_fma_f32 v0, v1, v2, v3", "v_cmp_eq_u32 vcc, v0, v1"})
    EXPECT_TRUE(parse("gfx900", line).has(Trait::commutable)) << line;
  for (const char* line :
       {"v_sub_f32 v0, v1, v2", "s_lshl_b32 s0, s1, s2", "v_mov_b32 v0, v1", "v_cmp_class_f32 vcc, v0, v1"})
    EXPECT_FALSE(parse("gfx900", line).has(Trait::commutable)) << line;
  EXPECT_THAT(parse("gfx900", "s_cmp_lt_u32 s0, 1").traits(),
              ElementsAre(Trait::salu, Trait::compare, Trait::commutable));
  EXPECT_THAT(parse("gfx900", "flat_load_dword v0, v[0:1]").counters(), ElementsAre("vmcnt", "lgkmcnt"));
  EXPECT_THAT(parse("gfx1200", "ds_load_b32 v0, v1").counters(), ElementsAre("dscnt"));
  EXPECT_EQ(trait_name(Trait::atomic), "atomic");
}

TEST(Instruction, OperandsAreTyped) {
  const Instruction fma = parse("gfx1100", "v_fma_f32 v0, -|s1|, 3.5, 0.5 clamp");
  const std::vector<Operand> operands = fma.operands();
  ASSERT_EQ(operands.size(), 4U);
  EXPECT_TRUE(operands[0].written && !operands[0].read);
  EXPECT_TRUE(operands[1].reg == sgpr(1) && operands[1].neg && operands[1].abs && operands[1].type == "f32");
  EXPECT_TRUE(operands[2].real == 3.5 && operands[2].integer == 0x40600000 && operands[2].literal_size == 4);
  EXPECT_TRUE(operands[3].kind == OperandKind::real && operands[3].real == 0.5 && operands[3].literal_size == 0);
  EXPECT_EQ(fma.operand_text(1), "-|s1|");
  EXPECT_THAT(fma.modifiers(), ElementsAre(Modifier{"clamp", 1}));
  EXPECT_EQ(fma.modifier("omod"), 0);
  EXPECT_EQ(fma.modifier("glc"), std::nullopt);
  EXPECT_THROW((void)fma.operand(4), Error);
}

TEST(Instruction, ChangesKeepTheEncodingIfTheyCan) {
  Instruction add = parse("gfx900", "v_add_f32 v0, v1, v2");
  add.set_operand(1, 3.5);
  EXPECT_EQ(add.text(), "v_add_f32_e32 v0, 0x40600000, v2");
  add.set_operand(1, 1.0);
  add.set_operand(2, sgpr(3));
  EXPECT_EQ(add.text(), "v_add_f32_e64 v0, 1.0, s3");
  EXPECT_THAT(refusal([&] { add.set_operand(1, sgpr(4)); }), HasSubstr("constant bus"));
  EXPECT_THAT(refusal([&] { add.set_operand(0, vgpr(0, 2)); }), HasSubstr("wrong size"));
  EXPECT_THAT(refusal([&] { add.set_modifier("glc", 1); }), HasSubstr("'glc'"));
  add.set_operand(2, vgpr(3));
  add.set_modifier("clamp", 1);
  EXPECT_EQ(add.text(), "v_add_f32_e64 v0, 1.0, v3 clamp");

  Instruction half = parse("gfx1100", "v_add_f16_e64 v0.h, v1.h, v2.l");
  half.set_operand(1, Register::named("v7.l"));
  EXPECT_EQ(bytes_of(half), bytes_of(parse("gfx1100", "v_add_f16_e64 v0.h, v7.l, v2.l")));

  Instruction atomic = parse("gfx900", "buffer_atomic_add v0, off, s[0:3], 0");
  atomic.set_modifier("glc", 1);
  EXPECT_THAT(atomic.writes(), ElementsAre(vgpr(0)));
  EXPECT_THAT(refusal([&] { atomic.set_modifier("offset", 4096); }), HasSubstr("from 0 to 4095"));
}

TEST(Instruction, AChangeKeepsSpareBits) {
  const std::vector<std::uint8_t> code = {0x00, 0x00, 0x01, 0xd1, 0x01, 0x05, 0x02, 0x02};  // an unused third source
  Instruction add = decode(code, Target("gfx900"));
  add.set_operand(0, vgpr(9));
  EXPECT_THAT(bytes_of(add), ElementsAre(0x09, 0x00, 0x01, 0xd1, 0x01, 0x05, 0x02, 0x02));
  EXPECT_EQ(bytes_of(parse("gfx900", add.text())), bytes_of(add));
}

TEST(Instruction, Branches) {
  Instruction branch = decode(parse("gfx900", "s_branch -3").bytes(), Target("gfx900"), 0x100);
  EXPECT_EQ(branch.branch_target(), 0xf8U);
  branch.set_branch_target(0x200);
  EXPECT_EQ(branch.operand(0).integer, 63);
  EXPECT_THROW(branch.set_branch_target(0x202), Error);
  EXPECT_THROW(branch.set_branch_target(0x104 + 4 * 0x8000), Error);
  EXPECT_EQ(parse("gfx900", "here: s_branch here").branch_target(), 0U);
  EXPECT_EQ(parse("gfx900", "s_setpc_b64 s[0:1]").branch_target(), std::nullopt);
}

TEST(Instruction, BuildingNamesWhatIsWrong) {
  const Target target("gfx90a");
  const auto build = [&](std::string_view mnemonic, const std::vector<Operand>& operands) {
    return refusal([&] { (void)Instruction::build(target, mnemonic, operands); });
  };
  EXPECT_THAT(build("v_add_f23", {}), HasSubstr("unknown instruction"));
  EXPECT_THAT(build("v_add_f32", {vgpr(0), 1}), HasSubstr("expected 3 operands, not 2"));
  EXPECT_THAT(build("v_add_f64", {vgpr(1, 2), 1, 2}), HasSubstr("even register"));
  EXPECT_THAT(build("s_mov_b64", {sgpr(1, 2), 1}), HasSubstr("multiple of 2"));
  EXPECT_THAT(build("s_mov_b32", {sgpr(105), 1}), HasSubstr("'s105' on gfx90a"));
  EXPECT_THAT(build("v_mov_b32", {vgpr(256), 1}), HasSubstr("no register"));
  EXPECT_THAT(build("v_mov_b32", {vgpr(0), 1LL << 32}), HasSubstr("does not fit"));
  EXPECT_THAT(build("v_rcp_f64", {vgpr(0, 2), 0.1}), HasSubstr("would lose its low 32 bits"));
  EXPECT_THAT(build("s_nop", {1 << 16}), HasSubstr("must be from"));
  EXPECT_EQ(Instruction::build(target, "s_endpgm").text(), "s_endpgm");
}

TEST(Instruction, EveryFormIsBuiltAgainFromItsParts) {
  std::mt19937 random(2);
  std::size_t faults = 0;
  for (const core::Target& engine : core::distinct_targets()) {
    if (engine.true16 != has(engine, core::Feature::true16)) continue;
    for (const unsigned form : leading_forms(engine)) {
      const std::optional<core::Sample> sample = sample_form(form, engine, random);
      if (!sample || faults > 30) continue;
      const Instruction original = Instruction::parse(to_public(engine), sample->text);
      const std::string problem = refusal([&] {
        Instruction same = original;
        for (std::size_t i = 0; i < same.operand_count(); i += 2) same.set_operand(i, same.operand(i));
        if (const auto modifiers = same.modifiers(); !modifiers.empty())
          same.set_modifier(modifiers[0].name, modifiers[0].value);
        if (bytes_of(same) != bytes_of(original)) throw Error("changed to " + same.text());

        const std::string text = original.text();
        std::string name = text.substr(0, text.find(' '));
        if (original.has(Trait::dual)) name.append(" :: ").append(original.second_mnemonic());
        const Instruction built =
            Instruction::build(original.target(), name, original.operands(), original.modifiers());
        if (bytes_of(built) != bytes_of(original)) throw Error("built " + built.text());

        unsigned bits = 0;
        for (const BitField& field : original.fields()) bits += field.length;
        if (bits != 8 * original.size()) throw Error("the fields leave bits out");
      });
      faults += std::size_t(problem != "no error");
      EXPECT_EQ(problem, "no error") << processor_name(engine) << ": " << sample->text;
    }
  }
}

TEST(Instruction, AnyBytesDecodeToTextThatGivesThemBack) {
  std::mt19937 random(3);
  for (const char* processor : {"gfx600", "gfx900", "gfx950", "gfx1030", "gfx1100", "gfx1250"}) {
    std::vector<std::uint8_t> code(20'003);
    for (std::uint8_t& byte : code) byte = std::uint8_t(random() & (random() % 2 == 0 ? 0xff : random()));
    std::string source;
    for (const Instruction& each : decode_all(code, Target(processor))) {
      source += each.text() + '\n';
      for (const Register& reg : each.reads()) EXPECT_EQ(Register::named(reg.name()), reg) << each.text();
      EXPECT_EQ(each.operands().size(), each.operand_count());
      EXPECT_FALSE(each.fields().empty());
    }
    EXPECT_TRUE(assemble(source, {.target = {processor}, .output = Output::raw}).bytes == code) << processor;
  }
  EXPECT_EQ(decode({}, Target("gfx900")).size(), 0U);
}

TEST(Register, NamesAndOverlaps) {
  for (const char* name : {"s3", "v[4:7]", "a0", "v1.h", "ttmp[0:1]", "vcc", "exec_hi", "m0", "scc", "src_shared_base"})
    EXPECT_EQ(Register::named(name).name(), name);
  for (const char* name : {"", "v", "v256", "v[3:2]", "s1.l", "m0_lo", "v1 ", "s[0:4294967295]"})
    EXPECT_THROW(Register::named(name), Error) << name;
  EXPECT_TRUE(Register::named("vcc").overlaps(Register::named("vcc_hi")));
  EXPECT_FALSE(Register::named("v1.l").overlaps(Register::named("v1.h")));
  EXPECT_FALSE(vgpr(0, 2).overlaps(vgpr(2)));
}

TEST(Database, KnowsMnemonicsLinesAndForms) {
  const Target target("gfx1100");
  EXPECT_TRUE(target.has_mnemonic("V_ADD_F32_e64"));
  EXPECT_FALSE(target.has_mnemonic("v_add_f32_sdwa"));
  EXPECT_FALSE(target.has_mnemonic(""));
  EXPECT_TRUE(target.accepts("  s_cbranch_scc1 .Lloop // again\n"));
  EXPECT_TRUE(target.accepts("v_add_f32 v[1+1], s0, s1"));
  EXPECT_FALSE(Target("gfx900").accepts("v_add_f32 v0, s0, s1"));
  for (const char* line : {"", ".text", "s_nop 0\ns_nop 0", ".include \"/dev/zero\""})
    EXPECT_FALSE(target.accepts(line));
  const std::vector<Form> found = forms(target, "v_add_f32_e64");
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].opcode, 0x103U);
  EXPECT_THAT(found[0].modifiers, ElementsAre("clamp", "omod"));
  EXPECT_THAT(other_names(target, "global_load_b32"), ElementsAre("global_load_dword"));
  const std::vector<std::string_view> all = mnemonics(target);
  EXPECT_TRUE(std::ranges::binary_search(all, "global_load_b32") &&
              !std::ranges::binary_search(all, "global_load_dword"));
  const Target chosen({"gfx1200", "amdgcn-amd-amdpal", "+real-true16,+cumode", 64, 5});
  EXPECT_EQ(Target(chosen.options()), chosen);
}

TEST(Commands, InfoAndDisGiveFactsAsJson) {
  const test::Scratch scratch;
  const auto out = [&](const std::string& command) { return scratch.run(command).out; };
  EXPECT_THAT(out("wavesmith info 's_addc_u32 s0, s1, 1' --mcpu gfx900 --json"),
              AllOf(HasSubstr(R"("bytes":"01810082")"), HasSubstr(R"("reads":["s1","scc"],"writes":["s0","scc"])")));
  EXPECT_THAT(out("wavesmith info 'v_mov_b32 v1, s2' --mcpu gfx900"), HasSubstr("|00000001|00000001|000000010|"));
  EXPECT_THAT(out("wavesmith info global_load_b32"), ::testing::ContainsRegex("other names +global_load_dword"));
  EXPECT_THAT(out("wavesmith info"), HasSubstr("gfx1250"));
  EXPECT_THAT(out("wavesmith info --mcpu gfx908"), HasSubstr("v_accvgpr_read_b32"));
  EXPECT_EQ(scratch.run("wavesmith info v_mfma_f32_4x4x1f32 --mcpu gfx900").status, 1);
  EXPECT_THAT(out("wavesmith as $PROJECT/examples/saxpy-gfx1100.s -o k && wavesmith dis k --json --kernel saxpy"),
              AllOf(HasSubstr(R"("name":"saxpy","kernel":true)"), HasSubstr(R"("counters":["vmcnt"])")));
}

TEST(C, ReportsErrorsAndDiagnostics) {
  wavesmith_target target;
  wavesmith_error* error = nullptr;
  EXPECT_FALSE(wavesmith_target_parse(&target, "gfx9000", &error));
  EXPECT_THAT(wavesmith_error_message(error), HasSubstr("gfx9000"));
  wavesmith_error_free(error);
  ASSERT_TRUE(wavesmith_target_parse(&target, "gfx1100", nullptr));
  ASSERT_TRUE(wavesmith_target_override(&target, nullptr, nullptr, 64, 0, nullptr));
  wavesmith_target newer = target;
  EXPECT_FALSE(wavesmith_target_set_llvm_version(&newer, 23, nullptr));
  ASSERT_TRUE(wavesmith_target_set_llvm_version(&newer, 24, nullptr));
  EXPECT_EQ(wavesmith_target_llvm_version(&target), 22);
  EXPECT_EQ(wavesmith_target_llvm_version(&newer), 24);
  EXPECT_TRUE(wavesmith_target_accepts(&target, "v_cmp_eq_u32 vcc, v0, v1"));

  wavesmith_assemble_options options = {.size = sizeof options, .target = &target, .name = "main.s"};
  options.read_include = [](void*, const char*, size_t* size) {
    constexpr std::string_view text = ".macro bad\n v_nope\n.endm\n";
    *size = text.size();
    return text.data();
  };
  const std::string_view source = ".include \"m.inc\"\nbad";
  wavesmith_assembly* assembly = wavesmith_assemble(source.data(), source.size(), &options, nullptr);
  ASSERT_TRUE(assembly != nullptr && !assembly->ok && assembly->diagnostic_count == 1);
  const wavesmith_diagnostic& diagnostic = *assembly->diagnostics[0];
  EXPECT_STREQ(diagnostic.file, "m.inc");
  EXPECT_EQ(diagnostic.line, 2U);
  ASSERT_GE(diagnostic.note_count, 1U);
  EXPECT_STREQ(diagnostic.notes[0]->file, "main.s");
  wavesmith_assembly_free(assembly);
  const std::string_view block = ".kernel k\ns_endpgm\n.end_kernel";
  options.output = WAVESMITH_OUTPUT_TEXT;
  assembly = wavesmith_assemble(block.data(), block.size(), &options, nullptr);
  EXPECT_THAT(std::string(assembly->bytes, assembly->bytes + assembly->size), HasSubstr(".amdhsa_kernel k\n"));
  wavesmith_assembly_free(assembly);
  options.size = 0;
  EXPECT_EQ(wavesmith_assemble("", 0, &options, nullptr), nullptr);
}

TEST(C, OpensBinariesAndCutsListsToTheirRoom) {
  const AssemblyInput input{"examples/saxpy-gfx1100.s"};
  const Assembly assembly = assemble({&input, 1});
  wavesmith_binary* binary =
      wavesmith_binary_from_bytes(assembly.bytes.data(), assembly.bytes.size(), nullptr, 0, nullptr);
  ASSERT_NE(binary, nullptr);
  EXPECT_EQ(wavesmith_binary_object(binary, 1, nullptr), nullptr);
  wavesmith_object* object = wavesmith_binary_select(binary, nullptr, "saxpy", nullptr);
  wavesmith_binary_free(binary);
  ASSERT_TRUE(object != nullptr && object->kernel_count == 1 && object->kernels[0]->argument_count == 4);
  EXPECT_STREQ(object->kernels[0]->arguments[3]->name, "n");
  EXPECT_GT(wavesmith_object_descriptor(object, "saxpy", nullptr, 0, nullptr), 10U);
  char* metadata = wavesmith_object_metadata(object, nullptr);
  EXPECT_THAT(metadata, HasSubstr("saxpy.kd"));
  wavesmith_string_free(metadata);

  const uint8_t* code = nullptr;
  size_t size = 0;
  wavesmith_instruction first;
  ASSERT_TRUE(wavesmith_object_code(object, "saxpy", &code, &size, nullptr));
  ASSERT_TRUE(wavesmith_decode(&first, code, size, &object->target, 0));
  wavesmith_object_free(object);
  char text[7];
  EXPECT_GT(wavesmith_instruction_text(&first, text, sizeof text), sizeof text);
  EXPECT_STREQ(text, "s_load");
  wavesmith_operand operand;
  EXPECT_EQ(wavesmith_instruction_operands(&first, &operand, 1), 3U);
  EXPECT_EQ(operand.reg.count, 4U);
  EXPECT_TRUE(wavesmith_instruction_has(&first, "load"));
}

}  // namespace
}  // namespace wavesmith
