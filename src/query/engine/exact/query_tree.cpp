#include "query/engine/exact/query_tree.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"

namespace assay::engine::exact {
namespace {

constexpr std::string_view kMark = "assay__mark";
constexpr std::size_t kNone = std::string_view::npos;
// Far more than the levels of any tree that ClickHouse analyses.
constexpr std::size_t kMaxDepth = 12'000;

// Such as "FUNCTION id: 7, function_name: sum, function_type: aggregate, result_type: Int64".
struct Line {
  std::string_view text;
  std::vector<const Line*> children;

  bool is(std::string_view kind) const {
    return text.starts_with(kind) && text.substr(kind.size()).starts_with(" id: ");
  }
  const Line* section(std::string_view title) const {
    const auto found = std::ranges::find(children, title, &Line::text);
    return found == children.end() || (*found)->children.empty() ? nullptr : (*found)->children[0];
  }
  std::span<const Line* const> list(std::string_view title) const {
    const Line* items = section(title);
    return items == nullptr ? std::span<const Line* const>() : items->children;
  }
  // What stands between two labels. A user's text can hold either, but only between them.
  std::string_view field(std::string_view label, std::string_view next) const {
    const std::size_t start = text.find(label);
    if (start == kNone) return {};
    const std::string_view rest = text.substr(start + label.size());
    return rest.substr(0, rest.rfind(next));
  }
  std::string_view function() const {
    return is("FUNCTION") ? field("function_name: ", ", function_type: ") : "";
  }
  std::string_view constant() const {
    return is("CONSTANT") ? field("constant_value: ", ", constant_value_type: ") : "";
  }
  // What a constant was computed from, or else the line itself.
  const Line& unfolded() const {
    const Line* source = is("CONSTANT") ? section("EXPRESSION") : nullptr;
    return source == nullptr ? *this : source->unfolded();
  }
};

std::vector<std::size_t> marks_of(const Line& call) {
  const auto arguments = call.list("ARGUMENTS");
  std::string_view text = arguments.size() == 2 ? arguments[0]->constant() : "";
  std::vector<std::size_t> marks;
  if (!consume(text, "'") || !consume(text, kMark)) return marks;
  while (consume(text, " "))
    marks.push_back(parse_number<std::size_t>(consume_digits(text)).value_or(SIZE_MAX));
  return marks;
}

// The expression that a mark stands around, or else the line itself.
const Line* unmarked(const Line* line) {
  const Line& call = line->unfolded();
  const auto arguments = call.list("ARGUMENTS");
  if (call.function() != "tupleElement" || arguments.empty()) return line;
  const Line& tuple = arguments[0]->unfolded();
  return marks_of(tuple).empty() ? line : tuple.list("ARGUMENTS")[1];
}

std::string_view type_of(const Line& line) {
  // A correlated subquery has the type of its column.
  if (line.is("QUERY") && !line.list("PROJECTION").empty())
    return type_of(*line.list("PROJECTION")[0]);
  const std::string_view label = line.is("CONSTANT") ? "constant_value_type: " : "result_type: ";
  const std::size_t start = line.text.rfind(label);
  if (start == kNone) return {};
  const std::string_view rest = line.text.substr(start + label.size());
  return rest.substr(0, rest.rfind(", source_id: "));
}

class Reader {
 public:
  MarkedTree read(std::span<const Line> lines) {
    for (const Line& line : lines) {
      if (line.function() == "__getScalar") tree_.hides_subqueries = true;
      if (line.function() == "tuple") add_calls(line);
      const Line* condition = line.is("QUERY") ? line.section("WHERE") : nullptr;
      if (condition == nullptr) continue;
      for (const std::size_t mark : marks_of(condition->unfolded()))
        tree_.signatures[mark].push_back(table_of(line));
    }
    return std::move(tree_);
  }

 private:
  void add_calls(const Line& tuple) {
    const Line* call = &tuple;
    std::size_t place = 1;
    for (const std::size_t mark : marks_of(tuple)) {
      const auto arguments = call->unfolded().list("ARGUMENTS");
      if (place >= arguments.size()) return;
      call = arguments[std::exchange(place, 0)];
      tree_.signatures[mark].push_back(call_of(*call));
    }
  }

