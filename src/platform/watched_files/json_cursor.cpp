#include "platform/watched_files/json_cursor.h"

#include <simdjson.h>

#include "base/text.h"

namespace assay::watched_files {

using simdjson::ondemand::json_type;

struct JsonCursor::Value {
  // Nothing for a token such as NaN.
  std::optional<json_type> type() {
    json_type found{};
    return value.type().get(found) == simdjson::SUCCESS ? std::optional(found) : std::nullopt;
  }

  simdjson::ondemand::value value;
};

void JsonCursor::read(Artifact& artifact, const std::function<void(JsonCursor)>& visit) {
  const std::string_view text = trim(artifact.text);
  const char* advice = "If a program is still writing it, it is read again when it changes.";
  if (!text.starts_with('{') && !text.starts_with('['))
    throw artifact.fault(text.empty() ? "it is empty" : "it is not JSON", advice);
  const bool is_closed = text.back() == (text.front() == '{' ? '}' : ']');
  artifact.text.reserve(artifact.text.size() + simdjson::SIMDJSON_PADDING);
  try {
    if (!is_closed) throw simdjson::simdjson_error(simdjson::INCOMPLETE_ARRAY_OR_OBJECT);
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document document =
        parser.iterate(artifact.text.data(), artifact.text.size(), artifact.text.capacity());
    // An unbalanced document must be found out before the visit walks off its end.
    if (trim(document.raw_json().value()).size() != trim(artifact.text).size())
      throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
    document.rewind();
    Value root{document.get_value()};
    visit(JsonCursor(root));
  } catch (const simdjson::simdjson_error& error) {
    throw artifact.fault(error.error() == simdjson::UTF8_ERROR
                             ? "it is not UTF-8"
                             : "its JSON is truncated or malformed",
                         advice);
  }
}

bool JsonCursor::is_array() const {
  return value_->type() == json_type::array;
}

bool JsonCursor::is_object() const {
  return value_->type() == json_type::object;
}

const char* JsonCursor::position() const {
  return value_->value.raw_json_token().data();
}

void JsonCursor::members(const std::function<void(std::string_view, JsonCursor)>& visit) const {
  if (!is_object()) return;
  for (simdjson::ondemand::field field : value_->value.get_object()) {
    const std::string_view key = field.unescaped_key();
    Value member{field.value()};
    visit(key, JsonCursor(member));
  }
}

void JsonCursor::items(const std::function<void(JsonCursor)>& visit) const {
  if (!is_array()) return;
  for (const simdjson::ondemand::value each : value_->value.get_array()) {
    Value item{each};
    visit(JsonCursor(item));
  }
}

std::string_view JsonCursor::text() const {
  const auto type = value_->type();
  if (type == json_type::number || type == json_type::boolean)
    return trim(value_->value.raw_json_token());
  std::string_view text;
  // Half a surrogate pair spoils that string alone.
  return type == json_type::string && value_->value.get_string().get(text) == simdjson::SUCCESS
             ? text
             : "";
}

std::string_view JsonCursor::member_text(std::string_view name) const {
  std::string_view found;
  members([&](std::string_view key, JsonCursor member) {
    if (key == name) found = member.text();
  });
  return found;
}

std::vector<std::string> JsonCursor::texts() const {
  std::vector<std::string> all;
  const auto add = [&](JsonCursor item) {
    if (const std::string_view own = item.text(); !own.empty()) all.emplace_back(own);
  };
  if (is_array()) {
    items(add);
  } else {
    add(*this);
  }
  return all;
}

json::Value JsonCursor::tree(std::size_t depth) const {
  const auto type = value_->type();
  if (depth == 0 || !type || type == json_type::null) return nullptr;
  if (type == json_type::object) {
    json::Object object;
    members([&](std::string_view key, JsonCursor member) { object[key] = member.tree(depth - 1); });
    return object;
  }
  if (type == json_type::array) {
    json::Array array;
    items([&](JsonCursor item) { array.push_back(item.tree(depth - 1)); });
    return array;
  }
  const std::string_view token = text();
  if (type == json_type::boolean) return token == "true";
  if (type != json_type::number) return json::Value(token);
  try {
    return json::parse(token);
  } catch (const Error&) {
    return json::Value(token);  // Such as -Infinity.
  }
}

}  // namespace assay::watched_files
