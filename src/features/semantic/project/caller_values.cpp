#include "features/semantic/project/caller_values.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/url.h"
#include "features/semantic/project/expression.h"

namespace assay::semantic::project {
namespace {

using cube::Node;

// As Fragment::scan() reads a string value.
std::string bound(std::string_view text) {
  return fmt::format("{{{}{}}}", kValueMark, percent_encode(text));
}

std::string bound_list(const json::Value& value, const Place& place) {
  std::vector<std::string> parts;
  for (const json::Value& item : value.is_array() ? value.get_array() : json::Array(1, value)) {
    if (item.is_structured())
      throw place.fault("SECURITY_CONTEXT gives an object where SQL needs a value.");
    parts.push_back(item.is_null() ? "NULL" : bound(plain_text(item)));
  }
  return join(parts, ", ");
}

// The condition that .filter() makes of its argument, which is next in `call`.
std::string filter_on(const json::Value& value, Expression& call, const Place& place) {
  const std::string values = bound_list(value, place);
  std::string parameter;
  if (call.take("lambda")) {
    parameter = call.take_word();
    call.expect(":");
  }
  std::optional<std::string> sql = call.take_string();
  if (!sql) {
    std::string name = call.take_word();
    while (call.take(".")) name += "." + call.take_word();
    sql = "{" + name + "}";
  }
  if (value.is_null()) return "1 = 1";
  if (!parameter.empty()) return replace_all(*sql, "{" + parameter + "}", values);
  if (!value.is_array()) return *sql + " = " + values;
  return values.empty() ? "1 = 0" : *sql + " IN (" + values + ")";
}

// Whether it is one name, number, address or date, and so cannot end a string or start a comment.
// Beyond ASCII, an engine may take a character for a space or a quote.
bool is_one_token(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_word_char(c) || contains(std::string_view("@.+-:"), c);
  };
  return std::ranges::all_of(text, is_plain) && text.find("--") == std::string_view::npos;
}

// Whether `word` stands without quotes where a value is compared, and so would name a column.
bool is_compared_as_name(const std::string& sql, const std::string& word) {
  if (std::ranges::none_of(word, is_letter)) return false;
  for (std::size_t at = sql.find(word); at != std::string::npos; at = sql.find(word, at + 1)) {
    if (is_word_char(sql[at + word.size()])) continue;
    std::string_view before = std::string_view(sql).substr(0, at);
    before = before.substr(0, before.find_last_not_of(" \t\r\n") + 1);
    const std::size_t bracket = before.find_last_of("()");
    const bool is_listed = (before.ends_with('(') || before.ends_with(',')) &&
                           bracket != std::string_view::npos && before[bracket] == '(' &&
                           to_lower(trim(before.substr(0, bracket))).ends_with(" in");
    if (is_listed || (!before.empty() && contains("=<>", before.back()))) return true;
  }
  return false;
}

void add_texts(const json::Value& value, std::vector<std::string>& texts) {
  if (value.is_array()) {
    for (const json::Value& item : value.get_array()) add_texts(item, texts);
  } else if (value.is_object()) {
    for (const auto& entry : value.get_object()) add_texts(entry.value(), texts);
  } else {
    texts.emplace_back(json::text_of(value));
  }
}

// The author's quotes around a value are not needed.
std::string without_quoted_values(std::string sql) {
  const std::string start = fmt::format("'{{{}", kValueMark);
  for (std::size_t at = sql.find(start); at != std::string::npos; at = sql.find(start, at + 1)) {
    const std::size_t end = sql.find('}', at);
    if (end != std::string::npos && sql.compare(end, 2, "}'") == 0)
      sql.erase(end + 1, 1).erase(at, 1);
  }
  return sql;
}

bool is_among_keys(const CallerValues::Keys& keys, std::string_view key) {
  return keys.contains("*") || keys.contains(key);
}

}  // namespace

void CallerValues::write_into(Node& node) {
  if (node.key == "meta") return;
  for (Node& child : node.children) write_into(child);
  if (node.kind != Node::Kind::kText) return;
  try {
    if (is_one_of(node.key, {"sql", "sql_table"})) {
      node.scalar =
          without_quoted_values(without_splices(with_values(node.scalar, node.place), node.place));
    } else if (is_one_of(node.key, {"public", "shown"}) &&
               node.scalar.find("COMPILE_CONTEXT") != std::string::npos) {
      note_read("*");
      Expression condition(node.scalar, identity_.context, node.place);
      node.scalar = is_truthy(condition.evaluate()) && !condition.is_broken() ? "true" : "false";
    }
  } catch (const Error& fault) {
    make_faulty(node, fault);
  }
}

