// Chooses the members of archives that a link needs, in lld's order.
//
// A member is linked once it defines a symbol that something linked refers to, unless that reference is weak or the
// symbol has a definition already. It does not matter whether the archive stands before or after the reference. Of
// several members that define a symbol, the first is taken. What a member needs in turn follows it at once: if main.o
// needs x and then y, and x.o needs z, `lib.a main.o` links main.o, x.o, z.o and y.o.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "object/object.hpp"

namespace wavesmith::core {

class ObjectSelection {
 public:
  /// An object that is linked in any case.
  void add(Object object);
  /// One that is linked only if it is needed, now or later.
  void offer(Object member);

  [[nodiscard]] std::span<const Object> chosen() const { return chosen_; }

 private:
  struct Name {
    enum class State : std::uint8_t { unseen, needed, offered, defined };
    State state = State::unseen;
    std::uint32_t member = 0;  // that offers it
  };

  void follow_references();
  void define_symbols(const Object& object);

  std::vector<Object> chosen_;
  std::size_t followed_ = 0;  // how many of them `names_` knows; a link without archives never looks at a symbol
  std::vector<Object> members_;
  std::unordered_map<std::string_view, Name> names_;
};

}  // namespace wavesmith::core
