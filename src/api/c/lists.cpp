// The C interface: forms, symbols, relocations, functions and metadata.
#include "api/c/store.hpp"

namespace wavesmith::c {
namespace {

static_assert(WAVESMITH_VALUE_MAP == int(MetadataValue::Kind::map));

wavesmith_metadata_value stored_value(Store& store, const MetadataValue& value) {
  const auto inner = [&](const MetadataValue& each) { return stored_value(store, each); };
  return {unsigned(value.kind),
          value.integer,
          value.real,
          store.text(value.text),
          value.text.size() + value.items.size(),
          store.pointers(value.items, inner),
          value.kind == MetadataValue::Kind::map ? store.pointers(value.keys, inner) : nullptr};
}

wavesmith_form stored_form(Store& store, const Form& form) {
  const auto operand = [&](const FormOperand& each) {
    return wavesmith_form_operand{store.text(each.name),
                                  store.text(each.type),
                                  store.text(each.accepts),
                                  each.registers,
                                  each.read,
                                  each.written,
                                  each.neg,
                                  each.abs,
                                  each.sext};
  };
  return {store.text(form.name),
          store.text(form.encoding),
          store.text(form.operation),
          form.size,
          form.opcode,
          form.operands.size(),
          store.pointers(form.operands, operand),
          store.texts(form.modifiers),
          store.texts(form.traits, trait_name)};
}

wavesmith_symbol stored_symbol(Store& store, const ObjectSymbol& each) {
  return {store.text(each.name),
          store.text(each.section),
          store.text(each.type),
          store.text(each.binding),
          store.text(each.visibility),
          each.address,
          each.size};
}

wavesmith_relocation stored_relocation(Store& store, const ObjectRelocation& each) {
  return {store.text(each.section), store.text(each.type), store.text(each.symbol), each.address, each.addend};
}

wavesmith_function stored_function(Store& store, const Function& each) {
  wavesmith_function function{store.text(each.name), each.is_kernel, each.address, each.code.data(), each.code.size()};
  convert(each.target, function.target);
  return function;
}

template <typename List, typename Make, typename Convert>
const List* list_of(wavesmith_error** error, Make make, Convert convert) {
  return new_list(error, [&](Store& store) {
    const auto items = make();
    return List{items.size(), store.pointers(items, [&](const auto& each) { return convert(store, each); })};
  });
}

}  // namespace
}  // namespace wavesmith::c

using namespace wavesmith;
using namespace wavesmith::c;

void wavesmith_list_free(const void* list) {
  const auto* owned = static_cast<const OwnedList*>(list);
  if (owned != nullptr) delete owned->store;
  delete owned;
}

const wavesmith_form_list* wavesmith_forms(const wavesmith_target* target, const char* mnemonic,
                                           wavesmith_error** error) {
  return list_of<wavesmith_form_list>(error, [&] { return forms(from_c(target), mnemonic); }, stored_form);
}

const wavesmith_string_list* wavesmith_object_find_kernels(const wavesmith_object* object, const char* name,
                                                           wavesmith_error** error) {
  return new_list(error, [&](Store& store) { return store.texts(inside(object).find_kernels(name)); });
}

const wavesmith_metadata_list* wavesmith_object_metadata_values(const wavesmith_object* object,
                                                                wavesmith_error** error) {
  return list_of<wavesmith_metadata_list>(error, [&] { return inside(object).metadata_values(); }, stored_value);
}

const wavesmith_symbol_list* wavesmith_object_symbols(const wavesmith_object* object, wavesmith_error** error) {
  return list_of<wavesmith_symbol_list>(error, [&] { return inside(object).symbols(); }, stored_symbol);
}

const wavesmith_relocation_list* wavesmith_object_relocations(const wavesmith_object* object, wavesmith_error** error) {
  return list_of<wavesmith_relocation_list>(error, [&] { return inside(object).relocations(); }, stored_relocation);
}

const wavesmith_function_list* wavesmith_functions(const wavesmith_object* object, wavesmith_error** error) {
  return list_of<wavesmith_function_list>(error, [&] { return functions(inside(object)); }, stored_function);
}
