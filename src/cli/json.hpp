// A JSON document on standard output.
#pragma once

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "base/printable.hpp"
#include "cli/terminal.hpp"

namespace wavesmith::cli {

/// Writes members into the object at hand. The outermost one is open until `finish`.
class JsonOutput {
 public:
  JsonOutput() : writer_(buffer_) { writer_.StartObject(); }

  void finish() {
    writer_.EndObject();
    buffer_.Put('\n');
    flush();
  }

  void number(std::string_view name, std::uint64_t value) { key(name).Uint64(value); }
  void flag(std::string_view name, bool value) { key(name).Bool(value); }
  void text(std::string_view name, std::string_view value) { own_text(name, core::printable(std::string(value))); }
  /// For text that holds nothing from the input.
  void own_text(std::string_view name, std::string_view value) {
    key(name).String(value.data(), rapidjson::SizeType(value.size()));
  }

  template <typename Members>
  void object(std::string_view name, Members members) {
    key(name).StartObject();
    members();
    writer_.EndObject();
  }

  /// An array of objects, or with `members` left out, of numbers.
  template <typename Items, typename Members = std::nullptr_t>
  void list(std::string_view name, const Items& items, Members members = nullptr) {
    key(name).StartArray();
    for (const auto& item : items) {
      if constexpr (std::is_null_pointer_v<Members>) {
        writer_.Uint64(item);
      } else {
        writer_.StartObject();
        members(item);
        writer_.EndObject();
        if (buffer_.GetSize() > 1 << 16) flush();
      }
    }
    writer_.EndArray();
  }

 private:
  rapidjson::Writer<rapidjson::StringBuffer>& key(std::string_view name) {
    writer_.Key(name.data(), rapidjson::SizeType(name.size()));
    return writer_;
  }

  void flush() {
    print({buffer_.GetString(), buffer_.GetSize()});
    buffer_.Clear();
  }

  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_;
};

}  // namespace wavesmith::cli
