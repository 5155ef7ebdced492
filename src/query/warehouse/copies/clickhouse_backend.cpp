#include <fmt/core.h>

#include <fcntl.h>
#include "base/finally.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "query/engine/remote/client.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/warehouse/copies/scratch_backend.h"
#include "query/warehouse/copies/spool.h"

namespace assay::warehouse {
namespace {

constexpr std::size_t kConnections = 4;

class ClickHouseBackend final : public ScratchBackend {
 public:
  ClickHouseBackend(engine::remote::Endpoint endpoint, std::string database, Copier copier)
      : client_(std::move(endpoint), kConnections),
        database_(std::move(database)),
        copier_(std::move(copier)) {}

  std::string place() const override {
    return fmt::format("clickhouse://{}/{}", client_.endpoint().server.address(), database_);
  }

  bool has_foreign(const std::string& name, const CallContext& context) override {
    using sql::clickhouse::quote_string;
    return !run(fmt::format("SELECT 1 FROM system.tables WHERE database = {} AND name = {} AND "
                            "comment != {}",
                            quote_string(database_), quote_string(name),
                            quote_string(kScratchMark)),
                context)
                .empty();
  }

  Copied put(const std::string& name, const Admitted& query, bool replaces,
             const CallContext& context) override {
    WorkFolder folder(copier_.launch().work_root);
    const fs::path file = folder.path() / "spool";
    Spool spool(file, copier_.max_bytes());
    Copied copied = Copier::fill(spool, query, context);
    spool.add_caveats(Spool::Target::kTable, copied);

    make_database(context);
    const std::string draft_name = random_id("_assay_draft_");
    const std::string draft = quoted(draft_name);
    const std::string select = spool.select_list(Spool::Target::kTable);
    const Finally tidy([&] { drop_quietly(draft_name); });
    run(fmt::format("CREATE TABLE {} ENGINE = MergeTree ORDER BY tuple() AS (SELECT {} FROM "
                    "null({})) COMMENT '{}'",
                    draft, select, spool.quoted_structure(), kScratchMark),
        context);
    if (fs::file_size(file) > 0) {
      run(fmt::format("INSERT INTO {} SELECT {} FROM input({}) FORMAT RowBinary", draft, select,
                      spool.quoted_structure()),
          context, file);
    }
    copied.row_count = count_of(run("SELECT count() FROM " + draft, context));
    const bool exchanges = replaces && count_of(run("EXISTS TABLE " + quoted(name), context)) == 1;
    run(exchanges ? fmt::format("EXCHANGE TABLES {} AND {}", draft, quoted(name))
                  : fmt::format("RENAME TABLE {} TO {}", draft, quoted(name)),
        context);
    return copied;
  }

  void begin(const GrowingTable& table, const CallContext& context) override {
    using sql::clickhouse::quote_name;
    std::vector<std::string> columns;
    columns.reserve(table.columns.size());
    for (const GrowingTable::Column& column : table.columns)
      columns.push_back(quote_name(column.name) + " " + column.clickhouse_type());
    make_database(context);
    // Nothing is ever replaced, but Cerebro's callers read such tables with FINAL.
    run(fmt::format("CREATE TABLE {} ({}) ENGINE = ReplacingMergeTree({}) ORDER BY ({}) SETTINGS "
                    "non_replicated_deduplication_window = 100 COMMENT '{}'",
                    quoted(table.name), join(columns, ", "), quote_name(table.columns.back().name),
                    join(table.key, ", "), kScratchMark),
        context);
  }

  void append(const std::string& name, const Part& part, const CallContext& context) override {
    if (part.may_be_there &&
        std::cmp_greater_equal(count_of(run("SELECT count() FROM " + quoted(name), context)),
                               part.end_row))
      return;
    WorkFolder folder(copier_.launch().work_root);
    const fs::path file = folder.path() / "part";
    write_all(open_file(file, O_WRONLY | O_CREAT | O_EXCL).get(), part.lines(), "a scratch table");
    // The token covers an insert that outlived its process, and lands after that count.
    run(fmt::format("INSERT INTO {} SETTINGS async_insert = 0, insert_deduplication_token = '{}' "
                    "FORMAT TabSeparated",
                    quoted(name), part.first_row),
        context, file);
  }

  void drop(const std::string& name, const CallContext& context) override {
    run("DROP TABLE IF EXISTS " + quoted(name), context);
  }

 private:
  void make_database(const CallContext& context) {
    if (count_of(run("EXISTS DATABASE " + sql::clickhouse::quote_name(database_), context)) == 0)
      run("CREATE DATABASE IF NOT EXISTS " + sql::clickhouse::quote_name(database_), context);
  }

  std::string quoted(const std::string& name) const {
    return sql::clickhouse::quote_table({database_, name});
  }

  std::vector<std::vector<std::string>> run(std::string sql, const CallContext& context,
                                            const fs::path& upload = {}) {
    engine::TextRows rows;
    // Behind a load balancer, a count may be asked of a replica that lacks the last insert.
    client_.run({.sql = std::move(sql), .may_write = true},
                {{"select_sequential_consistency", "1"}}, rows, context, upload);
    return rows.rows();
  }

  void drop_quietly(const std::string& name) {
    constexpr double kSeconds = 5;
    try {
      drop(name, CallContext().with_timeout(kSeconds));
    } catch (const std::exception& error) {
      log::warn(fmt::format("The draft table {} may be left over. {}", quoted(name), error.what()));
    }
  }

  engine::remote::Client client_;
  std::string database_;
  Copier copier_;
};

}  // namespace

std::unique_ptr<ScratchBackend> make_clickhouse_backend(engine::remote::Endpoint endpoint,
                                                        std::string database, Copier copier) {
  return std::make_unique<ClickHouseBackend>(std::move(endpoint), std::move(database),
                                             std::move(copier));
}

}  // namespace assay::warehouse
