// A code object is a shared ELF file, so linking joins the inputs' sections, gives them addresses, and fills in what
// refers from one place to another. A kernel's descriptor, for example, holds the distance to the kernel's code:
//
//   in a.o       .rodata   k.kd + 16: R_AMDGPU_REL64 against k, which is in .text
//   in the image .rodata   joins the read-only segment, and .text the executable one, so the distance is now a number
//                .dynsym   lists k.kd, which is how the runtime finds the kernel
//
// An absolute address is known only once the image is loaded, so that becomes a dynamic relocation instead.
//
// `link`, at the end of this file, is the list of passes, and state.hpp says what they share. Relocations are visited
// twice: a scan finds the GOT entries and dynamic relocations that they need, so that every size is known before
// layout, and after layout they are applied in the image, which is allocated once.
#include "object/link/linker.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "object/link/state.hpp"

namespace wavesmith::core {
namespace linking {
namespace {

constexpr std::size_t most_problems = 20;

void add_problem(Link& link, LinkProblem problem) {
  link.problems.push_back(std::move(problem));
  if (link.problems.size() >= most_problems) stop_if_failed(link);
}

std::string describe(const Object& object) {
  const Target& target = object.target;
  if (target.os == Os::amdhsa) return format("{}, code object v{}", target_id(target), target.code_object_version);
  return format("{}, {}", target_id(target),
                target.os == Os::amdpal   ? "PAL"
                : target.os == Os::mesa3d ? "Mesa"
                                          : "no OS");
}

// Code for either value of a setting may be linked with code for one, and the result then needs that one. It may also
// be linked with code from a version of LLVM that has dropped the setting.
void reconcile(std::uint32_t& a, std::uint32_t& b, unsigned shift) {
  const auto setting = [&](std::uint32_t flags) { return Setting(flags >> shift & 3); };
  const std::uint32_t mask = 3U << shift;
  if (setting(a) == Setting::any && setting(b) != Setting::any) a = (a & ~mask) | (b & mask);
  if (setting(b) == Setting::any && setting(a) != Setting::any) b = (b & ~mask) | (a & mask);
}

ElfIdentity common_identity(Link& link) {
  ElfIdentity common = identity_of(link.objects[0]);
  std::uint32_t decider = 0;
  for (std::uint32_t i = 1; i < link.objects.size(); ++i) {
    ElfIdentity merged = common;
    ElfIdentity own = identity_of(link.objects[i]);
    if (has_two_bit_settings(own)) {
      for (const unsigned shift : {xnack_shift, sramecc_shift}) reconcile(merged.flags, own.flags, shift);
    }
    if (own != merged) {
      report(link, i,
             format("its target ({}) does not match that of {} ({})", describe(link.objects[i]),
                    link.objects[decider].name, describe(link.objects[decider])));
    } else if (merged != common) {
      common = merged;
      decider = i;
    }
  }
  return common;
}

void copy_sections(Link& link) {
  for (const Chunk& chunk : link.chunks) {
    // A section without contents may have an offset outside the image.
    if (chunk.output != none && !chunk.data.empty())
      std::copy(chunk.data.begin(), chunk.data.end(), bytes_in_image(link, chunk));
  }
}

std::string lines_of(const std::vector<LinkProblem>& problems) {
  std::string text;
  for (const LinkProblem& problem : problems) {
    text +=
        format("{}{}{}{}", text.empty() ? "" : "\n", problem.place, problem.place.empty() ? "" : ": ", problem.message);
  }
  return text;
}

}  // namespace

void report(Link& link, std::uint32_t object, std::string message) {
  if (object == none) return add_problem(link, {std::move(message)});
  add_problem(link, {std::move(message), std::string(link.objects[object].name), object});
}

void report(Link& link, const Chunk& chunk, std::uint64_t offset, std::string message) {
  const auto section = SectionIndex(&chunk - &link.chunks[link.first_chunk[chunk.object]]);
  add_problem(link, {std::move(message), format("{}:({}+{:#x})", link.objects[chunk.object].name, chunk.name, offset),
                     chunk.object, section, offset});
}

void check_size(Link& link, std::uint64_t size) {
  if (size <= link.options.max_size) return;
  report(link, none, format("the code object would be larger than the limit of {} bytes", link.options.max_size));
  stop_if_failed(link);
}

void stop_if_failed(Link& link) {
  if (!link.problems.empty()) throw LinkError(std::move(link.problems));
}

}  // namespace linking

LinkError::LinkError(std::vector<LinkProblem> found) : Error(linking::lines_of(found)), problems(std::move(found)) {}

std::vector<std::uint8_t> link(std::span<const Object> objects, const LinkOptions& options) {
  using namespace linking;
  if (objects.empty()) throw_error("there is nothing to link");
  Link state{objects, options};
  const ElfIdentity identity = common_identity(state);
  load_sections(state);
  resolve_symbols(state);
  stop_if_failed(state);

  gather_sections(state);
  merge_frames(state);
  stop_if_failed(state);

  define_markers(state);
  scan_relocations(state);
  stop_if_failed(state);

  add_build_id(state);
  add_dynamic_tables(state);
  add_symbol_table(state);
  lay_out(state);
  place_markers(state);

  write_headers(state, identity);
  copy_sections(state);
  apply_relocations(state);
  stop_if_failed(state);
  write_dynamic_tables(state);
  write_symbol_table(state);
  write_build_id(state);
  return std::move(state.image);
}

}  // namespace wavesmith::core
