// The symbolic operands of scalar instructions: counters, delays, hardware registers and messages.
#include "codec/controls.hpp"
#include "isa/dependencies.hpp"
#include "syntax/operands/symbolic.hpp"
#include "wavesmith/instruction.hpp"

namespace wavesmith::core {
namespace {

bool at_call(Scanner& scanner) {
  const std::string_view word = scanner.peek_word();
  return !word.empty() && !is_digit(word[0]) && *skip_space(scanner.at + word.size()) == '(';
}

unsigned all_counter_bits(const Slot& slot, const Target& target) {
  unsigned bits = 0;
  for (const NamedValue* counter = names_of(slot); counter->name.size != 0; ++counter) {
    if (available(*counter, target)) bits |= counter->value;
  }
  return bits;
}

// `name(count)`, joined by blanks, `&` or `,`. A counter that is left out gets its highest count.
bool read_counters(Scanner& scanner, const Slot& slot, bool repeats, std::int64_t& value) {
  if (!at_call(scanner)) return read_plain(scanner, slot, value);
  value = all_counter_bits(slot, scanner.target);
  unsigned seen = 0;
  do {
    const std::string_view word = scanner.take_word();
    const bool saturates = repeats && word.ends_with("_sat");
    const NamedValue* counter =
        find_name(names_of(slot), word.substr(0, word.size() - (saturates ? 4 : 0)), scanner.target);
    if (counter == nullptr) return scanner.fail_name(word, "counter", names_of(slot));
    const std::int64_t highest = gather_bits(~0U, counter->value);
    std::int64_t count = 0;
    if (!scanner.expect('(') || !scanner.integer(count, 0, saturates ? INT64_MAX : highest, "this count") ||
        !scanner.expect(')'))
      return false;
    count = std::min(count, highest);
    if ((seen & counter->value) != 0 && (!repeats || count != gather_bits(unsigned(value), counter->value)))
      return scanner.fail(word.data(), scanner.at, "this counter is given twice");
    seen |= counter->value;
    value = (value & ~std::int64_t{counter->value}) | scatter_bits(unsigned(count), counter->value);
  } while (scanner.take('&') || scanner.take(',') || !at_statement_end(scanner.at));
  return true;
}

// Only the counters that wait for something, or all of them if none does.
char* put_counters(char* out, const Slot& slot, unsigned value, const Target& target) {
  const unsigned all = all_counter_bits(slot, target);
  const char* start = out;
  for (const NamedValue* counter = names_of(slot); counter->name.size != 0; ++counter) {
    if (!available(*counter, target) || ((value & counter->value) == counter->value && (value & all) != all)) continue;
    if (out != start) out = put(out, ' ');
    out = put(put_decimal(put(put(out, counter->name), '('), gather_bits(value, counter->value)), ')');
  }
  return out;
}

const NamedValue* delay_names(const Slot& slot, const NamedValue* field) {
  return names_of(field == names_of(slot) + 1 ? NameTable::delay_skips : NameTable::delay_causes);
}

// hwreg(id, offset, size). The field holds the size less one.
struct HardwareBits {
  static constexpr unsigned offset_position = 6, size_position = 11;

  std::int64_t id = 0, offset = 0, size = 32;

