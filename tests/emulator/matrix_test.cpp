// Matrix instructions: their layouts against AMD's guides, and their results against the host's arithmetic.
#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <random>
#include <set>

#include "base/format.hpp"
#include "emulator/one_wave.hpp"
#include "wavesmith/database.hpp"

namespace wavesmith::test {
namespace {

using core::format;
using testing::ElementsAre;

constexpr unsigned a_first = 0, b_first = 16, c_first = 32, d_first = 64, picks_first = 96, scales_first = 100;
constexpr std::uint32_t saturating = 1 << 23;

struct Format {
  int exponent_bits, fraction_bits, bias;
};

// The code of a number that the type holds exactly, and that is normal or 0 there.
std::uint64_t code_of(double value, const std::string& type, const Target& target) {
  if (type[0] == 'i') return std::uint64_t(std::int64_t(value));
  const int more = target.processor() == "gfx942" ? 1 : 0;
  const std::map<std::string, Format> formats{
      {"f64", {11, 52, 1023}}, {"f32", {8, 23, 127}},     {"xf32", {8, 23, 127}},     {"f16", {5, 10, 15}},
      {"bf16", {8, 7, 127}},   {"fp8", {4, 3, 7 + more}}, {"bf8", {5, 2, 15 + more}}, {"fp6", {2, 3, 1}},
      {"bf6", {3, 2, 3}},      {"fp4", {2, 1, 1}}};
  if (value == 0) return 0;
  const auto [exponent_bits, fraction_bits, bias] = formats.at(type);
  const int exponent = std::ilogb(value);
  return std::uint64_t(value < 0) << (exponent_bits + fraction_bits) |
         ((std::uint64_t(exponent + bias - 1) << fraction_bits) +
          std::uint64_t(std::ldexp(std::abs(value), fraction_bits - exponent)));
}

unsigned element_bits(const std::string& type) {
  return unsigned(std::stoul(type.substr(type.find_first_of("0123456789"))));
}

void put_bits(OneWave& gpu, unsigned first, unsigned lane, unsigned position, unsigned count, std::uint64_t code) {
  for (unsigned i = 0; i < count; ++i) {
    std::uint32_t& word = gpu.v(first + (position + i) / 32, lane);
    word = (word & ~(1U << (position + i) % 32)) | std::uint32_t(code >> i & 1) << (position + i) % 32;
  }
}

struct Matrix {
  MatrixLayout layout;
  std::vector<double> values = std::vector<double>(std::size_t{layout.blocks} * layout.rows * layout.columns);

  double& operator()(unsigned block, unsigned row, unsigned column) {
    return values[(block * layout.rows + row) * layout.columns + column];
  }

  void store(OneWave& gpu, unsigned first) {
    std::map<double, std::uint64_t> codes;
    const unsigned bits = element_bits(layout.type);
    for (unsigned lane = 0; lane < layout.lanes.size(); ++lane) {
      for (unsigned item = 0; item < layout.items.size(); ++item) {
        const auto [block, row, column] = layout.at(lane, item);
        const auto [code, is_new] = codes.try_emplace((*this)(block, row, column));
        if (is_new) code->second = code_of(code->first, layout.type, gpu.target);
        put_bits(gpu, first, lane, layout.first_bit + item * layout.item_bits, bits, code->second);
      }
    }
  }
};

// An instruction on random small integers, whose sums every type holds exactly. A test may change them before `check`.
struct Trial {
  OneWave gpu;
  Instruction instruction;
  Matrix a, b, c, d, picks;
  std::minstd_rand random{1};

