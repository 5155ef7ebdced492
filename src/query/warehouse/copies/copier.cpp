#include "query/warehouse/copies/copier.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/warehouse/copies/csv_sink.h"
#include "query/warehouse/copies/parquet_footer.h"
#include "query/warehouse/copies/spool.h"

namespace assay::warehouse {
namespace {

constexpr std::string_view kSpoolName = "spool";

std::string select_from(const Spool& spool, Spool::Target target) {
  return fmt::format("SELECT {} FROM file({}, RowBinary, {})", spool.select_list(target),
                     Copier::Workshop::quoted_file(kSpoolName), spool.quoted_structure());
}

}  // namespace

std::uint64_t count_of(const std::vector<std::vector<std::string>>& rows) {
  return parse_number<std::uint64_t>(rows.at(0).at(0)).value_or(0);
}

Copied Copier::fill(FileSink& sink, const Admitted& query, const Control& control) {
  Warehouse::stream(query.under(control), sink);
  return sink.finish();
}

Copied Copier::to_csv(const Admitted& query, Workshop& workshop, std::string_view name,
                      const Control& control) const {
  CsvSink sink(workshop.file(name), max_bytes_);
  return fill(sink, query, control);
}

Copied Copier::to_parquet(const Admitted& query, Workshop& workshop, std::string_view name,
                          const Control& control) const {
  Spool spool(workshop.file(kSpoolName), max_bytes_);
  Copied copied = fill(spool, query, control);
  spool.add_caveats(Spool::Target::kParquet, copied);
  const std::string file = fmt::format("file({}, Parquet)", Workshop::quoted_file(name));
  // One thread keeps the rows in their order.
  workshop.administer(fmt::format("INSERT INTO FUNCTION {} {} SETTINGS max_threads = 1", file,
                                  select_from(spool, Spool::Target::kParquet)),
                      control);
  copied.row_count = count_of(workshop.administer("SELECT count() FROM " + file, control));
  for (const engine::Column& column : copied.columns) {
    if (column.shape == engine::Shape::kLocalTime) mark_zoneless(workshop.file(name), column.name);
  }
  return copied;
}

Copied Copier::to_table(const Admitted& query, Workshop& workshop, const std::string& table,
                        const Control& control) const {
  Spool spool(workshop.file(kSpoolName), max_bytes_);
  Copied copied = fill(spool, query, control);
  spool.add_caveats(Spool::Target::kTable, copied);
  const std::string name = sql::clickhouse::quote_name(table);
  workshop.administer(fmt::format("CREATE TABLE {} ENGINE = MergeTree ORDER BY tuple() AS {}", name,
                                  select_from(spool, Spool::Target::kTable)),
                      control);
  fs::remove(workshop.file(kSpoolName));
  copied.row_count = count_of(workshop.administer("SELECT count() FROM " + name, control));
  return copied;
}

}  // namespace assay::warehouse