std::string CallerValues::with_values(std::string_view sql, const Place& place) {
  std::string written;
  while (!sql.empty()) {
    if (sql.front() == '{' && !written.ends_with('\\') &&
        Expression::reads_context(sql.substr(1))) {
      written += take_reference(sql, place);
    } else {
      written += sql.front();
      sql.remove_prefix(1);
    }
  }
  return written;
}

std::string CallerValues::take_reference(std::string_view& sql, const Place& place) {
  const bool is_compiled = trim(sql.substr(1)).starts_with("COMPILE_CONTEXT");
  Expression reference(sql.substr(1), identity_.context, place);
  note_read("");
  const json::Value value = reference.take_path();
  note_read(reference.keys().front());
  const std::string method = reference.take(".") ? cube::snake_case(reference.take_word()) : "";
  if (!is_one_of(method, {"", "filter", "required_filter", "unsafe_value"}))
    throw place.fault("SECURITY_CONTEXT has no method " + method + ".");
  if (value.is_null() && method != "filter" && !identity_.is_outline) {
    throw place.fault(fmt::format("It needs SECURITY_CONTEXT.{}, which the caller lacks.",
                                  join(reference.keys(), ".")));
  }
  if (!method.empty()) reference.expect("(");
  if (method == "unsafe_value" || (is_compiled && method.empty()))
    note_raw_read(reference.keys().front());
  std::string written = method.ends_with("filter")       ? filter_on(value, reference, place)
                        : is_compiled || !method.empty() ? plain_text(value)
                                                         : bound_list(value, place);
  if (!method.empty()) reference.expect(")");
  reference.expect("}");
  sql = reference.rest();
  return written;
}

// unsafeValue() and COMPILE_CONTEXT give text as it is. Between quotes, that becomes a value.
std::string CallerValues::without_splices(std::string sql, const Place& place) const {
  for (const auto& entry : identity_.context) {
    std::vector<std::string> texts;
    if (is_among_keys(raw_reads_, entry.key())) add_texts(entry.value(), texts);
    for (const std::string& text : texts) {
      if (is_one_token(text)) {
        if (!is_compared_as_name(sql, text)) continue;
        throw place.fault(
            fmt::format("It writes the caller's {} into SQL without quotes, where it would name a "
                        "column. Use filter().",
                        std::string_view(entry.key())));
      }
      const std::string escaped = replace_all(replace_all(text, "{", "\\{"), "}", "\\}");
      for (const std::string& spelling : {text, escaped}) {
        sql = replace_all(sql, "'" + spelling + "'", bound(text));
        if (to_lower(sql).find(to_lower(trim(spelling))) == std::string::npos) continue;
        throw place.fault(fmt::format(
            "It writes the caller's {} into SQL, and that is not plain text. Use filter().",
            std::string_view(entry.key())));
      }
    }
  }
  return sql;
}

std::string CallerValues::digest() const {
  if (reads_.empty()) return {};
  std::map<std::string, std::string> values;
  for (const auto& entry : identity_.context) {
    if (is_among_keys(reads_, entry.key())) values.emplace(entry.key(), json::write(entry.value()));
  }
  json::Array all;
  for (const auto& [key, value] : values) all.push_back(json::strings(std::array{key, value}));
  return sha256(json::write(all));
}

void make_faulty(Node& node, const Error& fault) {
  std::string_view message = fault.what();
  if (!consume(message, node.place.text() + ": ")) {
    // It names a place of its own, as "file:line: message".
    const std::size_t end = message.find(": ");
    const std::size_t colon = message.rfind(':', end - 1);
    if (const auto line = parse_number<std::size_t>(message.substr(colon + 1, end - colon - 1))) {
      node.place = {std::string(message.substr(0, colon)), *line};
      message.remove_prefix(end + 2);
    }
  }
  node.kind = Node::Kind::kFaulty;
  node.scalar = trim(std::string(message) + " " + fault.hint());
  node.children.clear();
}

}  // namespace assay::semantic::project
