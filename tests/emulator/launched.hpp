// A few lines as a whole kernel. They start with `out` in s[4:5], `in` in s[6:7], the work-item's number in v0 and four
// times that in v1, and v2 goes to `out` at the end. `in` holds 1000, 1001 and so on.
#pragma once

#include <algorithm>
#include <numeric>

#include "base/format.hpp"
#include "wavesmith/wavesmith.hpp"

namespace wavesmith::test {

struct Launched {
  static constexpr unsigned items = 128, lines_before = 7;

  std::vector<std::uint32_t> out = std::vector<std::uint32_t>(items), in = out;
  RunReport report;

  Launched(std::string_view mcpu, std::string_view lines, RunOptions options = {}) {
    const bool is_gfx12 = Target(mcpu).has_mnemonic("s_wait_kmcnt");
    const std::string source = core::format(
        ".kernel k, workgroup={}, lds=1024, scratch=32\n.arg out, ptr\n.arg in, ptr\ns_load_dwordx4 s[4:7], s[0:1], 0\n"
        "v_and_b32 v0, 0x3ff, v0\nv_lshlrev_b32 v1, 2, v0\n{}\n{}\n{}\ns_endpgm\n.end_kernel\n",
        items, is_gfx12 ? "s_wait_kmcnt 0" : "s_waitcnt lgkmcnt(0)", lines,
        Target(mcpu).has_mnemonic("global_store_dword")
            ? "global_store_dword v1, v2, s[4:5]"
            : "s_mov_b32 s6, -1\ns_mov_b32 s7, 0x27000\nbuffer_store_dword v2, v1, s[4:7], 0 offen");
    std::iota(in.begin(), in.end(), 1000);
    options.input.target.mcpu = mcpu;
    options.workgroup = {items};
    if (options.grid.x == 1) options.grid = {items};
    report = run({"k.s", source}, {out, in}, options);
  }

  /// Each as `rule@line`, with `<line` for a cause. Lines count within those that were given.
  [[nodiscard]] std::string findings() const {
    std::string text;
    for (const Diagnostic& each : report.diagnostics) text += render(each);
    for (const RunFinding& each : report.findings) {
      text += core::format("{}{}{}@{}", text.empty() ? "" : " ", each.rule,
                           each.diagnostic.severity == Severity::warning ? "?" : "", each.place.line - lines_before);
      if (each.cause) text += core::format("<{}", each.cause->line - lines_before);
    }
    return text;
  }
};

}  // namespace wavesmith::test
