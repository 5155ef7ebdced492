#include "features/snapshots/clock.h"
#include "features/snapshots/translation.h"
#include "features/sql_metrics/placeholders.h"
#include "fuzz.h"
#include "query/engine/clickhouse/dialect.h"
#include "query/engine/postgres/dialect.h"
#include "query/sql/text/edits.h"

namespace assay::fuzz {

void check(std::string_view input) {
  for (const engine::Dialect* dialect :
       {&engine::clickhouse::dialect(), &engine::postgres::dialect()}) {
    may_refuse([&] {
      const sql_metrics::Template parsed = sql_metrics::read_template(input, *dialect);
      sql::Edits edits(parsed.statement);
      for (const sql_metrics::Placeholder& placeholder : parsed.placeholders)
        edits.replace(placeholder.text, "1");
      edits.apply();
    });
    may_refuse([&] {
      const sql::SqlText text(input, *dialect);
      sql::Edits edits(input);
      for (const sql::TableUse& use : text.table_uses()) edits.replace(use.text, "t");
      snapshots::stop_clock(text, {}, *dialect, 0, edits);
      snapshots::keep_postgres_precision(text, edits);
      edits.apply();
    });
  }
}

}  // namespace assay::fuzz
