#include <fmt/core.h>

#include "base/text.h"
#include "query/engine/exact/rules.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::exact {
namespace {

using ValueKind = Value::Kind;
using sql::clickhouse::quote_name;

bool lacks_null(const Value& value) {
  return !value.is_nullable && value.can_be_nullable();
}

// avg() adds up in its argument's own width, and avgWeighted() multiplies in it.
std::map<std::size_t, std::string> averaged_operands(const Site& site) {
  const Value& value = site.argument(0);
  if (site.operation != Operation::kAverage) return {};
  if (site.node.name.starts_with("avgweighted"))
    return {{0, "toFloat64" + site.operand(0)}, {1, "toFloat64" + site.operand(1)}};
  const std::size_t width = value.type.width;
  if (value.is(ValueKind::kDecimal) && width == 16)
    return {{0, kept_whole(site.operand(0) + " + toDecimal256(0, 0)")}};
  if (!value.is(ValueKind::kInteger) || value.magnitude * kMostRows < 0x1p63) {
    if (!value.is_computed) return {};
    return {{0, kept_whole(site.operand(0))}};
  }
  // Floats add integers of up to 32 bits exactly for as long as any average needs.
  const bool takes_float = width <= 4 || width == 32;
  return {{0, (takes_float ? "toFloat64" : fmt::format("toInt{}", 16 * width)) + site.operand(0)}};
}

// ClickHouse compiles a grouped min or max that is used often, and the compiled form takes a
// DateTime64 before 1970 for the latest. A locked account cannot turn that off.
bool may_be_miscompiled(const Site& site) {
  return site.facts.has_groups && is_min_or_max(site.node) &&
         site.argument(0).is(ValueKind::kDateTime) && site.argument(0).type.is_signed;
}

// The call, with `operands` in place of its own. argMax(x, x) is max(x), and is never compiled.
std::string call_with(const Site& site, const std::map<std::size_t, std::string>& operands) {
  if (!may_be_miscompiled(site)) return site.with(operands);
  const std::string value = operands.contains(0) ? operands.at(0) : site.operand(0);
  const std::string call = site.node.spliced([&](const Syntax& child) {
    return &child == site.node.children.data() ? fmt::format(" {0}, {0}", value)
                                               : site.rewriter.text(child);
  });
  const std::string& name = site.node.name;
  return fmt::format("arg{}{}{}", name.starts_with("min") ? "Min" : "Max",
                     name.ends_with("if") ? "If" : "", call.substr(call.find('(')));
}

}  // namespace

Rewritten mend_aggregate(const Site& site, bool keeps_type) {
  if (!is_missing_without_rows(site.operation)) return std::nullopt;
  std::map<std::size_t, std::string> operands = averaged_operands(site);
  const bool may_be_missing =
      site.operation == Operation::kNeighbour || may_have_no_rows(site.node, site.facts.has_groups);
  if (site.facts.is_in_definition || !may_be_missing || !lacks_null(site.result()) ||
      !site.argument(0).can_be_nullable())
    return operands.empty() && !may_be_miscompiled(site) ? std::nullopt
                                                         : Rewritten(call_with(site, operands));

  std::string nullable;
  if (site.node.children.size() == 1 && is_one_of(site.signature.function, {"min", "max"})) {
    // In this form a MergeTree still answers from what it knows of each part.
    nullable = fmt::format("if(count() = 0, NULL, {})", site.whole());
  } else {
    operands[0] = "toNullable(" + (operands.empty() ? site.operand(0) : operands[0]) + ")";
    nullable = call_with(site, operands);
  }
  if (!keeps_type) return nullable;
  return fmt::format("CAST({}, {})", nullable,
                     sql::clickhouse::quote_string(site.result().type_name));
}

Rewritten make_columns_nullable(const Site& site) {
  const std::vector<Value>& columns = site.signature.arguments;
  if (site.node.kind != Syntax::Kind::kTable || std::ranges::none_of(columns, lacks_null))
    return std::nullopt;
  std::vector<std::string> items;
  for (const Value& each : columns) {
    const std::string name = quote_name(each.column);
    items.push_back(lacks_null(each) ? fmt::format("toNullable({0}) AS {0}", name) : name);
  }
  return fmt::format("(SELECT {} FROM {}){}", join(items, ", "),
                     table_without_alias(site.node, site.rewriter.text(site.node.children[0])),
                     alias_of(site.node));
}

}  // namespace assay::engine::exact
