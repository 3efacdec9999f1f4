// Opening a file, and choosing among its objects.
#include "api/cpp/binary.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/spelling.hpp"

namespace wavesmith {
namespace {

using core::format;
using core::Setting;

std::shared_ptr<Binary::State> scanned(core::RangeReader file, std::string name, const Limits& limits) {
  auto state = std::make_shared<Binary::State>();
  state->name = std::move(name);
  state->limits = limits;
  naming_errors(state->name, [&] { state->container.emplace(std::move(file), limits.decompressed_size); });
  return state;
}

const core::Member& member_of(const Binary::State& binary, std::size_t index) {
  const std::span<const core::Member> members = binary.container->members();
  if (index >= members.size()) core::throw_error("{} has no object {}: it has {}", binary.name, index, members.size());
  return members[index];
}

std::string name_of(const Binary::State& binary, const core::Member& member) {
  std::string name = binary.name;
  if (!member.archive_member.empty()) name += format("({})", member.archive_member);
  if (member.bundle >= 0) {
    name += format("({}{}{})", member.bundle, member.target_id.empty() ? "" : ":", member.target_id);
  } else if (!member.entry_id.empty()) {
    name += format("({})", member.target_id);
  }
  return name;
}

CodeObject load_object(const Binary::State& binary, std::size_t index, core::Detail detail) {
  const std::string name = name_of(binary, member_of(binary, index));
  return naming_errors(name, [&] {
    core::SharedBytes loaded = binary.container->load(index, detail);
    core::ElfFile elf(loaded.bytes);
    const core::Target target = elf.target();
    return BinaryAccess::make(std::make_shared<CodeObject::State>(
        CodeObject::State{binary.limits, std::move(loaded.owner), name, std::move(elf), target}));
  });
}

// Nothing for an ID that we can't read, such as a newer processor's.
std::optional<core::Target> known_target(std::string_view id) {
  try {
    return core::parse_target_id(id);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool suits(const core::Target& wanted, const core::Target& found) {
  const auto agree = [](Setting a, Setting b) { return a <= Setting::any || b <= Setting::any || a == b; };
  return wanted.processor == found.processor && agree(wanted.xnack, found.xnack) &&
         agree(wanted.sramecc, found.sramecc);
}

std::vector<std::size_t> find_by_target(const Binary::State& binary, const std::string& mcpu) {
  const std::span<const core::Member> members = binary.container->members();
  const std::optional<core::Target> wanted = mcpu.empty() ? std::nullopt : known_target(mcpu);
  std::vector<std::size_t> chosen;
  std::set<std::string_view> others;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const std::string_view id = members[i].target_id;
    const std::optional<core::Target> found = wanted && !others.contains(id) ? known_target(id) : std::nullopt;
    if (mcpu.empty() || id.empty() || id == mcpu || id.substr(0, id.find(':')) == mcpu ||
        (found && suits(*wanted, *found))) {
      chosen.push_back(i);
    } else {
      others.insert(id);
    }
  }
  if (!chosen.empty()) return chosen;
  core::parse_target_id(mcpu);  // a misspelling has a better message
  const std::vector<std::string> ids(others.begin(), others.end());
  core::throw_error("{} has no code for {}; it has code for:{}", binary.name, mcpu, list_candidates(ids));
}

bool has_kernel(const Binary& binary, std::size_t index, std::string_view kernel, bool if_damaged) {
  try {
    const CodeObject object = outline_of(binary, index);
    return kernel.empty() || !object.find_kernels(kernel).empty();
  } catch (const Error&) {
    return if_damaged;
  }
}

[[noreturn]] void refuse_kernel(const Binary& binary, std::span<const std::size_t> searched,
                                const Selection& selection) {
  std::set<std::string> similar;
  for (const std::size_t index : searched) {
    const CodeObject object = outline_of(binary, index);
    const core::ElfFile& elf = BinaryAccess::state(object).elf;
    for (const core::KernelSymbol& kernel : core::find_kernels(elf, elf.symbols())) {
      if (searched.size() == 1 || kernel.name.find(selection.kernel) != std::string_view::npos ||
          !core::closest_spelling(selection.kernel, {&kernel.name, 1}).empty()) {
        similar.emplace(kernel.name);
      }
    }
  }
  const std::vector<std::string> names(similar.begin(), similar.end());
  const std::vector<std::string_view> views(names.begin(), names.end());
  std::string help = core::suggestion(selection.kernel, views);
  if (help.empty() && !names.empty()) help = "; among its kernels are:" + list_candidates(names);
  core::throw_error("{} has no kernel '{}'{}{}{}", BinaryAccess::state(binary).name, selection.kernel,
                    selection.mcpu.empty() ? "" : " for ", selection.mcpu, help);
}

}  // namespace

CodeObject outline_of(const Binary& binary, std::size_t index) {
  return load_object(BinaryAccess::state(binary), index, core::Detail::kernels);
}

bool names_binary(const std::string& path) {
  std::error_code failure;
  if (path == "-" || !std::filesystem::is_regular_file(path, failure)) return false;
  const core::OpenFile file(path);
  std::array<std::uint8_t, 32> head{};
  if (file.size() < head.size()) return false;
  file.read(0, head);
  return core::is_container(head);
}

Binary Binary::open(const std::string& path, const Limits& limits) {
  return Binary(scanned(core::RangeReader::open(path), path == "-" ? "<stdin>" : path, limits));
}

Binary Binary::from_bytes(std::vector<std::uint8_t> bytes, std::string name, const Limits& limits) {
  const auto owned = std::make_shared<const std::vector<std::uint8_t>>(std::move(bytes));
  return Binary(scanned(core::RangeReader({*owned, owned}), std::move(name), limits));
}

Binary Binary::view(std::span<const std::uint8_t> bytes, std::string name, const Limits& limits) {
  return Binary(scanned(core::RangeReader({bytes}), std::move(name), limits));
}

std::size_t Binary::size() const { return state_->container->members().size(); }

std::string_view Binary::target_id(std::size_t index) const { return member_of(*state_, index).target_id; }

bool Binary::is_code_object() const { return state_->container->is_code_object(); }

CodeObject Binary::object(std::size_t index) const { return load_object(*state_, index, core::Detail::whole); }

std::vector<std::uint8_t> Binary::extract(std::size_t index) const {
  const core::SharedBytes loaded =
      naming_errors(name_of(*state_, member_of(*state_, index)), [&] { return state_->container->load(index); });
  return {loaded.bytes.begin(), loaded.bytes.end()};
}

std::vector<std::size_t> Binary::find(const Selection& selection) const {
  std::vector<std::size_t> searched = find_by_target(*state_, selection.mcpu);
  if (selection.kernel.empty()) return searched;
  std::vector<std::size_t> chosen;
  for (const std::size_t index : searched) {
    if (has_kernel(*this, index, selection.kernel, true)) chosen.push_back(index);
  }
  if (chosen.empty()) refuse_kernel(*this, searched, selection);
  return chosen;
}

CodeObject Binary::select(const Selection& selection) const {
  std::vector<std::size_t> chosen = find(selection);
  const std::size_t first = chosen.front();
  // An object that may or may not be meant does not make a clear choice unclear.
  std::erase_if(chosen, [&](std::size_t index) {
    return target_id(index).empty() ||
           (!selection.kernel.empty() && !has_kernel(*this, index, selection.kernel, false));
  });
  if (chosen.size() <= 1) return object(chosen.empty() ? first : chosen.front());

  std::vector<std::string> names;
  names.reserve(chosen.size());
  for (const std::size_t index : chosen) names.push_back(name_of(*state_, member_of(*state_, index)));
  const bool one_target = std::all_of(chosen.begin(), chosen.end(),
                                      [&](std::size_t index) { return target_id(index) == target_id(chosen[0]); });
  const char* advice = !one_target                ? "choose a target with --mcpu"
                       : selection.kernel.empty() ? "choose with --kernel"
                                                  : "give the kernel's whole name, or extract one";
  core::throw_error("{} has {} code objects that fit; {}:{}", state_->name, chosen.size(), advice,
                    list_candidates(names));
}

}  // namespace wavesmith
