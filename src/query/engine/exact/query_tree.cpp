#include "query/engine/exact/query_tree.h"

#include <fmt/format.h>

#include <cmath>
#include <unordered_set>

#include "base/text.h"
#include "query/engine/exact/amount_tracer.h"
#include "query/engine/exact/query_tree_line.h"

namespace assay::engine::exact {
namespace {

// Far more than the levels of any tree that ClickHouse analyses.
constexpr std::size_t kMaxDepth = 12'000;

bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Of a query, or of a union's first branch.
std::size_t width_of(const Line& query) {
  const auto branches = query.list("QUERIES");
  return branches.empty() ? query.list("PROJECTION").size() : width_of(*branches[0]);
}

// Whether a query, or any branch of a union, gives a type with `name` in it at `position`.
bool gives_type(const Line& query, std::size_t position, std::string_view name) {
  const auto columns = query.list("PROJECTION");
  if (position < columns.size()) return has_text(type_of(*columns[position]), name);
  return std::ranges::any_of(query.list("QUERIES"), [&](const Line* branch) {
    return gives_type(*branch, position, name);
  });
}

bool is_float_decimal_variant(const Line& line) {
  for (std::size_t at = 0; line.is("UNION") && at < width_of(line); ++at) {
    if (gives_type(line, at, "Float64") && gives_type(line, at, "Decimal")) return true;
  }
  const std::string_view type = line.is("FUNCTION") ? type_of(line) : "";
  return has_text(type, "Variant(") && has_text(type, "Decimal") && has_text(type, "Float64");
}

bool seeks_float_among_decimals(const Line& call) {
  const auto arguments = call.list("ARGUMENTS");
  const std::string_view name = call.function();
  if (arguments.size() != 2 || (name != "in" && !name.ends_with("In"))) return false;
  const auto sought =
      arguments[0]->function() == "tuple" ? arguments[0]->list("ARGUMENTS") : arguments.first(1);
  for (std::size_t at = 0; at < sought.size(); ++at) {
    if (has_text(type_of(*sought[at]), "Float64") && gives_type(*arguments[1], at, "Decimal"))
      return true;
  }
  return false;
}

class Reader {
 public:
  Reader(std::span<const Line> lines, const AmountColumns& amounts) : lines_(lines) {
    if (amounts) tracer_.emplace(lines, amounts);
  }

  MarkedTree read() {
    for (const Line& line : lines_) {
      if (line.function() == "__getScalar") tree_.hides_subqueries = true;
      if (has_text(line.text, "function_type: aggregate") ||
          (aggregated_.contains(&line) && !line.is("QUERY")))
        aggregated_.insert(line.children.begin(), line.children.end());
      if (line.function() == "tuple") add_calls(line);
      const Line* condition = line.is("QUERY") ? line.section("WHERE") : nullptr;
      if (condition == nullptr) continue;
      for (const std::size_t mark : marks_of(condition->unfolded()))
        tree_.signatures[mark].push_back(table_of(line));
    }
    for (auto& [mark, uses] : tree_.signatures) forget_differing_amounts(uses);
    if (tracer_ && !lines_.empty()) read_amounts(*tracer_);
    return std::move(tree_);
  }

 private:
  void read_amounts(AmountTracer& tracer) {
    UnitTracer units(lines_);
    for (std::size_t at = 0; at < width_of(lines_.front()); ++at) {
      tree_.result_amounts.push_back(tracer.amount_in(lines_.front(), at));
      tree_.result_units.push_back(units.trace_result(lines_.front(), at));
    }
    tree_.has_float_decimal_variant = std::ranges::any_of(lines_, is_float_decimal_variant);
    tree_.seeks_float_among_decimals = std::ranges::any_of(lines_, seeks_float_among_decimals);
  }

  void add_calls(const Line& tuple) {
    const Line* call = &tuple;
    std::size_t place = 1;
    for (const std::size_t mark : marks_of(tuple)) {
      const auto arguments = call->unfolded().list("ARGUMENTS");
      if (place >= arguments.size()) return;
      call = arguments[std::exchange(place, 0)];
      tree_.signatures[mark].emplace_back(call_of(*call)).is_aggregated =
          aggregated_.contains(&tuple);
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
    if (tracer_ && signature.result.is(Value::Kind::kFloat)) {
      signature.may_hold_amounts = true;
      signature.amount = tracer_->amount_of(*call);
    }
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

  std::span<const Line> lines_;
  std::optional<AmountTracer> tracer_;
  MarkedTree tree_;
  std::unordered_set<const Line*> aggregated_;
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

MarkedTree read_query_tree(std::span<const std::vector<std::string>> rows,
                           const AmountColumns& amounts) {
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
  return Reader(lines, amounts).read();
}

}  // namespace assay::engine::exact
