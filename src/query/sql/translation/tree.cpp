#include "query/sql/translation/tree.h"

#include <boost/json/parse.hpp>

#include "base/text.h"
#include "query/sql/postgres/grammar.h"
#include "query/sql/translation/value.h"

namespace assay::sql::translation {
namespace {

using postgres::Token;

// The translation recurses as deep. A chain of UNIONs is a level for each, and one of operators
// two.
constexpr std::size_t kMaxDepth = 600;

bool is_word(const Token& token, std::initializer_list<std::string_view> words) {
  return is_one_of(to_lower(token.text), words);
}

std::vector<Token> tokens_of(std::string_view sql) {
  std::vector<Token> tokens = postgres::tokenize(sql);
  std::erase_if(tokens, [](const Token& token) { return token.kind == Token::Kind::kComment; });
  return tokens;
}

bool is_alias(const Token& token) {
  return token.kind == Token::Kind::kOther &&
         !is_word(token, {"where", "group", "having", "window",    "order", "limit", "offset",
                          "fetch", "union", "except", "intersect", "join",  "inner", "left",
                          "right", "full",  "cross",  "natural",   "on",    "using", "for"});
}

// PostgreSQL 16 lets a subquery in FROM go without an alias, and this grammar does not.
std::string with_aliases(std::string_view sql) {
  struct Level {
    bool is_table = false;
    bool is_query = false;
    bool lists_tables = false;
  };
  const std::vector<Token> tokens = tokens_of(sql);
  std::vector<Level> levels(1);
  std::string changed;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    Level& level = levels.back();
    if (token.is('(')) {
      levels.push_back(
          {.is_table = level.lists_tables && is_word(tokens[at - 1], {"from", "join", ","})});
    } else if (token.is(')') && levels.size() > 1) {
      if (level.is_table && (at + 1 == tokens.size() || !is_alias(tokens[at + 1]))) {
        changed.append(sql.begin(), token.text.end()).append(fmt::format(" AS unnamed_{} ", at));
        sql = {token.text.end(), sql.end()};
      }
      levels.pop_back();
    } else if (is_word(token, {"select", "where", "group", "having", "window", "order"})) {
      level.is_query = level.is_query || is_word(token, {"select"});
      level.lists_tables = false;
    } else if (level.is_query && is_word(token, {"from"}) &&
               !is_word(tokens[at - 1], {"distinct"})) {
      level.lists_tables = true;
    }
  }
  return changed.append(sql);
}

// Both engines take these in any letter case, so lPad is no sign of ClickHouse.
bool is_shared_function(std::string_view name) {
  return is_one_of(
      name,
      {"abs",       "age",    "ascii", "avg",     "ceil",    "ceiling", "concat",    "corr",
       "count",     "date",   "exp",   "floor",   "format",  "initcap", "lag",       "lead",
       "left",      "length", "ln",    "log",     "log10",   "lower",   "lpad",      "ltrim",
       "max",       "md5",    "min",   "mod",     "now",     "ntile",   "overlay",   "position",
       "pow",       "power",  "rank",  "repeat",  "replace", "reverse", "right",     "round",
       "rpad",      "rtrim",  "sign",  "sqrt",    "stddev",  "substr",  "substring", "sum",
       "translate", "trunc",  "upper", "variance"});
}

// No function of PostgreSQL's is written like toStartOfMonth.
bool is_clickhouse_function(std::string_view written, std::string_view name) {
  const bool is_camel_case = is_letter(written.front()) && !is_upper(written.front()) &&
                             std::ranges::any_of(written, is_upper) && !contains(written, '_');
  return (is_camel_case && equals_ignoring_case(written, name) && !is_shared_function(name)) ||
         name.starts_with("quantile") ||
         is_one_of(name, {"if",      "ifnull", "nvl",         "today",    "yesterday", "curdate",
                          "now64",   "year",   "quarter",     "month",    "week",      "day",
                          "hour",    "minute", "second",      "datediff", "date_diff", "dateadd",
                          "median",  "uniq",   "log2",        "exp2",     "exp10",     "has",
                          "tuple",   "map",    "range",       "match",    "empty",     "hex",
                          "numbers", "rand",   "plus",        "minus",    "multiply",  "divide",
                          "modulo",  "locate", "date_format", "lcase",    "ucase",     "columns"});
}

bool is_clickhouse_type(std::string_view name) {
  return name.starts_with("uint") || name.starts_with("datetime") ||
         is_one_of(name, {"int16", "int32", "int64", "int128", "int256", "float32", "float64",
                          "double", "string", "date32", "nullable", "lowcardinality", "decimal32",
                          "decimal64", "decimal128", "decimal256", "fixedstring"});
}

// Mends the constants in a tree, and looks for what only ClickHouse has.
class Survey {
 public:
  explicit Survey(std::string_view sql) : sql_(sql), tokens_(tokens_of(sql)) {}

  // The first such construct, if any.
  const std::string& foreign() const { return foreign_; }

  void visit(json::Value& value) {
    if (json::Array* items = value.if_array()) {
      for (json::Value& item : *items) visit(item);
    } else if (json::Object* members = value.if_object()) {
      for (auto& member : *members) {
        note(member.key(), member.value());
        visit(member.value());
      }
    }
  }

