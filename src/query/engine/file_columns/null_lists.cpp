#include "query/engine/file_columns/null_lists.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "base/ttl_cache.h"
#include "query/engine/exact/held_sink.h"
#include "query/engine/exact/rewriting.h"
#include "query/engine/forwarding_engine.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::file_columns {
namespace {

using sql::clickhouse::parse_select;
using sql::clickhouse::quote_name;
using sql::clickhouse::Syntax;

// The plain type of each list or map that holds NULLs, by its name.
using ListTypes = std::map<std::string, std::string>;
using ListsByTable = std::map<sql::TableName, ListTypes>;

constexpr double kCachedSeconds = 3600;

// A quick test, which spares most statements all other work.
bool may_count_a_column(std::string_view sql) {
  const std::string lower = to_lower(sql);
  constexpr std::string_view kCall = "count(";
  for (std::size_t at = lower.find(kCall); at != std::string::npos;
       at = lower.find(kCall, at + 1)) {
    if (!contains(std::string_view(")*"), lower[at + kCall.size()])) return true;
  }
  return false;
}

std::string with_nulls_uncounted(const Syntax& node) {
  const auto write = [&node](const Syntax& child) {
    if (!child.is(Syntax::Kind::kCall, "count") || child.operands().size() != 1 ||
        child.children[0].kind != Syntax::Kind::kName)
      return with_nulls_uncounted(child);
    const Syntax& operand = child.children[0];
    const Syntax* filter = child.clause("filter");
    const std::string call = child.spliced([&](const Syntax& part) -> std::string {
      if (&part != &operand) return &part == filter ? "" : std::string(part.text);
      return fmt::format("{0}, isNotNull({0}) AND ({1})", operand.text,
                         filter == nullptr ? "1" : filter->children[0].text);
    });
    const std::string counted = "countIf" + call.substr(call.find('('));
    return node.is(Syntax::Kind::kClause, "select") ? counted + " AS " + quote_name(child.text)
                                                    : counted;
  };
  return node.spliced(write);
}

std::string with_plain_lists(const Syntax& node, const std::string& database,
                             const ListsByTable& lists) {
  if (node.kind == Syntax::Kind::kTable && node.children[0].kind == Syntax::Kind::kName) {
    const Syntax& name = node.children[0];
    const auto found =
        lists.find({name.children.empty() ? database : name.children[0].name, name.name});
    if (found == lists.end()) return std::string(node.text);
    std::vector<std::string> columns;
    for (const auto& [column, type] : found->second) {
      columns.push_back(fmt::format("variantElement({0}, {1}) AS {0}", quote_name(column),
                                    sql::clickhouse::quote_string(type)));
    }
    return fmt::format("(SELECT * REPLACE ({}) FROM {}){}", join(columns, ", "),
                       exact::table_without_alias(node, std::string(name.text)),
                       exact::alias_of(node));
  }
  return node.spliced(
      [&](const Syntax& child) { return with_plain_lists(child, database, lists); });
}

class NullListEngine final : public ForwardingEngine {
 public:
  using ForwardingEngine::ForwardingEngine;

  void run(const Query& written, RowSink& sink, const CallContext& context) override {
    if (!written.is_select) return inner().run(written, sink, context);
    std::optional<Query> counting;
    if (may_count_a_column(written.sql) && !lists_of(written, context).empty())
      counting.emplace(written).sql = with_nulls_uncounted(parse_select(written.sql));
    const Query& query = counting ? *counting : written;
    exact::HeldSink held(sink, {});
    try {
      inner().run(query, held, context);
      held.release();
    } catch (const Error& error) {
      const bool needs_array =
          exact::mentions(error, "Variant") || exact::mentions(error, "ARRAY JOIN");
      if (!needs_array || !held.forget() || !run_on_plain_lists(query, sink, context)) throw;
    }
  }

 private:
  // Returns false when the tables have no such lists.
  bool run_on_plain_lists(Query query, RowSink& sink, const CallContext& context) {
    ListsByTable lists = lists_of(query, context);
    // A list that the statement does not name keeps its NULLs.
    for (auto& [table, types] : lists) {
      std::erase_if(
          types, [&](const auto& list) { return query.sql.find(list.first) == std::string::npos; });
      for (const auto& [column, type] : types) {
        sink.warn(
            fmt::format("Column {} has NULLs, which this statement reads as empty values, "
                        "since it uses something that takes no NULL list or map.",
                        column));
      }
    }
    std::erase_if(lists, [](const auto& table) { return table.second.empty(); });
    if (lists.empty()) return false;
    query.sql = with_plain_lists(parse_select(query.sql), query.database, lists);
    inner().run(query, sink, context);
    return true;
  }

  ListsByTable lists_of(const Query& query, const CallContext& context) {
    ListsByTable lists;
    for (const sql::TableName& table : query.tables) {
      const std::string version = inner().table_version(table);
      if (version.empty()) continue;
      ListTypes types = known_.get(table.text() + '\n' + version,
                                   [&] { return lists_in(inner().describe(table, context)); });
      if (!types.empty()) lists[table] = std::move(types);
    }
    return lists;
  }

  static ListTypes lists_in(const TableDescription& table) {
    ListTypes types;
    for (const ColumnDescription& column : table.columns) {
      std::string_view type = column.type;
      if (consume(type, "Variant(") && (type.starts_with("Array(") || type.starts_with("Map(")))
        types[column.name] = type.substr(0, type.size() - 1);
    }
    return types;
  }

  TtlCache<ListTypes> known_{kCachedSeconds};
};

}  // namespace

std::unique_ptr<Engine> with_null_lists(std::unique_ptr<Engine> inner) {
  return std::make_unique<NullListEngine>(std::move(inner));
}

}  // namespace assay::engine::file_columns
