// Opening a file, and choosing among its objects.
#include "api/cpp/binary.hpp"

namespace wavesmith {
namespace {

std::shared_ptr<Binary::State> scanned(core::ScannedFile file, std::string name, const Limits& limits) {
  auto state = std::make_shared<Binary::State>();
  state->name = std::move(name);
  state->limits = limits;
  state->container.emplace(std::move(file), state->name, limits.decompressed_size);
  return state;
}

CodeObject loaded(const Binary::State& binary, std::size_t index, core::Detail detail, std::string_view mcpu) {
  return BinaryAccess::make(std::make_shared<CodeObject::State>(
      CodeObject::State{load_object(*binary.container, index, detail, mcpu), binary.limits}));
}

}  // namespace

CodeObject outline_of(const Binary& binary, std::size_t index, std::string_view mcpu) {
  return loaded(BinaryAccess::state(binary), index, core::Detail::kernels, mcpu);
}

Binary open_alone(const std::string& path, const Limits& limits) {
  return BinaryAccess::make(scanned({core::RangeReader::open(path)}, path, limits));
}

Binary Binary::open(const std::string& path, const Limits& limits) {
  return Binary(scanned(core::open_for_scan(path), path == "-" ? "<stdin>" : path, limits));
}

Binary Binary::from_bytes(std::vector<std::uint8_t> bytes, std::string name, const Limits& limits) {
  const auto owned = std::make_shared<const std::vector<std::uint8_t>>(std::move(bytes));
  return Binary(scanned({core::RangeReader({*owned, owned})}, std::move(name), limits));
}

Binary Binary::view(std::span<const std::uint8_t> bytes, std::string name, const Limits& limits) {
  return Binary(scanned({core::RangeReader({bytes})}, std::move(name), limits));
}

std::size_t Binary::size() const { return state_->container->members().size(); }

std::string_view Binary::target_id(std::size_t index) const { return state_->container->member(index).target_id; }

bool Binary::is_code_object() const { return state_->container->is_code_object(); }

std::vector<std::string> Binary::skipped() const { return state_->container->skipped(); }

std::vector<std::string> Binary::files() const { return state_->container->files(); }

CodeObject Binary::object(std::size_t index, std::string_view mcpu) const {
  return loaded(*state_, index, core::Detail::whole, mcpu);
}

std::vector<std::uint8_t> Binary::extract(std::size_t index) const {
  const core::Container& container = *state_->container;
  const core::SharedBytes bytes =
      naming_errors(container.name_of(container.member(index)), [&] { return container.load(index); });
  return {bytes.bytes.begin(), bytes.bytes.end()};
}

std::vector<std::size_t> Binary::find(const Selection& selection) const {
  return find_objects(*state_->container, selection.mcpu, selection.kernel);
}

CodeObject Binary::select(const Selection& selection) const {
  return object(select_object(*state_->container, selection.mcpu, selection.kernel), selection.mcpu);
}

}  // namespace wavesmith
