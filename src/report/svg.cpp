// Register pressure as SVG.
#include <algorithm>
#include <functional>

#include "base/format.hpp"
#include "report/labels.hpp"
#include "wavesmith/check.hpp"

namespace wavesmith {
namespace {

using core::format;
using namespace core::labels;

// The first of 1, 2, 4, 8... or of 1, 2, 5, 10... that divides a range into few enough parts.
std::size_t tick_step(std::size_t range, std::size_t parts, bool binary) {
  std::size_t step = 1;
  for (unsigned i = 0; step * parts < range; ++i) step = !binary && i % 3 == 1 ? step * 5 / 2 : step * 2;
  return step;
}

class Plot {
 public:
  static constexpr unsigned width = 1000, height = 400;

  Plot(const KernelAnalysis& kernel, std::string& out)
      : kernel_(kernel), out_(out), count_(std::max<std::size_t>(kernel.instructions.size(), 1)) {
    const unsigned peak = std::max({kernel.peak.vgprs, kernel.peak.agprs, kernel.peak.sgprs});
    step_ = unsigned(tick_step(peak + 1, 8, true));
    ceiling_ = (peak / step_ + 1) * step_;
  }

  void draw() {
    text(left, 26, R"(font-size="15" font-weight="bold" fill="#111")", title_of(kernel_));
    text(left, 46, "",
         format("{}, wave{}: occupancy {}, limited by {}", escaped(kernel_.target), kernel_.wave_size,
                kernel_.occupancy, kernel_.limited_by));
    loops();
    axes();
    double legend = left;
    for (const Series& series : all_series) {
      if (kernel_.peak.*series.file == 0) continue;
      curve(series, legend);
      legend += 260;
    }
  }

 private:
  static constexpr double left = 64, right = width - 24, top = 84, bottom = height - 52;

  [[nodiscard]] double x(std::size_t index) const { return left + (right - left) * double(index) / double(count_); }
  [[nodiscard]] double y(unsigned registers) const { return bottom - (bottom - top) * registers / ceiling_; }

  void text(double at_x, double at_y, std::string_view attributes, std::string_view words) {
    out_ += format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", at_x, at_y, attributes, words);
  }

  // One band for each loop, from the block that is branched back to as far as the last such branch.
  void loops() {
    std::vector<std::uint32_t> ends(kernel_.blocks.size());
    for (const BasicBlock& block : kernel_.blocks) {
      for (const std::uint32_t next : block.successors) {
        if (kernel_.blocks.at(next).first <= block.first) ends[next] = block.first + block.size;
      }
    }
    for (std::size_t i = 0; i < ends.size(); ++i) {
      if (ends[i] == 0) continue;
      const double start = x(kernel_.blocks[i].first);
      out_ += format(R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" fill="#556" opacity="0.07"/>)"
                     "\n",
                     start, top, x(ends[i]) - start, bottom - top);
    }
    if (std::ranges::any_of(ends, std::identity())) text(right, 70, R"(text-anchor="end")", "loops are shaded");
  }

  void axes() {
    for (unsigned value = 0; value <= ceiling_; value += step_) {
      out_ +=
          format("<path d=\"M{} {:.1f}H{}\" stroke=\"{}\"/>\n", left, y(value), right, value == 0 ? "#666" : "#ddd");
      text(left - 8, y(value) + 4, R"(text-anchor="end")", format("{}", value));
    }
    for (std::size_t index = 0; index <= count_; index += tick_step(count_, 10, false)) {
      out_ += format("<path d=\"M{:.1f} {}v5\" stroke=\"#666\"/>\n", x(index), bottom);
      text(x(index), bottom + 19, R"(text-anchor="middle")", format("{}", index));
    }
    text((left + right) / 2, bottom + 38, R"(text-anchor="middle")", "instruction");
    text(-(top + bottom) / 2, 20, R"x(text-anchor="middle" transform="rotate(-90)")x", "live registers");
  }

  // Where several instructions share a pixel, it shows the highest.
  void curve(const Series& series, double legend) {
    const std::vector<AnalyzedInstruction>& instructions = kernel_.instructions;
    const std::size_t stride = count_ / width + 1;
    std::string path;
    unsigned level = 0;
    for (std::size_t i = 0; i < instructions.size(); i += stride) {
      unsigned most = 0;
      for (std::size_t j = i; j < std::min(i + stride, instructions.size()); ++j)
        most = std::max(most, instructions[j].live.*series.file);
      if (i == 0) path = format("M{} {:.1f}", left, y(most));
      if (i != 0 && most != level) path += format("H{:.1f}V{:.1f}", x(i), y(most));
      level = most;
    }
    out_ +=
        format("<path d=\"{}H{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"1.5\"/>\n", path, right, series.colour);
    const unsigned peak = kernel_.peak.*series.file;
    const unsigned at = kernel_.peak_at.*series.file;
    const auto dot = [&](double at_x, double at_y) {
      out_ += format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"4.5\" fill=\"{}\" stroke=\"white\"/>\n", at_x, at_y,
                     series.colour);
    };
    dot((x(at) + x(at + 1)) / 2, y(peak));
    dot(legend + 4, 66);
    text(legend + 14, 70, format("fill=\"{}\"", series.colour),
         format("{}: peak {} at {}", series.name, peak, place_of(instructions.at(at))));
  }

  const KernelAnalysis& kernel_;
  std::string& out_;
  std::size_t count_;
  unsigned step_, ceiling_;
};

}  // namespace

std::string pressure_svg(std::span<const KernelAnalysis> kernels) {
  std::string out = format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                           R"(font-family="sans-serif" font-size="12" fill="#444">)"
                           "\n<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n",
                           Plot::width, Plot::height * std::max<std::size_t>(kernels.size(), 1));
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    out += format("<g transform=\"translate(0 {})\">\n", i * Plot::height);
    Plot(kernels[i], out).draw();
    out += "</g>\n";
  }
  return out + "</svg>\n";
}

}  // namespace wavesmith
