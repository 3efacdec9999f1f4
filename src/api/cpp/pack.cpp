#include "wavesmith/pack.hpp"

#include "api/cpp/binary.hpp"
#include "object/container/pack.hpp"

namespace wavesmith {
namespace {

core::Draft packed(const std::vector<CodeObject>& objects, const PackOptions& options) {
  if (objects.empty()) throw Error("there are no objects to pack");
  std::vector<const core::LoadedObject*> loaded;
  loaded.reserve(objects.size());
  for (const CodeObject& object : objects) loaded.push_back(&BinaryAccess::state(object));
  return options.into ? pack_into(*BinaryAccess::state(*options.into).container, loaded, options.compress)
                      : pack_bundle(loaded, options.compress);
}

class CallbackSink final : public core::Sink {
 public:
  explicit CallbackSink(const std::function<void(core::Bytes)>& call) : call_(call) {}
  void write(core::Bytes bytes) override { call_(bytes); }

 private:
  const std::function<void(core::Bytes)>& call_;
};

}  // namespace

std::vector<std::uint8_t> pack(const std::vector<CodeObject>& objects, const PackOptions& options) {
  return packed(objects, options).bytes();
}

void pack(const std::vector<CodeObject>& objects, const PackOptions& options,
          const std::function<void(std::span<const std::uint8_t>)>& write) {
  CallbackSink sink(write);
  packed(objects, options).write(sink);
}

}  // namespace wavesmith