 private:
  std::span<const Token> from(Node body) const {
    const std::int64_t location = body["location"].number();
    if (location < 0) return {};
    const auto start = [](const Token& token) { return token.text.data(); };
    return {std::ranges::lower_bound(tokens_, sql_.data() + location, {}, start), tokens_.end()};
  }

  [[gnu::noinline]] void note(std::string_view key, json::Value& value) {
    const Node body(value);
    std::string foreign;
    if (key == "A_Const" && body["ival"] && !body["ival"]["ival"]) {
      // The library leaves out an integer that is not positive.
      const std::span<const Token> rest = from(body);
      const auto digits =
          std::ranges::find_if(rest, [](const Token& each) { return is_digit(each.text.front()); });
      value.at("ival").as_object()["ival"] =
          digits == rest.end() ? 0 : -parse_number<std::int64_t>(digits->text).value_or(0);
    } else if (key == "FuncCall" && !from(body).empty()) {
      const std::string name = body["funcname"].name();
      if (is_clickhouse_function(from(body).front().text, name))
        foreign = "function " + abbreviate(from(body).front().text);
      if (name == "count" && !body["args"] && !body["agg_star"]) foreign = "count() without *";
    } else if (key == "typeName") {
      if (is_clickhouse_type(body["names"].name()))
        foreign = "type " + abbreviate(body["names"].name());
    } else if (key == "A_Expr") {
      if (body["name"].name() == "==") foreign = "operator ==";
      if (contains(body["name"].name(), '`')) foreign = "names in backticks";
    }
    if (foreign_.empty()) foreign_ = std::move(foreign);
  }

  std::string_view sql_;
  std::vector<Token> tokens_;
  std::string foreign_;
};

}  // namespace

Node Node::operator[](std::string_view key) const {
  return value_ == nullptr ? Node() : Node(json::member(*value_, key));
}

std::string_view Node::kind() const {
  const json::Object* object = value_ == nullptr ? nullptr : value_->if_object();
  return object == nullptr || object->empty() ? "" : std::string_view(object->begin()->key());
}

std::vector<Node> Node::items() const {
  std::vector<Node> items;
  if (value_ == nullptr || !value_->is_array()) return items;
  for (const json::Value& item : value_->get_array()) items.emplace_back(item);
  return items;
}

std::vector<std::pair<std::string_view, Node>> Node::members() const {
  std::vector<std::pair<std::string_view, Node>> members;
  if (value_ == nullptr || !value_->is_object()) return members;
  for (const auto& member : value_->get_object())
    members.emplace_back(member.key(), Node(member.value()));
  return members;
}

std::string_view Node::text() const {
  return value_ == nullptr ? "" : json::text_of(*value_);
}

std::int64_t Node::number() const {
  if (value_ != nullptr && value_->is_bool()) return value_->get_bool() ? 1 : 0;
  return value_ != nullptr && value_->is_int64() ? value_->get_int64() : 0;
}

std::vector<std::string> Node::names() const {
  std::vector<std::string> names;
  for (const Node part : items())
    names.emplace_back(part["A_Star"] ? "*" : part["String"]["sval"].text());
  return names;
}

std::string Node::name() const {
  const std::vector<std::string> parts = names();
  return parts.size() == 2 && parts.front() == "pg_catalog" ? parts.back() : join(parts, ".");
}

void Node::allow_only(std::initializer_list<std::string_view> keys) const {
  for (const auto& [key, ignored] : members()) {
    if (key != "location" && !is_one_of(key, keys)) refuse_node(key);
  }
}

std::optional<json::Value> read_query(std::string_view sql, std::string& rejection) {
  std::string text;
  try {
    text = postgres::parse(sql);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (message.starts_with("trailing junk after numeric"))
      refuse("A number with a prefix or underscores", "Write plain digits.");
    if (message.find("in FROM must have an alias") == std::string_view::npos) {
      rejection = fmt::format("PostgreSQL cannot parse it ({})", abbreviate(message));
      return std::nullopt;
    }
    const std::string aliased = with_aliases(sql);
    if (aliased == sql) refuse("A subquery without an alias", "Give it one.");
    return read_query(aliased, rejection);
  }
  boost::json::parse_options options;
  options.max_depth = kMaxDepth;
  boost::json::error_code failure;
  json::Value tree = boost::json::parse(text, failure, {}, options);
  if (failure == boost::json::error::too_deep) {
    throw Error(ErrorCode::kTooLarge,
                fmt::format("Over a cube, a statement's tree may be {} levels deep.", kMaxDepth),
                "Name the inner parts in a WITH clause, or use IN or VALUES for a long list.");
  }
  const std::vector<Node> statements = Node(tree)["stmts"].items();
  if (statements.size() != 1 ||
      !is_one_of(statements.front()["stmt"].kind(), {"SelectStmt", "ExplainStmt"})) {
    rejection = "it is not one SELECT";
    return std::nullopt;
  }
  Survey survey(sql);
  survey.visit(tree);
  if (!survey.foreign().empty()) {
    rejection = "PostgreSQL has no " + survey.foreign();
    return std::nullopt;
  }
  return std::move(tree.at("stmts").at(0).at("stmt"));
}

}  // namespace assay::sql::translation
