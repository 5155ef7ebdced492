#include <fmt/core.h>

#include <set>
#include "base/finally.h"
#include "base/text.h"
#include "query/engine/postgres/connection.h"
#include "query/sql/postgres/quoting.h"
#include "query/warehouse/copies/scratch_backend.h"

namespace assay::warehouse {
namespace {

using engine::Shape;
using engine::postgres::Connection;
using sql::postgres::quote_name;

// The text format of COPY.
class CopySink final : public FileSink {
 public:
  using FileSink::FileSink;

  bool prefers_postgres_text() const override { return true; }

  Copied finish() override {
    Copied copied = FileSink::finish();
    for (const engine::Column& column : columns()) {
      if (column.postgres_type.empty() && column.shape == Shape::kText && !is_plain_text(column))
        note_text(column, copied);
    }
    return copied;
  }

  std::string definitions() const {
    constexpr auto kTypes =
        std::to_array<const char*>({"text", "boolean", "bigint", "float8", "numeric", "date",
                                    "timestamptz", "timestamp", "uuid", "bytea", "jsonb"});
    std::vector<std::string> items;
    for (const engine::Column& column : columns()) {
      const char* type = wide_.contains(items.size())
                             ? "numeric"
                             : kTypes.at(static_cast<std::size_t>(column.shape));
      items.push_back(quote_name(column.name) + " " +
                      (column.postgres_type.empty() ? type : column.postgres_type));
    }
    return join(items, ", ");
  }

 private:
  void encode(std::span<const engine::Cell> cells, std::string& out) override {
    for (std::size_t index = 0; index < cells.size(); ++index) {
      const Shape shape =
          columns()[index].postgres_type.empty() ? columns()[index].shape : Shape::kText;
      std::string text = shape == Shape::kNested ? cells[index].json : cells[index].text();
      if (cells[index].is_null()) {
        out += "\\N\t";
        continue;
      }
      if (shape == Shape::kBytes) text.front() = '\\';
      if (shape == Shape::kInteger && !parse_number<std::int64_t>(text)) wide_.insert(index);
      sql::postgres::refuse_nul(text);
      for (const char c : text) {
        if (c == '\\' || c == '\t' || c == '\n' || c == '\r') out += '\\';
        out += c == '\n' ? 'n' : c == '\r' ? 'r' : c;
      }
      out += '\t';
    }
    out.back() = '\n';
  }

  std::set<std::size_t> wide_;
};

class PostgresBackend final : public ScratchBackend {
 public:
  PostgresBackend(engine::postgres::Address address, std::string schema, Copier copier)
      : address_(std::move(address)), schema_(std::move(schema)), copier_(std::move(copier)) {}

  std::string place() const override {
    const std::string& described = address_.describe();
    const std::size_t user_end = described.find('@');
    return (user_end == std::string::npos ? described
                                          : "postgres://" + described.substr(user_end + 1)) +
           "/" + schema_;
  }

  bool has_foreign(const std::string& name, const CallContext& context) override {
    Connection connection(address_, context);
    const Finally stop([&] { connection.settle(); });
    const auto comments = connection.ask(
        "SELECT COALESCE(pg_catalog.obj_description(c.oid, 'pg_class'), '') FROM "
        "pg_catalog.pg_class c "
        "JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = $1 AND "
        "c.relname = $2",
        std::array{schema_.c_str(), name.c_str()}, context);
    return !comments.empty() && comments.front().at(0) != kScratchMark;
  }

  Copied put(const std::string& name, const Admitted& query, bool replaces,
             const CallContext& context) override {
    WorkFolder folder(copier_.launch().work_root);
    const fs::path file = folder.path() / "spool";
    CopySink sink(file, copier_.max_bytes());
    Copied copied = Copier::fill(sink, query, context);

    Connection connection(address_, context);
    const Finally stop([&] { connection.settle(); });
    const auto run = [&](const std::string& sql) { return connection.ask(sql, {}, context); };
    const std::string table = sql::postgres::quote_table({schema_, name});
    run("BEGIN");
    make_schema(connection, context);
    if (replaces) run("DROP TABLE IF EXISTS " + table);
    run(fmt::format("CREATE TABLE {} ({})", table, sink.definitions()));
    connection.copy_in(
        fmt::format("COPY {} FROM STDIN", table),
        [&](const auto& send) { read_in_chunks(file, send); }, context);
    run(fmt::format("COMMENT ON TABLE {} IS '{}'", table, kScratchMark));
    run("ANALYZE " + table);
    run("COMMIT");
    return copied;
  }

  void begin(const GrowingTable& table, const CallContext& context) override {
    std::vector<std::string> columns;
    columns.reserve(table.columns.size());
    for (const GrowingTable::Column& column : table.columns) {
      constexpr std::size_t kMaxNameBytes = 63;
      if (column.name.size() > kMaxNameBytes)
        throw Error(ErrorCode::kInvalidArgument,
                    "PostgreSQL would cut the column name " + abbreviate(column.name) + ".",
                    "Use a shorter one.");
      columns.push_back(fmt::format("{} {}", quote_name(column.name), column.postgres_type()));
    }
    Connection connection(address_, context);
    const Finally stop([&] { connection.settle(); });
    const std::string name = sql::postgres::quote_table({schema_, table.name});
    connection.ask("BEGIN", {}, context);
    make_schema(connection, context);
    connection.ask(fmt::format("CREATE TABLE {} ({})", name, join(columns, ", ")), {}, context);
    connection.ask(fmt::format("COMMENT ON TABLE {} IS '{}'", name, kScratchMark), {}, context);
    connection.ask("COMMIT", {}, context);
  }

  void append(const std::string& name, const Part& part, const CallContext& context) override {
    Connection connection(address_, context);
    const Finally stop([&] { connection.settle(); });
    const auto run = [&](const std::string& sql) { return connection.ask(sql, {}, context); };
    const std::string table = sql::postgres::quote_table({schema_, name});
    run("BEGIN ISOLATION LEVEL READ COMMITTED");
    // It waits for the commit of a process that has died, and lets readers by.
    run(fmt::format("LOCK TABLE {} IN EXCLUSIVE MODE", table));
    if (!part.may_be_there ||
        std::cmp_less(count_of(run("SELECT count(*) FROM " + table)), part.end_row))
      connection.copy_in(
          fmt::format("COPY {} FROM STDIN", table), [&](const auto& send) { send(part.lines()); },
          context);
    run("COMMIT");
  }

  void drop(const std::string& name, const CallContext& context) override {
    Connection connection(address_, context);
    const Finally stop([&] { connection.settle(); });
    connection.ask("DROP TABLE IF EXISTS " + sql::postgres::quote_table({schema_, name}), {},
                   context);
  }

 private:
  void make_schema(Connection& connection, const CallContext& context) const {
    if (connection
            .ask("SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = $1",
                 std::array{schema_.c_str()}, context)
            .empty())
      connection.ask("CREATE SCHEMA " + quote_name(schema_), {}, context);
  }

  engine::postgres::Address address_;
  std::string schema_;
  Copier copier_;
};

}  // namespace

std::unique_ptr<ScratchBackend> make_postgres_backend(engine::postgres::Address address,
                                                      std::string database, Copier copier) {
  return std::make_unique<PostgresBackend>(std::move(address), std::move(database),
                                           std::move(copier));
}

}  // namespace assay::warehouse
