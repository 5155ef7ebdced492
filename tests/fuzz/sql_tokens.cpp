#include "features/catalog/flow/trace.h"
#include "fuzz.h"
#include "query/engine/clickhouse/dialect.h"
#include "query/engine/exact/standard_forms.h"
#include "query/engine/exact/typed_statement.h"
#include "query/engine/postgres/dialect.h"
#include "query/guard/clickhouse/probe.h"
#include "query/guard/clickhouse/repairs.h"
#include "query/sql/clickhouse_redaction.h"

namespace assay::fuzz {

void check(std::string_view input) {
  const char* end = input.data();
  for (const auto& token : sql::clickhouse::tokenize(input)) {
    require(!token.text.empty() && token.text.begin() >= end && token.text.end() <= input.end(),
            "Tokens are parts of the text, in order.");
    end = token.text.end();
    token.value();
  }
  sql::clickhouse::redact_sql(input);
  for (const engine::Dialect* dialect :
       {&engine::clickhouse::dialect(), &engine::postgres::dialect()})
    may_refuse([&] { dialect->outline(input); });
  may_refuse([&] { guard::clickhouse::read_write(input); });
  may_refuse([&] {
    using guard::clickhouse::Probe;
    const auto statement = guard::clickhouse::read_statement(input);
    statement.accepts_limit();
    guard::clickhouse::repair(statement, /*standardizes_sets=*/true);
    for (const auto apply : {Probe::Apply::kKeep, Probe::Apply::kReveal})
      Probe(statement, apply).shape();
  });

  may_refuse([&] {
    const auto statement = sql::clickhouse::parse_select(input);
    engine::exact::standardize(statement);
    const engine::exact::TypedStatement typed(
        std::string(input), /*types_outer_joins=*/true,
        [](const std::string& /*probe*/) { return std::vector<std::vector<std::string>>(); });
  });

  using catalog::flow::Syntax;
  for (const Syntax syntax : {Syntax::kStandard, Syntax::kClickHouse, Syntax::kBigQuery}) {
    catalog::flow::tables_in(input, syntax);
    may_refuse([&] {
      catalog::flow::trace(input, syntax, [](const sql::TableName& table) {
        return catalog::flow::KnownColumns{{"a", "b"}, table.table == "t"};
      });
    });
  }
}

}  // namespace assay::fuzz
