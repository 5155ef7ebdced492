#include "base/config/schema.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"

namespace assay::config {
namespace {

using Kind = Node::Kind;

std::string_view type_of(const json::Value& schema) {
  return json::text_of(json::member(schema, "type"));
}

std::vector<std::string> words_in(const json::Value& list) {
  std::vector<std::string> words;
  if (!list.is_array()) return words;
  for (const json::Value& item : list.get_array()) words.emplace_back(json::text_of(item));
  return words;
}

Kind kind_for(const json::Value& schema) {
  const std::string_view type = type_of(schema);
  return type == "object" ? Kind::kMapping : type == "array" ? Kind::kList : Kind::kScalar;
}

// Completes "<key> must be ...".
std::string expectation_of(const json::Value& schema) {
  if (const json::Array* choices = json::member(schema, "anyOf").if_array()) {
    std::vector<std::string> phrases;
    for (const json::Value& choice : *choices) phrases.push_back(expectation_of(choice));
    return join(phrases, " or ");
  }
  if (const json::Value& words = json::member(schema, "enum"); !words.is_null())
    return "one of " + json::write(words);
  const std::map<std::string_view, std::string> phrases = {
      {"string", "text"},           {"integer", "a whole number"}, {"number", "a number"},
      {"boolean", "true or false"}, {"object", "a mapping"},       {"array", "a list"}};
  std::string phrase = phrases.at(type_of(schema));
  for (const auto& [bound, word] : {std::pair("minimum", " from "), {"maximum", " to "}}) {
    if (const json::Value& limit = json::member(schema, bound); !limit.is_null())
      phrase += word + json::write(limit);
  }
  return phrase;
}

// Null for text that is no number as JSON writes one. A number too long for a double is a string.
json::Value number_in(const std::string& text) {
  if (text.empty() || (!is_digit(text.front()) && text.front() != '-')) return nullptr;
  try {
    return json::parse(text);
  } catch (const Error&) {
    return nullptr;
  }
}

json::Value truth_in(const std::string& text) {
  const std::string word = to_lower(text);
  return is_one_of(word, {"true", "false"}) ? json::Value(word == "true") : json::Value();
}

json::Value in_own_type(const Node& scalar) {
  json::Value value = scalar.is_text ? json::Value() : truth_in(scalar.text);
  if (!scalar.is_text && value.is_null()) value = number_in(scalar.text);
  return value.is_null() ? json::Value(scalar.text) : value;
}

// Null for a scalar that `schema` does not take.
json::Value in_type_of(const json::Value& schema, const Node& scalar) {
  const std::string_view type = type_of(schema);
  if (const json::Value& words = json::member(schema, "enum"); !words.is_null()) {
    const std::string word = to_lower(scalar.text);
    return contains(words_in(words), word) ? json::Value(word) : json::Value();
  }
  if (type.empty()) return in_own_type(scalar);
  if (type == "string") return json::Value(scalar.text);
  if (type == "boolean") return truth_in(scalar.text);
  json::Value number = number_in(scalar.text);
  if (type == "integer" ? !number.is_int64() : !number.is_number()) return nullptr;
  const json::Value& least = json::member(schema, "minimum");
  const json::Value& most = json::member(schema, "maximum");
  const auto size = number.to_number<double>();
  if ((least.is_number() && size < least.to_number<double>()) ||
      (most.is_number() && size > most.to_number<double>()))
    return nullptr;
  return number;
}

void check_members(Node& node, const json::Value& schema) {
  const json::Value& properties = json::member(schema, "properties");
  const json::Value& others = json::member(schema, "additionalProperties");
  json::Object members;
  for (Node& child : node.children) {
    const json::Value& own = json::member(properties, child.key);
    if (own.is_null() && others == false) {
      throw child.fault("is not a key",
                        shown_key(child.key) == child.key
                            ? nearest_hint(child.key, keys_of(schema.as_object()))
                            : "Write each line as key: value, with a space after the colon.");
    }
    if (child.kind == Kind::kNull && !own.is_null()) continue;
    check(child, own.is_null() ? others : own);
    members[child.key] = child.value;
  }
  for (const std::string& key : words_in(json::member(schema, "required"))) {
    if (!members.contains(key)) throw node.fault("needs the key " + key);
  }
  node.value = std::move(members);
}

Error mismatch(const Node& node, const json::Value& schema) {
  const char* hint = "";
  if (node.kind == Kind::kNull)
    hint = "YAML takes null and ~ for no value, unless they are quoted.";
  if (node.kind != Kind::kNull && node.kind != Kind::kScalar && type_of(schema) == "string")
    hint = "Put it in quotes, or after a | line.";
  return node.fault("must be " + expectation_of(schema), hint);
}

json::Object described(json::Object schema, std::string_view description) {
  if (!description.empty()) schema["description"] = description;
  return schema;
}

}  // namespace

void check(Node& node, const json::Value& schema) {
  if (const json::Array* choices = json::member(schema, "anyOf").if_array()) {
    const auto* choice = std::ranges::find(*choices, node.kind, kind_for);
    if (choice == choices->end()) throw mismatch(node, schema);
    check(node, *choice);
    return;
  }
  const json::Value& item = json::member(schema, "items");
  if (node.kind == Kind::kScalar && kind_for(schema) == Kind::kList) {
    check(node, item);
    node.value = json::Array(1, node.value);
    return;
  }
  if (!type_of(schema).empty() && node.kind != kind_for(schema)) throw mismatch(node, schema);
  if (node.kind == Kind::kMapping) {
    check_members(node, schema);
  } else if (node.kind == Kind::kList) {
    json::Array& items = node.value.emplace_array();
    for (Node& child : node.children) {
      check(child, item);
      items.push_back(child.value);
    }
  } else if (node.kind == Kind::kScalar) {
    if (!is_utf8(node.text)) throw node.fault("is not UTF-8", "Save the file as UTF-8.");
    node.value = in_type_of(schema, node);
    if (node.value.is_null()) throw mismatch(node, schema);
  }
}

json::Object of_type(const char* type, std::string_view description) {
  json::Object schema;
  schema["type"] = type;
  return described(std::move(schema), description);
}

json::Object any_of(const std::vector<json::Object>& choices, std::string_view description) {
  json::Object schema;
  schema["anyOf"] = json::Array(choices.begin(), choices.end());
  return described(std::move(schema), description);
}

json::Object list_of(const json::Object& item, std::string_view description) {
  json::Object schema = of_type("array", description);
  schema["items"] = item;
  return schema;
}

json::Object texts(std::string_view description) {
  return any_of({of_type("string"), list_of(of_type("string"))}, description);
}

json::Object one_of(const std::vector<std::string>& words, std::string_view description) {
  json::Object schema = of_type("string", description);
  schema["enum"] = json::strings(words);
  return schema;
}

json::Object mapping_of(const json::Object& value, std::string_view description) {
  json::Object schema = of_type("object", description);
  schema["additionalProperties"] = value;
  return schema;
}

json::Object fields(const json::Object& properties, const std::vector<std::string>& required) {
  json::Object schema = of_type("object");
  schema["properties"] = properties;
  if (!required.empty()) schema["required"] = json::strings(required);
  schema["additionalProperties"] = false;
  return schema;
}

std::vector<std::string> keys_of(const json::Object& schema) {
  std::vector<std::string> keys;
  if (const json::Value* properties = schema.if_contains("properties")) {
    for (const auto& entry : properties->as_object()) keys.emplace_back(entry.key());
  }
  return keys;
}

json::Object named(const json::Object& item, std::vector<json::Object> short_forms) {
  json::Object properties = item.at("properties").as_object();
  properties["name"] = of_type("string", "Its name.");
  std::vector<std::string> required = words_in(json::member(item, "required"));
  required.emplace_back("name");
  short_forms.push_back(item);
  return any_of({mapping_of(short_forms.size() == 1 ? item : any_of(short_forms)),
                 list_of(fields(properties, required))});
}

std::vector<Named> named_items(const Node& node) {
  std::vector<Named> items;
  std::map<std::string, int> lines;
  for (const Node& child : node.children) {
    const Node* own = node.kind == Kind::kList ? child.find("name") : nullptr;
    if (own != nullptr) own->refuse_secrets();
    const std::string name = to_lower(trim(own == nullptr ? child.key : own->text));
    const auto [first, is_new] = lines.emplace(name, child.line);
    if (!is_new) {
      throw child.fault(
          fmt::format("has the name {}, which line {} has too", shown_key(name), first->second));
    }
    items.push_back({name, &child});
  }
  return items;
}

}  // namespace assay::config
