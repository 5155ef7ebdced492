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
                     Copier::TemporaryEngine::quoted_file(kSpoolName), spool.quoted_structure());
}

}  // namespace

std::uint64_t count_of(const std::vector<std::vector<std::string>>& rows) {
  return parse_number<std::uint64_t>(rows.at(0).at(0)).value_or(0);
}

Copied Copier::fill(FileSink& sink, const Admitted& query, const CallContext& context) {
  Warehouse::stream(query.under(context), sink);
  return sink.finish();
}

Copied Copier::to_csv(const Admitted& query, TemporaryEngine& temporary, std::string_view name,
                      const CallContext& context) const {
  CsvSink sink(temporary.file(name), max_bytes_);
  return fill(sink, query, context);
}

Copied Copier::to_parquet(const Admitted& query, TemporaryEngine& temporary, std::string_view name,
                          const CallContext& context) const {
  Spool spool(temporary.file(kSpoolName), max_bytes_);
  Copied copied = fill(spool, query, context);
  spool.add_caveats(Spool::Target::kParquet, copied);
  const std::string file = fmt::format("file({}, Parquet)", TemporaryEngine::quoted_file(name));
  // One thread keeps the rows in their order.
  temporary.administer(fmt::format("INSERT INTO FUNCTION {} {} SETTINGS max_threads = 1", file,
                                   select_from(spool, Spool::Target::kParquet)),
                       context);
  copied.row_count = count_of(temporary.administer("SELECT count() FROM " + file, context));
  for (const engine::Column& column : copied.columns) {
    if (column.shape == engine::Shape::kLocalTime) mark_zoneless(temporary.file(name), column.name);
  }
  return copied;
}

Copied Copier::to_table(const Admitted& query, TemporaryEngine& temporary, const std::string& table,
                        const CallContext& context) const {
  Spool spool(temporary.file(kSpoolName), max_bytes_);
  Copied copied = fill(spool, query, context);
  spool.add_caveats(Spool::Target::kTable, copied);
  const std::string name = sql::clickhouse::quote_name(table);
  temporary.administer(fmt::format("CREATE TABLE {} ENGINE = MergeTree ORDER BY tuple() AS {}",
                                   name, select_from(spool, Spool::Target::kTable)),
                       context);
  fs::remove(temporary.file(kSpoolName));
  copied.row_count = count_of(temporary.administer("SELECT count() FROM " + name, context));
  return copied;
}

}  // namespace assay::warehouse