  Trial(const Target& target, const std::string& line)
      : gpu(std::string(target.processor()), target.wave_size()),
        instruction(Instruction::parse(target, line)),
        a{matrix_layouts(instruction).at(0)},
        b{matrix_layouts(instruction).at(1)},
        c{matrix_layouts(instruction).at(2)},
        d{matrix_layouts(instruction).at(3)},
        picks(a) {
    for (Matrix* each : {&a, &b, &c}) {
      for (double& value : each->values) value = int(random() % 5) - (each->layout.type[1] == 'u' ? 0 : 2);
    }
    for (std::size_t i = 0; i < picks.values.size(); ++i) picks.values[i] = double(i % 2 * 2 + random() % 2);
    picks.layout.type = "iu2";
    picks.layout.item_bits = 2;
  }

  [[nodiscard]] bool is_sparse() const { return a.layout.columns != b.layout.rows; }
  [[nodiscard]] unsigned first_of(std::size_t operand) const {
    const Register reg = instruction.operand(operand).reg;
    return reg.first + (reg.file == RegisterFile::agpr ? 256 : 0);
  }

  void store() {
    a.store(gpu, a_first);
    b.store(gpu, b_first);
    if (is_sparse()) picks.store(gpu, picks_first);
    if (instruction.operand(3).kind == OperandKind::reg) c.store(gpu, first_of(is_sparse() ? 0 : 3));
  }

