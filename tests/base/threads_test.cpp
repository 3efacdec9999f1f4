// Everything that uses threads, in one program, which also runs under TSan.
#include <array>
#include <latch>
#include <numeric>
#include <thread>

#include "base/thread_pool.hpp"
#include "disassembler/workbench.hpp"
#include "support/scratch.hpp"
#include "wavesmith/instruction.hpp"

namespace wavesmith::test {
namespace {

TEST(Threads, ALoopVisitsEachIndexOnceAndThrowsTheLowestFailure) {
  for (const unsigned threads : {0U, 1U, 3U}) {
    std::vector<int> visits(500);
    std::vector<std::size_t> sums(core::thread_count(threads));
    const auto body = [&](std::size_t i, unsigned worker) {
      ++visits[i];
      sums.at(worker) += i;
      if (i % 100 == 42) core::throw_error("at {}", i);
    };
    EXPECT_THAT([&] { core::parallel_for(visits.size(), threads, body); },
                testing::ThrowsMessage<Error>(testing::StrEq("at 42")));
    EXPECT_THAT(visits, testing::Each(1));
    EXPECT_EQ(std::accumulate(sums.begin(), sums.end(), std::size_t{0}), 499 * 500 / 2);
  }
}

TEST(Threads, APoolStartsUrgentTasksFirstAndNoneAfterAFailure) {
  core::ThreadPool pool(1);
  std::string order;
  pool.add([&](unsigned) { order += 'b'; });
  pool.add([](unsigned) { throw Error("broken"); });
  pool.add([&](unsigned) { order += 'c'; });
  pool.add([&](unsigned) { order += 'a'; }, true);
  EXPECT_THROW(pool.finish(), Error);
  EXPECT_EQ(order, "ab");
}

TEST(Threads, APoolRunsTasksAtOnce) {
  std::latch all_running(3);
  std::array<int, 3> seen{};
  core::ThreadPool pool(3);
  for (std::size_t i = 0; i < seen.size(); ++i) {
    pool.add([&](unsigned worker) {
      ++seen.at(worker);
      all_running.arrive_and_wait();
    });
  }
  pool.finish();
  EXPECT_THAT(seen, testing::Each(1));
}

TEST(Threads, ShareTheLibraryAndItsValues) {
  const AssemblyInput input{"examples/gemm-gfx942.s"};
  const ByteList shared_bytes = assemble({&input, 1}).bytes;
  const Binary shared = Binary::view(shared_bytes);
  const auto work = [&] {
    std::string text = source_of(assemble({&input, 1}).bytes).text;
    const CodeObject object = shared.select();
    for (const Function& function : functions(object)) {
      for (const Instruction& each : decode_all(function.code, function.target, function.address)) text += each.text();
    }
    return text;
  };
  std::vector<std::string> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (std::string& result : results) threads.emplace_back([&] { result = work(); });
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(results[0], HasSubstr("v_mfma"));
  EXPECT_THAT(results, testing::Each(work()));
}

TEST(Threads, DoNotChangeTheText) {
  std::mt19937 random(2);
  const ByteList code = noise(random, 300'000);
  EXPECT_TRUE(show_raw(code, "gfx950", true, 1) == show_raw(code, "gfx950", true, 5));

  std::string source = target("gfx1100") + ".text\n";
  for (std::size_t at = 0; at < code.size(); at += 8)
    source += format(".quad {}\n", core::load<std::int64_t>(&code[at]));
  const ByteList object = build(source, Output::object);
  Captured one, many;
  objdump(Binary::view(object), {.disassemble = true}, one.output(1));
  objdump(Binary::view(object), {.disassemble = true}, many.output(3));
  EXPECT_GT(one.text.size(), 10 * code.size());
  EXPECT_TRUE(one.text == many.text);

  const TextOutput full{.write = [](std::string_view) { throw Error("the disk is full"); }, .threads = 3};
  EXPECT_THAT([&] { objdump(Binary::view(object), {.disassemble = true}, full); },
              testing::ThrowsMessage<Error>(HasSubstr("full")));
}

// One object is read, with its line table, while the one before it is still being printed.
TEST(Threads, DoNotChangeALibraryWithSourceLines) {
  const Scratch scratch;
  constexpr int repeats = 20'000;
  for (int i = 0; i < 4; ++i) {
    const std::string lines = format(
        ".file 1 \"{0}.cl\"\n.rept {1}\n.loc 1 7\ns_nop {0}\ns_branch -2\n.loc 1 12345\n.fill 8, 4, 0x7e000280\n.endr",
        i, repeats);
    const std::string damaged = ".pushsection .debug_line\n.long 99\n.popsection\n.fill 50000, 4, 0x7e000280";
    scratch.write(format("{}.s", i), target(i < 2 ? "gfx900" : "gfx1100") + kernel("k", i == 2 ? damaged : lines));
  }
  ASSERT_EQ(scratch.run("wavesmith as *.s --out-dir objects && llvm-ar-22 rc all.a objects/*").status, 0);
  const Outcome one = scratch.run("wavesmith dis -j1 all.a"), many = scratch.run("wavesmith dis -j3 all.a");
  EXPECT_EQ(many.status, 0);
  EXPECT_THAT(many.err, testing::ContainsRegex("2.hsaco.*source lines are missing"));
  EXPECT_EQ(one.err, many.err);
  EXPECT_TRUE(one.out == many.out);
  for (const std::string_view line : {"// 0.cl:7\n  s_nop 0", "// 1.cl:12345\n  v_mov", "// 3.cl:7\n  s_nop 3"}) {
    int count = 0;
    for (std::size_t at = 0; (at = many.out.find(line, at)) != std::string::npos; ++at) ++count;
    EXPECT_EQ(count, repeats) << line;
  }
}

TEST(Threads, DoNotChangeABatchOrItsMessages) {
  const Scratch scratch;
  for (int i = 0; i < 40; ++i) {
    scratch.write(format("{}.s", i), target("gfx900") + kernel(format("k{}", i), format(".warning \"in {}\"", i)));
  }
  const auto run_with = [&](int threads) {
    return scratch.run(
        format("wavesmith as -j{0} *.s --out-dir {0} && wavesmith as -j{0} *.s -o all{0} && "
               "llvm-ar-22 rc {0}.a {0}/* && wavesmith dis -j{0} {0}.a | grep -v {0}.a",
               threads));
  };
  const Outcome one = run_with(1), many = run_with(4);
  EXPECT_EQ(many.status, 0) << many.err;
  EXPECT_THAT(one.err, HasSubstr("in 39"));
  EXPECT_EQ(one.err, many.err);
  EXPECT_THAT(one.out, HasSubstr("k39:"));
  EXPECT_EQ(one.out, many.out);
  EXPECT_EQ(scratch.run("diff -r 1 4 && cmp all1 all4").status, 0);
}

}  // namespace
}  // namespace wavesmith::test