  Signature table_of(const Line& query) {
    Signature table;
    for (const Line* column : query.list("PROJECTION")) {
      table.arguments.push_back(value_of(*column));
      table.arguments.back().column = column->field("column_name: ", ", result_type: ");
    }
    return table;
  }

  Signature call_of(const Line& marked) {
    const Line* call = &marked.unfolded();
    // BETWEEN has become two comparisons.
    while (is_one_of(call->function(), {"and", "or"}) && !call->list("ARGUMENTS").empty())
      call = &call->list("ARGUMENTS")[0]->unfolded();
    Signature signature{.function = to_lower(call->function()),
                        .result = typed(marked),
                        .is_constant = marked.is("CONSTANT")};
    for (const Line* argument : call->list("ARGUMENTS"))
      signature.arguments.push_back(value_of(*argument));
    return signature;
  }

  const Value& typed(const Line& line) {
    const std::string_view name = type_of(line);
    auto known = types_.find(name);
    if (known == types_.end()) known = types_.emplace(name, Value::of_type(name)).first;
    return known->second;
  }

  Value value_of(const Line& given) {
    const Line& line = *unmarked(&given);
    Value value = typed(line);
    if (!value.is_exact_number() && !value.is(Value::Kind::kFloat)) return value;
    value.is_computed = is_one_of(line.function(), {"plus", "minus", "multiply", "divide"});
    auto known = magnitudes_.find(&line);
    if (known == magnitudes_.end()) known = magnitudes_.emplace(&line, magnitude_of(line)).first;
    value.magnitude = std::min(value.magnitude, known->second);
    return value;
  }

  // A folded constant's own value is not used: now() and subqueries give another one each time.
  double magnitude_of(const Line& line) {
    const Line& call = line.unfolded();
    if (const std::string_view literal = call.constant(); !literal.empty())
      return std::abs(
          parse_number<double>(literal.substr(literal.find('_') + 1)).value_or(HUGE_VAL));
    if (call.function().empty()) return HUGE_VAL;
    const Signature signature = call_of(line);
    const std::string& name = signature.function;
    if (is_one_of(name, {"count", "countif", "uniq", "uniqexact", "uniqexactif", "row_number",
                         "rank", "dense_rank", "denserank", "ntile"}))
      return kMostRows;
    if (is_one_of(name, {"length", "lengthutf8", "position", "indexof", "datediff"})) return 0x1p40;
    if (signature.arguments.empty()) return HUGE_VAL;
    if (name == "modulo") return signature.arguments.back().magnitude;
    const bool keeps_value = name.starts_with("toint") || name.starts_with("touint") ||
                             name.starts_with("todecimal") || is_one_of(name, {"cast", "_cast"});
    // Rounding to a decimal can add one.
    return keeps_value && signature.arguments[0].is_exact_number()
               ? signature.arguments[0].magnitude + (signature.result.type.scale > 0 ? 1 : 0)
               : signature.true_magnitude();
  }

  MarkedTree tree_;
  std::map<std::string_view, Value> types_;
  std::map<const Line*, double> magnitudes_;
};

}  // namespace

std::string mark_expression(std::span<const std::size_t> numbers, std::string_view expression) {
  return fmt::format(" tupleElement(tuple('{} {}', {}), 2) ", kMark, fmt::join(numbers, " "),
                     expression);
}

std::string mark_table(std::size_t number, std::string_view table) {
  return fmt::format(" (SELECT * FROM {} WHERE '{} {}' != '') ", table, kMark, number);
}

MarkedTree read_query_tree(std::span<const std::vector<std::string>> rows) {
  std::vector<Line> lines(rows.size());
  std::vector<Line*> path;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const std::string_view row = rows[at].at(0);
    const std::size_t indent = std::min(row.find_first_not_of(' '), row.size());
    lines[at].text = row.substr(indent);
    // The rest of a column's name that holds a line break.
    if (indent == 0 && at > 0) continue;
    path.resize(std::min({indent / 2, path.size(), kMaxDepth}));
    if (!path.empty()) path.back()->children.push_back(&lines[at]);
    path.push_back(&lines[at]);
  }
  return Reader().read(lines);
}

}  // namespace assay::engine::exact
