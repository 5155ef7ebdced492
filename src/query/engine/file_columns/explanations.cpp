#include "query/engine/file_columns/explanations.h"

#include <set>

#include "base/text.h"
#include "query/engine/forwarding_engine.h"
#include "query/sql/clickhouse_lexer.h"

namespace assay::engine::file_columns {
namespace {

constexpr std::size_t kMostExplanations = 3;

// The explanations of those among `names` that are text, or no column of the table.
std::vector<std::string> explanations_in(const TableDescription& table,
                                         std::set<std::string> names) {
  std::vector<std::string> found;
  for (const ColumnDescription& column : table.columns) {
    if (names.erase(column.name) > 0 && !column.explanation.empty() &&
        column.type.find("String") != std::string::npos)
      found.push_back(column.explanation);
  }
  for (const std::string& warning : table.warnings) {
    for (const std::string& name : names) {
      if (warning.starts_with("Column " + name + " is left out")) found.push_back(warning);
    }
  }
  return found;
}

class ExplainingEngine final : public ForwardingEngine {
 public:
  using ForwardingEngine::ForwardingEngine;

  void run(const Query& query, RowSink& sink, const CallContext& context) override {
    try {
      inner().run(query, sink, context);
    } catch (const Error& error) {
      const auto* unknown = dynamic_cast<const UnknownColumn*>(&error);
      if (query.hides_values || (unknown == nullptr && error.code() != ErrorCode::kQueryFailed))
        throw;
      const std::string explanation =
          explain(query, unknown == nullptr ? query.sql : unknown->column(), context);
      if (explanation.empty()) throw;
      throw Error(error.code(), error.what() + explanation, error.hint());
    }
  }

 private:
  // Of the columns that `sql` names.
  std::string explain(const Query& query, const std::string& sql, const CallContext& context) {
    std::set<std::string> names = {sql};
    for (const sql::clickhouse::Token& token : sql::clickhouse::tokenize(sql)) {
      if (token.is_name()) names.insert(token.value());
    }
    std::string text;
    std::size_t count = 0;
    for (const sql::TableName& table : query.tables) {
      try {
        for (const std::string& each : explanations_in(inner().describe(table, context), names)) {
          if (++count <= kMostExplanations) text += " In " + table.table + ": " + each;
        }
      } catch (const Error& error) {
        // The statement's own error is the one to give.
        if (error.code() == ErrorCode::kCancelled) throw;
      }
    }
    return text;
  }
};

}  // namespace

std::unique_ptr<Engine> with_explanations(std::unique_ptr<Engine> inner) {
  return std::make_unique<ExplainingEngine>(std::move(inner));
}

}  // namespace assay::engine::file_columns
