#include "features/snapshots/clock.h"
#include "features/snapshots/translation.h"
#include "features/sql_metrics/placeholders.h"
#include "fuzz.h"
#include "query/engine/clickhouse/dialect.h"
#include "query/engine/postgres/dialect.h"

namespace assay::fuzz {

void check(std::string_view input) {
  for (const engine::Dialect* dialect :
       {&engine::clickhouse::dialect(), &engine::postgres::dialect()}) {
    may_refuse([&] {
      const monitor::Template parsed = monitor::read_template(input, *dialect);
      monitor::Edits edits(parsed.statement);
      for (const monitor::Blank& blank : parsed.blanks) edits.replace(blank.text, "1");
      edits.apply();
    });
    may_refuse([&] {
      const monitor::SqlText text(input, *dialect);
      monitor::Edits edits(input);
      for (const monitor::TableUse& use : text.table_uses()) edits.replace(use.text, "t");
      stop_clock(text, {}, *dialect, 0, edits);
      keep_postgres_precision(text, edits);
      edits.apply();
    });
  }
}

}  // namespace assay::fuzz