  // After `store`, a test may change the matrices to what the modifiers make of them.
  void check() {
    gpu.run(instruction);
    for (unsigned block = 0; block < d.layout.blocks; ++block) {
      for (unsigned row = 0; row < d.layout.rows; ++row) {
        double* sums = &d(block, row, 0);
        std::copy_n(&c(block, row, 0), d.layout.columns, sums);
        for (unsigned k = 0; k < a.layout.columns; ++k) {
          const double factor = a(block, row, k),
                       *other = &b(block, is_sparse() ? k / 2 * 4 + unsigned(picks(block, row, k)) : k, 0);
          for (unsigned column = 0; column < d.layout.columns; ++column) sums[column] += factor * other[column];
        }
      }
    }
    constexpr unsigned spare = 128;
    const unsigned count = unsigned(d.layout.items.size()) * d.layout.item_bits / 32;
    d.store(gpu, spare);
    for (unsigned i = 0; i < count; ++i) {
      // A sum of 0 may have either sign.
      const auto same = [&](unsigned lane) {
        const std::uint32_t got = gpu.v(first_of(0) + i, lane), wanted = gpu.v(spare + i, lane);
        return got == wanted || (wanted == 0 && got == 0x80000000);
      };
      for (unsigned lane = 0; lane < gpu.wave.lanes; ++lane)
        ASSERT_TRUE(same(lane)) << instruction.text() << ": register " << i << ", lane " << lane;
    }
  }
};

std::string line_for(const Target& target, std::string_view name, unsigned a_size = 0, unsigned b_size = 0) {
  const Form form = forms(target, name).at(0);
  const bool has_agprs = target.has("agprs"), is_sparse = form.operands[3].type.starts_with("u2");
  const unsigned firsts[] = {d_first,      a_first,         b_first, is_sparse ? picks_first : c_first,
                             scales_first, scales_first + 2};
  std::string line(name);
  for (std::size_t i = 0; i < form.operands.size(); ++i) {
    unsigned size = i == 1 && a_size != 0 ? a_size : i == 2 && b_size != 0 ? b_size : form.operands[i].registers;
    if (size == 0) size = has_agprs ? 8 : 16;
    line += format("{} {}[{}:{}]", i == 0 ? "" : ",", has_agprs && (i == 0 || (i == 3 && !is_sparse)) ? 'a' : 'v',
                   firsts[i], firsts[i] + size - 1);
  }
  return line;
}

Trial trial_of(const char* mcpu, std::string_view name, const std::string& modifiers = "") {
  return {Target(mcpu), line_for(Target(mcpu), name) + ' ' + modifiers};
}

TEST(Matrix, EveryInstructionMultipliesTheShapeInItsName) {
  std::set<std::string> seen;
  for (const auto& [mcpu, wave_size] : {std::pair{"gfx908", 64U},
                                        {"gfx90a", 64},
                                        {"gfx942", 64},
                                        {"gfx950", 64},
                                        {"gfx1100", 32},
                                        {"gfx1100", 64},
                                        {"gfx1200", 32},
                                        {"gfx1200", 64},
                                        {"gfx1250", 32},
                                        {"gfx1251", 32}}) {
    const Target target(TargetOptions{.mcpu = mcpu, .wave_size = wave_size});
    for (const std::string_view name : mnemonics(target)) {
      if (name.find('x') == std::string_view::npos || matrix_layouts(target, name).empty()) continue;
      const std::string line = line_for(target, name);
      if (!seen.insert(line).second) continue;
      Trial trial(target, line);
      EXPECT_THAT(name, testing::HasSubstr(
                            format("_{}x{}x{}", trial.a.layout.rows, trial.b.layout.columns, trial.b.layout.rows)));
      for (unsigned i = 0; i < 4; ++i) trial.gpu.fill(scales_first + i, [](unsigned) { return 0x7f7f7f7f; });
      trial.store();
      trial.check();
    }
  }
  EXPECT_GT(seen.size(), 180U);
}

// `row; column`, after `block; ` if there are several.
std::string formulas(const char* mcpu, unsigned wave_size, std::string_view name, unsigned matrix) {
  const MatrixLayout layout =
      matrix_layouts(Target(TargetOptions{.mcpu = mcpu, .wave_size = wave_size}), name).at(matrix);
  return (layout.blocks > 1 ? layout.block + "; " : "") + layout.row + "; " + layout.column;
}

TEST(Matrix, LayoutsAreTheGuides) {
  constexpr unsigned a = 0, b = 1, d = 3;
  const std::tuple<const char*, unsigned, const char*, unsigned, const char*> cases[] = {
      {"gfx942", 64, "v_mfma_f32_32x32x1_2b_f32", a, "lane / 32; lane % 32; 0"},
      {"gfx942", 64, "v_mfma_f32_32x32x1_2b_f32", d,
       "item / 16; 8 * (item / 4 % 4) + 4 * (lane / 32) + item % 4; lane % 32"},
      {"gfx942", 64, "v_mfma_f32_4x4x4_16b_f16", b, "lane / 4; item; lane % 4"},
      {"gfx942", 64, "v_mfma_f32_4x4x4_16b_f16", d, "lane / 4; item; lane % 4"},
      {"gfx942", 64, "v_mfma_f64_16x16x4_f64", d, "4 * item + lane / 16; lane % 16"},
      {"gfx942", 64, "v_mfma_f64_4x4x4_4b_f64", d, "lane / 4 % 4; lane / 16; lane % 4"},
      {"gfx942", 64, "v_smfmac_i32_32x32x32_i8", b, "16 * (lane / 32) + item; lane % 32"},
      {"gfx950", 64, "v_mfma_f32_16x16x32_bf16", a, "lane % 16; 8 * (lane / 16) + item"},
      {"gfx950", 64, "v_smfmac_f32_16x16x64_f16", b, "32 * (item / 8) + 8 * (lane / 16) + item % 8; lane % 16"},
      {"gfx950", 64, "v_smfmac_i32_32x32x64_i8", b, "32 * (item / 16) + 16 * (lane / 32) + item % 16; lane % 32"},
      {"gfx1100", 32, "v_wmma_f32_16x16x16_f16", a, "lane % 16; item"},
      {"gfx1100", 64, "v_wmma_f16_16x16x16_f16", d, "4 * item + lane / 16; lane % 16"},
      {"gfx1200", 32, "v_wmma_f32_16x16x16_f16", b, "8 * (item / 4) + 4 * (lane / 16) + item % 4; lane % 16"},
      {"gfx1200", 64, "v_wmma_i32_16x16x16_iu8", b, "8 * (lane / 16 % 2) + 4 * (lane / 32) + item; lane % 16"},
      {"gfx1200", 64, "v_wmma_i32_16x16x16_iu4", b, "8 * (lane / 16) + item; lane % 16"},
      {"gfx1200", 64, "v_wmma_f32_16x16x16_f16", d, "8 * (lane / 16 % 2) + 4 * (lane / 32) + item; lane % 16"},
      {"gfx1250", 32, "v_wmma_f32_16x16x4_f32", a, "lane % 16; 2 * (lane / 16) + item"},
      {"gfx1250", 32, "v_wmma_f32_16x16x32_f16", a, "lane % 16; 16 * (item / 8) + 8 * (lane / 16) + item % 8"},
      {"gfx1250", 32, "v_wmma_i32_16x16x64_iu8", a, "lane % 16; 16 * (item / 8) + 8 * (lane / 16) + item % 8"},
      {"gfx1250", 32, "v_wmma_f32_16x16x128_f8f6f4", a, "lane % 16; 32 * (item / 16) + 16 * (lane / 16) + item % 16"},
      {"gfx1250", 32, "v_wmma_f32_32x16x128_f4", a,
       "16 * (item / 64) + lane % 16; 64 * (item / 32 % 2) + 32 * (lane / 16) + item % 32"},
      {"gfx1250", 32, "v_wmma_f32_32x16x128_f4", d, "16 * (item / 8) + 8 * (lane / 16) + item % 8; lane % 16"},
      {"gfx1250", 32, "v_swmmac_f32_16x16x64_f16", b, "32 * (item / 16) + 16 * (lane / 16) + item % 16; lane % 16"},
  };
  for (const auto& [mcpu, wave_size, name, matrix, wanted] : cases)
    EXPECT_EQ(formulas(mcpu, wave_size, name, matrix), wanted) << name;
  EXPECT_TRUE(matrix_layouts(Target("gfx942"), "v_add_f32").empty());
}

// Changes each element to what `change(value, block, row, column)` gives, which may read the matrix as it was.
template <typename Change>
void rewrite(Matrix& matrix, Change change) {
  Matrix old = matrix;
  for (unsigned i = 0; i < matrix.values.size(); ++i) {
    const unsigned columns = matrix.layout.columns, rows = matrix.layout.rows;
    matrix.values[i] = change(old, MatrixIndex{i / columns / rows, i / columns % rows, i % columns});
  }
}

TEST(Matrix, BroadcastsBlocks) {
  Trial trial = trial_of("gfx942", "v_mfma_f32_16x16x4_4b_f16", "cbsz:2 abid:1 blgp:3");
  trial.store();
  rewrite(trial.a, [](Matrix& old, MatrixIndex at) { return old(1, at.row, at.column); });
  rewrite(trial.b, [](Matrix& old, MatrixIndex at) { return old((at.block + 1) % 4, at.row, at.column); });
  trial.check();
  Trial pairs = trial_of("gfx942", "v_mfma_f32_4x4x4_16b_f16", "cbsz:1 abid:1");
  pairs.store();
  rewrite(pairs.a, [](Matrix& old, MatrixIndex at) { return old(at.block | 1, at.row, at.column); });
  pairs.check();
  EXPECT_THROW(trial_of("gfx942", "v_mfma_f32_32x32x8_f16", "cbsz:1").check(), core::emulator::Stop);
}

TEST(Matrix, NegatesAndTakesSigns) {
  Trial halves = trial_of("gfx1200", "v_wmma_f32_16x16x16_f16", "neg_lo:[1,0,1] neg_hi:[0,0,1]");
  halves.store();
  rewrite(halves.a,
          [](Matrix& old, MatrixIndex at) { return old(0, at.row, at.column) * (at.column % 2 == 0 ? -1 : 1); });
  for (double& value : halves.c.values) value = -std::abs(value);
  halves.check();
  Trial doubles = trial_of("gfx942", "v_mfma_f64_16x16x4_f64", "neg:[0,1,0]");
  doubles.store();
  for (double& value : doubles.b.values) value = -value;
  doubles.check();
  Trial integers = trial_of("gfx1100", "v_wmma_i32_16x16x16_iu8", "neg_lo:[1,0,0] clamp");
  for (double& value : integers.a.values) value -= 128;
  for (double& value : integers.b.values) value += 250;
  integers.store();
  integers.check();
  integers.gpu.fill(c_first, [](unsigned) { return 0x80000001; });
  integers.gpu.run(integers.instruction);
  EXPECT_EQ(integers.gpu.v(d_first, 0), 0x80000000);
}

TEST(Matrix, PicksHalvesSetsAndConstants) {
  Trial high = trial_of("gfx1100", "v_wmma_f16_16x16x16_f16", "op_sel:[0,0,1]");
  EXPECT_EQ(high.d.layout.first_bit, 16U);
  high.store();
  high.check();
  for (const auto& [mcpu, name, modifier, first_bit] :
       {std::tuple{"gfx942", "v_smfmac_f32_16x16x32_f16", "abid:3", 24U},
        {"gfx1200", "v_swmmac_f32_16x16x32_f16", "index_key:1", 16}}) {
    Trial sparse = trial_of(mcpu, name, modifier);
    sparse.picks.layout.first_bit = first_bit;
    sparse.store();
    sparse.check();
  }
  for (const auto& [mcpu, line] : {std::pair{"gfx942", "v_mfma_f64_4x4x4_4b_f64 v[64:65], v[0:1], v[16:17], 2.0"},
                                   {"gfx942", "v_mfma_i32_16x16x32_i8 v[64:67], v[0:1], v[16:17], 2"},
                                   {"gfx1200", "v_wmma_f16_16x16x16_f16 v[64:67], v[0:3], v[16:19], 2.0"}}) {
    Trial constant(Target(mcpu), line);
    std::ranges::fill(constant.c.values, 2);
    constant.store();
    constant.check();
  }
}

TEST(Matrix, ScalesBlocksOfEveryFormat) {
  constexpr unsigned sizes[] = {4, 4, 3, 3, 2};
  const auto exponent = [](unsigned row, unsigned block) { return int((row + block * block) % 3); };
  for (unsigned first = 0; first < 5; ++first) {
    const unsigned second = (first + 2) % 5;
    const Target cdna("gfx950"), rdna("gfx1250");
    Trial mfma(cdna, line_for(cdna, "v_mfma_scale_f32_32x32x64_f8f6f4", 2 * sizes[first], 2 * sizes[second]) +
                         format(" op_sel:[1,0,0] op_sel_hi:[0,1,0] cbsz:{} blgp:{}", first, second));
    mfma.gpu.fill(scales_first, [&](unsigned lane) { return unsigned(250 + exponent(lane % 32, lane / 32)) << 8; });
    mfma.gpu.fill(scales_first + 2, [&](unsigned lane) { return unsigned(4 + exponent(lane % 32, lane / 32)) << 16; });
    Trial wmma(rdna, line_for(rdna, "v_wmma_scale16_f32_16x16x128_f8f6f4", 4 * sizes[first], 4 * sizes[second]) +
                         format(" matrix_a_fmt:{} matrix_b_fmt:{} matrix_b_scale:1", first, second));
    for (unsigned i = 0; i < 16 * 8; ++i) {
      put_bits(wmma.gpu, scales_first, i % 16, i / 16 * 8, 8, 127 + unsigned(exponent(i % 16, i / 16)));
      put_bits(wmma.gpu, scales_first + 2, 16 + i % 16, i / 16 * 8, 8, 127 + unsigned(exponent(i % 16, i / 16)));
    }
    for (Trial* trial : {&mfma, &wmma}) {
      const unsigned block = trial == &mfma ? 32 : 16;
      trial->store();
      rewrite(trial->a, [&](Matrix& old, MatrixIndex at) {
        return std::ldexp(old(0, at.row, at.column), exponent(at.row, at.column / block));
      });
      rewrite(trial->b, [&](Matrix& old, MatrixIndex at) {
        return std::ldexp(old(0, at.row, at.column), exponent(at.column, at.row / block));
      });
      trial->check();
    }
  }
}

// The first element of D, where A and B have one element each and C is 0.
float product_of(const char* mcpu, const char* name, std::uint32_t a, std::uint32_t b, std::uint32_t mode = 0xf0) {
  Trial trial = trial_of(mcpu, name);
  trial.gpu.v(a_first, 0) = a;
  trial.gpu.v(b_first, 0) = b;
  trial.gpu.wave.mode = mode;
  trial.gpu.run(trial.instruction);
  return std::bit_cast<float>(trial.gpu.v(trial.first_of(0), 0));
}

TEST(Matrix, HonoursDenormalsAndOverflow) {
  EXPECT_EQ(product_of("gfx942", "v_mfma_f32_16x16x16_f16", 1, 0x3c00, 0), 0x1p-24F);
  EXPECT_EQ(product_of("gfx90a", "v_mfma_f32_16x16x16f16", 1, 0x3c00), 0);
  EXPECT_EQ(product_of("gfx942", "v_mfma_f32_16x16x4_f32", 1, 0x7f000000), 0x1p-22F);
  EXPECT_EQ(product_of("gfx942", "v_mfma_f32_16x16x4_f32", 1, 0x7f000000, 0), 0);
  EXPECT_EQ(product_of("gfx942", "v_mfma_f32_16x16x8_xf32", 0x3f803fff, 0x3f800000), 1 + 0x1p-10F);
  EXPECT_EQ(product_of("gfx942", "v_mfma_f32_16x16x16_bf16", 0x7f00, 0x7f00), INFINITY);
  EXPECT_EQ(product_of("gfx942", "v_mfma_f32_16x16x16_bf16", 0x7f00, 0x7f00, saturating), 0x1.fffffep127F);
}

TEST(ScaledConversions, WidenThePartThatOpSelPicks) {
  OneWave gpu("gfx950");
  gpu.v(0, 0) = 0xc4387e2b;                           // as fp8: 0.34375, 448, 1 and -3
  gpu.v(1, 0) = std::bit_cast<std::uint32_t>(-5.0F);  // only its exponent counts
  gpu.run("v_cvt_scalef32_pk_f32_fp8 v[2:3], v0, v1 op_sel:[1,0,0]");
  gpu.run("v_cvt_scalef32_f32_fp8 v4, v0, 0.5 op_sel:[1,0,0]");
  gpu.run("v_cvt_scalef32_pk_f32_fp4 v[6:7], v0, 1.0");
  const auto real = [&](unsigned number) { return std::bit_cast<float>(gpu.v(number, 0)); };
  EXPECT_THAT((std::array{real(2), real(3), real(4), real(6), real(7)}), ElementsAre(4, -12, 224, -1.5, 1));
  gpu.v(5, 0) = 0x1234;
  gpu.run("v_cvt_scalef32_f16_fp8 v5, v0, 1.0 op_sel:[0,1,1]");
  EXPECT_EQ(gpu.v(5, 0), 0x3c001234U);
}

TEST(ScaledConversions, NarrowIntoThePartThatOpSelPicks) {
  OneWave gpu("gfx950");
  const auto result_of = [&](const char* line, float first, float second) {
    gpu.v(0, 0) = std::bit_cast<std::uint32_t>(first);
    gpu.v(1, 0) = std::bit_cast<std::uint32_t>(second);
    gpu.v(2, 0) = 0x11111111;
    gpu.run(line);
    return gpu.v(2, 0);
  };
  EXPECT_EQ(result_of("v_cvt_scalef32_pk_fp8_f32 v2, v0, -v1, 2.0 op_sel:[0,0,0,1]", 2, 6), 0xc4381111);
  EXPECT_EQ(result_of("v_cvt_scalef32_pk_fp4_f32 v2, v0, v1, 1.0 op_sel:[0,0,1,0]", 2.5, -100), 0x1111f411U);
  EXPECT_EQ(result_of("v_cvt_scalef32_pk_fp8_f32 v2, v0, v1, 1.0", 1000, 0), 0x1111007fU);
  EXPECT_EQ(result_of("v_cvt_scalef32_sr_fp8_f32 v2, v0, 0, 1.0 op_sel:[0,0,1,1]", 1.12F, 0), 0x38111111U);
  EXPECT_EQ(result_of("v_cvt_scalef32_sr_fp8_f32 v2, v0, -1, 1.0", 1.01F, 0), 0x11111139U);
  gpu.wave.mode |= saturating;
  EXPECT_EQ(result_of("v_cvt_scalef32_pk_fp8_f32 v2, v0, v1, 1.0", 1000, 0), 0x1111007eU);
}

TEST(ScaledConversions, EverySixBitCodeComesBack) {
  OneWave gpu("gfx950");
  for (unsigned i = 0; i < 64; ++i) put_bits(gpu, 0, i / 32, i % 32 * 6, 6, i);
  gpu.run("v_cvt_scalef32_pk32_f32_fp6 v[32:63], v[0:5], 4.0");
  EXPECT_EQ(std::bit_cast<float>(gpu.v(32 + 31, 1)), -30);
  for (unsigned i = 0; i < 32; ++i)
    gpu.fill(64 + i % 2 * 16 + i / 2, [&](unsigned lane) { return gpu.v(32 + i, lane); });
  gpu.run("v_cvt_scalef32_2xpk16_fp6_f32 v[8:13], v[64:79], v[80:95], 4.0");
  gpu.run("v_cvt_scalef32_pk32_bf16_bf6 v[32:47], v[0:5], 0.5");
  gpu.run("v_cvt_scalef32_sr_pk32_bf6_bf16 v[16:21], v[32:47], -1, 0.5");
  for (unsigned i = 0; i < 6; ++i) {
    EXPECT_EQ(gpu.lanes(8 + i, 0, 2), gpu.lanes(i, 0, 2));
    EXPECT_EQ(gpu.lanes(16 + i, 0, 2), gpu.lanes(i, 0, 2));
  }
}

TEST(ScaledConversions, ScaleSelPicksALaneAndAByte) {
  OneWave gpu("gfx1250");
  gpu.fill(0, [](unsigned) { return 0x38; });  // 1 as fp8
  gpu.fill(2, [](unsigned) { return 0x02; });  // 1 as fp4
  gpu.fill(3, [](unsigned lane) { return 0x03020100 + 0x04040404 * (lane + 1); });
  // Four times the lane and the byte, for lanes 1 and 17.
  const auto picked = [&](const std::string& line) {
    gpu.run(line);
    return std::array{(gpu.v(8, 1) >> 23) - 4, (gpu.v(8, 17) >> 23) - 4};
  };
  const std::string bytes = "v_cvt_scale_pk8_f32_fp8 v[8:15], v[0:1], v3 scale_sel:",
                    nibbles = "v_cvt_scale_pk8_f32_fp4 v[8:15], v2, v3 scale_sel:";
  EXPECT_THAT(picked(bytes + "0"), ElementsAre(4, 4));
  EXPECT_THAT(picked(bytes + "5"), ElementsAre(69, 69));
  EXPECT_THAT(picked(nibbles + "3"), ElementsAre(70, 71));
  EXPECT_THAT(picked(nibbles + "6"), ElementsAre(5, 7));
}

}  // namespace
}  // namespace wavesmith::test
