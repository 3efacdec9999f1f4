// Writing JSON.
#pragma once

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <concepts>
#include <functional>
#include <string>
#include <string_view>

#include "base/printable.hpp"

namespace wavesmith::core {

class Json {
 public:
  void value(std::string_view text) {
    writer_.String(text.empty() ? "" : text.data(), rapidjson::SizeType(text.size()));
  }
  void value(double number) { writer_.Double(number); }
  template <std::integral Number>
  void value(Number number) {
    if constexpr (std::same_as<Number, bool>) {
      writer_.Bool(number);
    } else if constexpr (std::signed_integral<Number>) {
      writer_.Int64(number);
    } else {
      writer_.Uint64(number);
    }
  }

  void key(std::string_view name) { writer_.Key(name.data(), rapidjson::SizeType(name.size())); }

  template <typename Value>
  void member(std::string_view name, const Value& contents) {
    key(name);
    value(contents);
  }

  /// For a name from the input.
  void untrusted(std::string_view name, std::string text) { member(name, printable(std::move(text))); }

  template <typename Fill>
  void object(Fill fill) {
    writer_.StartObject();
    fill();
    writer_.EndObject();
  }

  template <typename Fill>
  void object(std::string_view name, Fill fill) {
    key(name);
    object(fill);
  }

  template <typename Fill>
  void array(std::string_view name, Fill fill) {
    key(name);
    writer_.StartArray();
    fill();
    writer_.EndArray();
  }

  /// An array of what `show` makes of each item.
  template <typename List, typename Show = std::identity>
  void values(std::string_view name, const List& list, Show show = {}) {
    array(name, [&] {
      for (const auto& item : list) value(std::invoke(show, item));
    });
  }

  /// An array with an object for each item.
  template <typename List, typename Fill>
  void objects(std::string_view name, const List& list, Fill fill) {
    array(name, [&] {
      for (const auto& item : list) object([&] { fill(item); });
    });
  }

  [[nodiscard]] std::size_t size() const { return buffer_.GetSize(); }

  /// The text since the last call.
  std::string take() {
    std::string text(buffer_.GetString(), buffer_.GetSize());
    buffer_.Clear();
    return text;
  }

 private:
  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
};

}  // namespace wavesmith::core
