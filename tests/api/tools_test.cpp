// What tool writers and builds use: the C interface's lists and analyses, many files, the gate, and searching.
#include <gmock/gmock.h>

#include "support/scratch.hpp"
#include "wavesmith/wavesmith.h"

namespace wavesmith::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view small_kernel =
    ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n"
    ".kernel k, workgroup=64\n.arg out, ptr\nv_mov_b32 v1, v0\ns_endpgm\n.end_kernel\n";

wavesmith_binary* linked(std::string_view source) {
  const wavesmith_input input{"k.s", source.data(), source.size()};
  wavesmith_assembly* assembly = wavesmith_link(&input, 1, nullptr, nullptr);
  wavesmith_binary* binary = wavesmith_binary_from_bytes(assembly->bytes, assembly->size, nullptr, 0, nullptr);
  wavesmith_assembly_free(assembly);
  return binary;
}

std::string taken(char* text) {
  std::string copy = text;
  wavesmith_string_free(text);
  return copy;
}

TEST(CTools, ListsOwnWhatTheyShow) {
  wavesmith_binary* binary = linked(small_kernel);
  wavesmith_object* object = wavesmith_binary_object(binary, 0, nullptr);
  const wavesmith_symbol_list* symbols = wavesmith_object_symbols(object, nullptr);
  const wavesmith_metadata_list* notes = wavesmith_object_metadata_values(object, nullptr);
  const wavesmith_function_list* functions = wavesmith_functions(object, nullptr);
  const wavesmith_form_list* forms = wavesmith_forms(&object->target, "v_add_f32", nullptr);
  EXPECT_EQ(taken(wavesmith_diff(binary, binary, nullptr, nullptr, 3, nullptr)), "");
  wavesmith_object_free(object);
  wavesmith_binary_free(binary);

  std::vector<std::string> names;
  for (const wavesmith_symbol* each : std::span(symbols->items, symbols->count)) names.emplace_back(each->name);
  EXPECT_THAT(names, testing::IsSupersetOf({"k", "k.kd"}));
  EXPECT_STREQ(notes->items[0]->keys[0]->text, "amdhsa.kernels");
  EXPECT_EQ(notes->items[0]->items[0]->count, 1);
  EXPECT_EQ(functions->items[0]->size, 8);
  EXPECT_STREQ(forms->items[0]->operands[1]->name, "src0");
  EXPECT_THAT(forms->items[0]->operation, HasSubstr("a + b"));
  for (const void* list : std::initializer_list<const void*>{symbols, notes, functions, forms})
    wavesmith_list_free(list);
}

TEST(CTools, AnAnalysisHasItsChanges) {
  std::string grown(small_kernel);
  grown.insert(grown.find("=64") + 3, ", scratch=8");
  const wavesmith_check_options options{
      .size = sizeof options, .baseline = small_kernel.data(), .baseline_size = small_kernel.size()};
  wavesmith_analysis* analysis = wavesmith_analyze(grown.data(), grown.size(), &options, 0, nullptr);
  EXPECT_FALSE(analysis->ok);
  EXPECT_STREQ(analysis->changes[0]->figure, "scratch_size");
  EXPECT_EQ(analysis->kernels[0]->instructions[0]->live_registers[0].file, WAVESMITH_FILE_VGPR);
  EXPECT_THAT(taken(wavesmith_changes_markdown(analysis, nullptr)), HasSubstr("1 regression"));
  wavesmith_analysis_free(analysis);
}

class ManyFiles : public testing::Test, protected Scratch {
 protected:
  void SetUp() override {
    write("k.s", small_kernel);
    ASSERT_EQ(status_of("mkdir -p old new/deep && wavesmith as k.s -o old/k.co && cp old/k.co new/deep && "
                        "cp /bin/true new && echo text >new/notes.txt && ln -s deep/k.co new/link.co"),
              0);
  }
};

TEST_F(ManyFiles, AFolderHasOnlyItsGpuCode) {
  for (const std::string command : {"ls", "check", "analyze"}) {
    const Outcome outcome = run("wavesmith " + command + " new old");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out + outcome.err,
                command == "check" ? HasSubstr("in 2 functions") : HasSubstr("new/deep/k.co"));
    EXPECT_EQ(run("wavesmith " + command + " new --mcpu gfx1100").status, 1) << command;
    EXPECT_EQ(run("wavesmith " + command + " new/true").status, 1) << command;
  }
}

TEST_F(ManyFiles, ABadFileDoesNotHideTheRest) {
  ASSERT_EQ(status_of("head -c 300 old/k.co >new/cut.co"), 0);
  for (const std::string command : {"ls", "check", "analyze"}) {
    const Outcome outcome =
        run("wavesmith " + command + " missing.co new --json >out; s=$?; python3 -m json.tool out; exit $s");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("missing.co"), HasSubstr("cut.co")));
    EXPECT_THAT(outcome.out, HasSubstr(command == "check" ? "\"functions\": 1" : "new/deep/k.co"));
  }
}

TEST_F(ManyFiles, TheGateShowsOnlyWhatHasChanged) {
  EXPECT_EQ(run("wavesmith analyze new --baseline old").out, "No kernel has changed.\n");
  ASSERT_EQ(status_of("sed 's/ v1,/ v200,/' k.s | wavesmith as - -o new/deep/k.co && sed 's/kernel k/kernel b/' k.s | "
                      "tee old/b.s >new/b.s"),
            0);
  const Outcome worse = run("wavesmith analyze new --baseline old");
  EXPECT_EQ(worse.status, 1);
  EXPECT_THAT(worse.out, AllOf(testing::ContainsRegex("! occupancy +8 +2 +gfx942 +k"), Not(HasSubstr(" b\n"))));
  EXPECT_EQ(run("wavesmith analyze old --baseline new --markdown").status, 0);
  EXPECT_EQ(run("wavesmith analyze old --markdown").status, 2);
  EXPECT_THAT(run("wavesmith analyze old/k.co --lds 65536").out, HasSubstr("limited by lds"));
  EXPECT_THAT(run("wavesmith analyze old/k.co --lds 65537").err, HasSubstr("that a workgroup can have"));
}

TEST(Info, SearchesAndCompares) {
  const Scratch scratch;
  EXPECT_THAT(scratch.run("wavesmith info swap_b --mcpu gfx900").out, HasSubstr("v_swap_b32"));
  EXPECT_THAT(scratch.run("wavesmith info --search s_add_u32").out, HasSubstr("ds_add_u32"));
  EXPECT_EQ(scratch.run("wavesmith info no_such_part").status, 1);
  EXPECT_THAT(scratch.run("wavesmith info --mcpu gfx1030 --compare gfx1100").out,
              AllOf(testing::ContainsRegex("renamed +global_load_dword +global_load_b32\n"),
                    testing::ContainsRegex("new +v_wmma_f32_16x16x16_f16"), testing::ContainsRegex("gone +s_memtime"),
                    Not(testing::ContainsRegex("new +global_load_b32 "))));
}

}  // namespace
}  // namespace wavesmith::test
