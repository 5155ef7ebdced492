#include "query/engine/exact/table_writer.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "query/engine/exact/typed_statement.h"
#include "query/sql/clickhouse_lexer.h"

namespace assay::engine::exact {
namespace {

using Kind = Syntax::Kind;

// Of view(...), database.view(...) or `database.view`(...). Nothing for any other source.
std::optional<sql::TableName> called_name(const Syntax& source, const std::string& database) {
  if (source.kind != Kind::kCall && source.kind != Kind::kOther) return std::nullopt;
  const auto tokens = sql::clickhouse::tokenize(source.text);
  if (tokens.size() < 3 || !tokens[0].is_name()) return std::nullopt;
  std::string first = tokens[0].value();
  if (tokens[1].is(".")) return sql::TableName{std::move(first), tokens[2].value()};
  const std::size_t dot = first.find('.');
  if (dot == std::string::npos) return sql::TableName{database, std::move(first)};
  return sql::TableName{first.substr(0, dot), first.substr(dot + 1)};
}

bool is_recursive(const Syntax& with) {
  if (with.children.empty()) return false;
  const auto lead = sql::clickhouse::tokenize({with.text.begin(), with.children[0].text.begin()});
  return lead.back().is("RECURSIVE");
}

}  // namespace

std::string TableWriter::Read::replaced_by(std::string_view query) const {
  return fmt::format(" ({}) {}", query, table == nullptr ? "" : alias_of(*table));
}

std::string TableWriter::write(const Syntax& node) {
  if (node.kind == Kind::kTable) {
    std::optional<std::string> replaced = visit(node.children[0], &node);
    return replaced ? std::move(*replaced) : write_children(node);
  }
  if (node.is(Kind::kCall, "in") && node.children.size() == 2) {
    return node.spliced([&](const Syntax& operand) {
      const Syntax& set = operand.unbracketed();
      const bool is_name = &operand == &node.children.back() && set.kind == Kind::kName;
      std::optional<std::string> replaced = is_name ? visit(set, nullptr) : std::nullopt;
      return replaced ? std::move(*replaced) : write(operand);
    });
  }
  const std::size_t outer_tables = common_tables_.size();
  if (node.is(Kind::kClause, "with") && is_recursive(node)) {
    for (const Syntax& entry : node.children) common_tables_.push_back(entry.name);
  }
  const Syntax* outer = std::exchange(select_, node.kind == Kind::kSelect ? &node : select_);
  std::string text = write_children(node);
  select_ = outer;
  if (node.kind == Kind::kQuery) common_tables_.resize(outer_tables);
  if (node.kind == Kind::kCommonTable) common_tables_.push_back(node.name);
  return text;
}

std::string TableWriter::write_children(const Syntax& node) {
  return node.spliced([this](const Syntax& child) { return write(child); });
}

std::optional<std::string> TableWriter::visit(const Syntax& source, const Syntax* table) {
  if (source.kind != Kind::kName) {
    const std::optional<sql::TableName> name = called_name(source, database_);
    return name ? replace({*name, source, table, select_}) : std::nullopt;
  }
  const bool is_qualified = !source.children.empty();
  if (!is_qualified && contains(common_tables_, source.name)) return std::nullopt;
  return replace(
      {{is_qualified ? source.children[0].name : database_, source.name}, source, table, select_});
}

}  // namespace assay::engine::exact
