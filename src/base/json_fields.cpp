#include "base/json_fields.h"

namespace assay::json {
namespace {

constexpr std::size_t kUsualFields = 10;

}  // namespace

Fields::Fields(Object object) {
  for (auto& entry : object) add(entry.key(), std::move(entry.value()));
}

Fields& Fields::add(std::string name, Value value) {
  if (fields_.empty()) fields_.reserve(kUsualFields);
  fields_.push_back(
      {std::move(name), decltype(Field::content)(std::in_place_index<0>, std::move(value))});
  return *this;
}

Fields& Fields::add_text(std::string name, std::string text) {
  fields_.push_back(
      {std::move(name), decltype(Field::content)(std::in_place_index<1>, std::move(text))});
  return *this;
}

Fields& Fields::append(const Fields& others) {
  fields_.insert(fields_.end(), others.fields_.begin(), others.fields_.end());
  return *this;
}

std::string Fields::write(std::string start) const {
  // Growing step by step would copy the rows again and again.
  std::size_t expected = start.size() + 1024;
  for (const Field& field : fields_) {
    if (const auto* text = std::get_if<std::string>(&field.content)) expected += text->size();
  }
  std::string out = std::move(start);
  out.reserve(expected);
  out += '{';
  for (const Field& field : fields_) {
    if (&field != fields_.data()) out += ',';
    write_string(out, field.name);
    out += ':';
    if (const auto* text = std::get_if<std::string>(&field.content)) {
      out += *text;
    } else {
      json::write(out, std::get<Value>(field.content));
    }
  }
  out += '}';
  return out;
}

}  // namespace assay::json
