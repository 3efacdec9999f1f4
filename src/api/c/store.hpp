// Owns what the structures that C reads point to.
#pragma once

#include <memory>
#include <memory_resource>

#include "api/c/c.hpp"

namespace wavesmith::c {

class Store {
 public:
  const char* text(std::string_view contents) {
    char* copy = allocator_.allocate_object<char>(contents.size() + 1);
    copy_text(contents, copy, contents.size() + 1);
    return copy;
  }

  /// What `convert` makes of each item.
  template <typename List, typename Convert>
  auto array(const List& list, Convert convert) {
    using Item = decltype(convert(*std::begin(list)));
    Item* items = allocator_.allocate_object<Item>(std::size(list) + 1);
    for (Item* next = items; const auto& each : list) std::construct_at(next++, convert(each));
    return static_cast<const Item*>(items);
  }

  /// The same behind pointers, so that the structures can grow.
  template <typename List, typename Convert>
  auto pointers(const List& list, Convert convert) {
    return array(std::span(array(list, convert), std::size(list)), [](const auto& item) { return &item; });
  }

  template <typename List, typename Show = std::identity>
  wavesmith_string_list texts(const List& list, Show show = {}) {
    return {std::size(list), array(list, [&](const auto& each) { return text(show(each)); })};
  }

 private:
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::polymorphic_allocator<> allocator_{&memory_};
};

/// Each list is the start of one of these, which `wavesmith_list_free` takes it for.
struct OwnedList {
  alignas(void*) std::byte list[2 * sizeof(void*)];
  Store* store;
};

/// `make` fills a list, and keeps what that points to in the store that it is given.
template <typename Make>
auto new_list(wavesmith_error** error, Make make) {
  return guarded(error, [&] {
    auto store = std::make_unique<Store>();
    const auto list = make(*store);
    static_assert(sizeof list == sizeof OwnedList::list);
    auto* owned = new OwnedList{{}, store.release()};
    return new (owned->list) decltype(list)(list);  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): C frees it
  });
}

}  // namespace wavesmith::c