  [[nodiscard]] std::int64_t packed() const { return id | offset << offset_position | (size - 1) << size_position; }
  static HardwareBits unpacked(unsigned value) {
    return {std::int64_t(value & low_bits(offset_position)),
            std::int64_t((value & low_bits(size_position)) >> offset_position), (value >> size_position) + 1};
  }
};

bool read_hwreg_fields(Scanner& scanner, const Slot& slot, HardwareBits& bits) {
  const NamedValue* named = nullptr;
  unsigned seen = 0;
  if (scanner.take('}')) return true;
  do {
    const char* begin = skip_space(scanner.at);
    unsigned field = 0;
    bool read = false;
    if (scanner.take_word("id", ':')) {
      field = 1;
      read = scanner.name_or_integer(names_of(slot), "hardware register", 63, bits.id, named);
    } else if (scanner.take_word("offset", ':')) {
      field = 2;
      read = scanner.integer(bits.offset, 0, 31, "the bit offset");
    } else if (scanner.take_word("size", ':')) {
      field = 4;
      read = scanner.integer(bits.size, 1, 32, "the number of bits");
    } else {
      return scanner.fail("expected 'id:', 'offset:' or 'size:'");
    }
    if (!read) return false;
    if ((seen & field) != 0) return scanner.fail(begin, scanner.at, "this field is given twice");
    seen |= field;
  } while (scanner.take(','));
  return scanner.take('}') || scanner.fail("expected '}'");
}

// An entry of the names `message_operations`.
constexpr unsigned operation_position = 4;  // above its message
constexpr unsigned takes_stream = 0x100;

const NamedValue* find_operation(std::int64_t message, std::int64_t operation, const Target& target) {
  const NamedValue* operations = names_of(NameTable::message_operations);
  const NamedValue* plain = find_value(operations, operation << operation_position | message, target);
  return plain != nullptr ? plain
                          : find_value(operations, takes_stream | operation << operation_position | message, target);
}

// The message, its operation and its stream.
std::array<unsigned, 3> message_parts(unsigned value, const Target& target) {
  if (!has(target, Feature::message_operations)) return {value & 255, 0, 0};
  return {value & 15, value >> operation_position & 7, value >> 8 & 3};
}

bool needs_operation(std::int64_t message, const Target& target) {
  return message < 1 << operation_position && find_operation(message, 1, target) != nullptr;
}

bool read_operation(Scanner& scanner, std::int64_t message, std::int64_t& operation) {
  const std::string_view word = scanner.peek_word();
  for (unsigned each = 0; each < 8; ++each) {
    const NamedValue* entry = find_operation(message, each, scanner.target);
    if (entry == nullptr || view(entry->name) != word) continue;
    scanner.at += word.size();
    operation = each;
    return true;
  }
  if (scanner.integer(operation, 0, has(scanner.target, Feature::message_operations) ? 7 : 0, "the operation"))
    return true;
  return scanner.failure.misfit == Misfit::not_absolute
             ? scanner.fail(word.data(), scanner.at, "this message has no such operation")
             : false;
}

}  // namespace

bool read_plain(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  return scanner.integer(value, slot.lowest, slot.highest, "this operand");
}

bool read_waitcnt(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  return read_counters(scanner, slot, true, value);
}

char* put_waitcnt(char* out, const Slot& slot, unsigned value, const Printing& printing) {
  if (printing.exact && (value & ~all_counter_bits(slot, printing.target)) != 0) return put_hex(out, value);
  return put_counters(out, slot, value, printing.target);
}

bool read_depctr(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  return read_counters(scanner, slot, false, value);
}

char* put_depctr(char* out, const Slot& slot, unsigned value, const Printing& printing) {
  if ((value & ~all_counter_bits(slot, printing.target)) != 0) return put_hex(out, value);
  return put_counters(out, slot, value, printing.target);
}

bool read_delay(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  if (!at_call(scanner)) return read_plain(scanner, slot, value);
  value = 0;
  unsigned seen = 0;
  do {
    const std::string_view word = scanner.take_word();
    const NamedValue* field = find_name(names_of(slot), word, scanner.target);
    if (field == nullptr) return scanner.fail_name(word, "part of a delay", names_of(slot));
    if (!scanner.expect('(')) return false;
    const std::string_view name = scanner.take_word();
    const NamedValue* choice = find_name(delay_names(slot, field), name, scanner.target);
    if (choice == nullptr) return scanner.fail_name(name, "delay", delay_names(slot, field));
    const unsigned part = choice->value << std::countr_zero(field->value);
    if ((seen & field->value) != 0 && (value & field->value) != part)
      return scanner.fail(word.data(), scanner.at, "this part of the delay is given twice");
    seen |= field->value;
    value |= part;
    if (!scanner.expect(')')) return false;
  } while (scanner.take('|'));
  return true;
}

char* put_delay(char* out, const Slot& slot, unsigned value, const Printing& printing) {
  char* const start = out;
  if (printing.exact) return put_hex(out, value);
  for (const NamedValue* field = names_of(slot); field->name.size != 0; ++field) {
    const unsigned part = (value & field->value) >> std::countr_zero(field->value);
    if (part == 0) continue;
    const NamedValue* choice = find_value(delay_names(slot, field), part, printing.target);
    if (out != start) out = put(out, " | ");
    out = put(put(out, field->name), '(');
    if (choice == nullptr)
      out = put(put(put(out, "/* invalid "), view(field->name).substr(0, view(field->name).find_first_of("01"))),
                " value */");
    out = put(choice != nullptr ? put(out, choice->name) : out, ')');
  }
  return out == start ? put(out, '0') : out;
}

bool read_hwreg(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  HardwareBits bits;
  if (scanner.take('{')) {
    if (!read_hwreg_fields(scanner, slot, bits)) return false;
  } else if (scanner.take_word("hwreg", '(')) {
    const NamedValue* named = nullptr;
    if (!scanner.name_or_integer(names_of(slot), "hardware register", 63, bits.id, named)) return false;
    if (scanner.take(',') && !(scanner.integer(bits.offset, 0, 31, "the bit offset") && scanner.expect(',') &&
                               scanner.integer(bits.size, 1, 32, "the number of bits"))) {
      return false;
    }
    if (!scanner.expect(')')) return false;
  } else {
    return read_plain(scanner, slot, value);
  }
  value = bits.packed();
  return true;
}

char* put_hwreg(char* out, const Slot& slot, unsigned value, const Printing& printing) {
  const HardwareBits bits = HardwareBits::unpacked(value);
  const NamedValue* named = find_value(names_of(slot), bits.id, printing.target);
  out = put(out, "hwreg(");
  out = named != nullptr ? put(out, named->name) : put_decimal(out, bits.id);
  if (bits.offset != 0 || bits.size != 32)
    out = put_decimal(put(put_decimal(put(out, ", "), bits.offset), ", "), bits.size);
  return put(out, ')');
}

bool read_event(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  if (!scanner.take('{')) return read_plain(scanner, slot, value);
  value = 0;
  if (scanner.take('}')) return true;
  const std::string_view word = scanner.take_word();
  const NamedValue* event = find_name(names_of(slot), word, scanner.target);
  if (event == nullptr) return scanner.fail_name(word, "event", names_of(slot));
  if (!scanner.expect(':') || !scanner.integer(value, 0, 1, "an event's bit")) return false;
  value *= event->value;
  return scanner.take('}') || scanner.fail("expected '}'");
}

char* put_event(char* out, const Slot& slot, unsigned value, const Printing& printing) {
  for (const NamedValue* event = names_of(slot); event->name.size != 0 && !slot.is(SlotFlag::hex); ++event) {
    if (available(*event, printing.target) && (value & ~event->value) == 0)
      return put(put(put(put(put(out, "{ "), event->name), ": "), value != 0 ? '1' : '0'), " }");
  }
  return put_hex(out, value);
}

bool read_message(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  const char* begin = skip_space(scanner.at);
  if (!scanner.take_word("sendmsg", '(')) return read_plain(scanner, slot, value);
  const bool structured = has(scanner.target, Feature::message_operations);
  const NamedValue* named = nullptr;
  std::int64_t message = 0;
  std::int64_t operation = 0;
  std::int64_t stream = 0;
  if (!scanner.name_or_integer(names_of(slot), "message", structured ? 15 : 255, message, named)) return false;
  const bool has_operation = scanner.take(',');
  if (has_operation && !read_operation(scanner, message, operation)) return false;
  const bool has_stream = has_operation && scanner.take(',');
  if ((has_stream && !scanner.integer(stream, 0, structured ? 3 : 0, "the stream")) || !scanner.expect(')'))
    return false;
  value = message | operation << operation_position | stream << 8;
  if (named == nullptr) return true;  // numbers may be anything that fits

  if (has_operation != needs_operation(message, scanner.target)) {
    return scanner.fail(begin, scanner.at,
                        has_operation ? "this message takes no operation" : "this message needs an operation");
  }
  if (!has_operation) return true;
  const NamedValue* entry = find_operation(message, operation, scanner.target);
  if (entry == nullptr) return scanner.fail(begin, scanner.at, "this message has no such operation");
  return !has_stream || (entry->value & takes_stream) != 0 ||
         scanner.fail(begin, scanner.at, "this operation takes no stream");
}

char* put_message(char* out, const Slot& slot, unsigned value, const Printing& printing) {
  const auto [message, operation, stream] = message_parts(value, printing.target);
  const bool whole = (message | operation << operation_position | stream << 8) == value;
  const NamedValue* named = find_value(names_of(slot), message, printing.target);
  const NamedValue* entry =
      needs_operation(message, printing.target) ? find_operation(message, operation, printing.target) : nullptr;
  const bool streams = entry != nullptr && (entry->value & takes_stream) != 0;
  const bool valid = named != nullptr &&
                     (needs_operation(message, printing.target) ? entry != nullptr : operation == 0) &&
                     (streams || stream == 0);
  if (!whole && (!valid || printing.exact)) return put_decimal(out, value);
  out = put(out, "sendmsg(");
  out = valid ? put(out, named->name) : put_decimal(out, message);
  if (!valid) out = put_decimal(put(out, ", "), operation);
  if (valid && entry != nullptr) out = put(put(out, ", "), entry->name);
  if (!valid || streams) out = put_decimal(put(out, ", "), stream);
  return put(out, ')');
}

bool read_index_mode(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  if (!scanner.take_word("gpr_idx", '(')) return read_plain(scanner, slot, value);
  value = 0;
  if (scanner.take(')')) return true;
  do {
    const std::string_view word = scanner.take_word();
    const NamedValue* mode = find_name(names_of(slot), word, scanner.target);
    if (mode == nullptr) return scanner.fail_name(word, "index mode", names_of(slot));
    if ((value & mode->value) != 0) return scanner.fail(word.data(), scanner.at, "this mode is given twice");
    value |= mode->value;
  } while (scanner.take(','));
  return scanner.expect(')');
}

char* put_index_mode(char* out, const Slot& slot, unsigned value) {
  if (value > slot.highest) return put_hex(out, value);
  out = put(out, "gpr_idx(");
  for (const NamedValue* mode = names_of(slot); mode->name.size != 0; ++mode) {
    if ((value & mode->value) == 0) continue;
    if ((value & (mode->value - 1)) != 0) out = put(out, ',');
    out = put(out, mode->name);
  }
  return put(out, ')');
}

// The names are symbols to the assembler, but are read here too so that they need none.
bool read_version(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  if (scanner.reader != nullptr) return read_plain(scanner, slot, value);
  value = 0;
  do {
    while (scanner.take('(')) {
    }
    const NamedValue* named = find_name(names_of(NameTable::version_bits), scanner.peek_word(), scanner.target);
    std::int64_t part = 0;
    if (!scanner.name_or_integer(named != nullptr ? named : names_of(NameTable::versions), "version", slot.highest,
                                 part, named))
      return false;
    value |= part;
    scanner.take(')');
  } while (scanner.take('|'));
  return true;
}

char* put_version(char* out, unsigned value, const Printing& printing) {
  constexpr unsigned reserved = 0x1f00;
  if (printing.instruction.spelling != LiteralSpelling::decoded || (value & reserved) != 0) return put_hex(out, value);
  int open = std::popcount(value >> 8) - 1;
  for (int i = 0; i < open; ++i) out = put(out, '(');
  const NamedValue* named = find_value(names_of(NameTable::versions), value & 0xff, printing.target);
  out = named != nullptr ? put(out, named->name) : put_decimal(out, value & 0xff);
  for (const NamedValue* bit = names_of(NameTable::version_bits); bit->name.size != 0; ++bit) {
    if ((value & bit->value) == 0) continue;
    out = put(put(out, '|'), bit->name);
    if (open-- > 0) out = put(out, ')');
  }
  return out;
}

std::vector<OperandField> fields_of(const Instruction& instruction, const Slot& slot, const Target& target) {
  const auto value = unsigned(read_number(instruction, slot));
  const auto name = [](const NamedValue* entry) { return entry == nullptr ? "" : view(entry->name); };
  if (slot.kind == SlotKind::hwreg) {
    const HardwareBits bits = HardwareBits::unpacked(value);
    return {{"id", bits.id, name(find_value(names_of(slot), bits.id, target))},
            {"offset", bits.offset},
            {"size", bits.size}};
  }
  std::vector<OperandField> fields;
  if (slot.kind == SlotKind::message) {
    const auto [message, operation, stream] = message_parts(value, target);
    fields = {{"message", message, name(find_value(names_of(slot), message, target))}};
    if (needs_operation(message, target))
      fields.insert(fields.end(),
                    {{"operation", operation, name(find_operation(message, operation, target))}, {"stream", stream}});
  } else if (slot.kind == SlotKind::waitcnt || slot.kind == SlotKind::depctr || slot.kind == SlotKind::delay) {
    for (const NamedValue* field = names_of(slot); field->name.size != 0; ++field) {
      const unsigned part = gather_bits(value, field->value);
      if (slot.kind == SlotKind::delay) {
        fields.push_back({name(field), part, name(find_value(delay_names(slot, field), part, target))});
      } else if (available(*field, target) && (value & field->value) != field->value) {
        fields.push_back({name(field), part});
      }
    }
  } else if (has_trait(instruction.form, Trait::stall) && slot.kind == SlotKind::number) {
    // A wait for a memory counter also proves something of those that come later in the table.
    for (const WaitRow& row : wait_rows) {
      const CounterRow& counter = counter_rows[unsigned(row.counter)];
      if (available(row, target) && row.waiter.admits(instruction.form) && !counter.alu &&
          (!counter.replay || fields.empty()) && (value & row.mask) != row.mask)
        fields.push_back({counter.name, gather_bits(value, row.mask)});
    }
  }
  return fields;
}

}  // namespace wavesmith::core
