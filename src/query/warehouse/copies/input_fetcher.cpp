#include "query/warehouse/copies/input_fetcher.h"

#include <fmt/core.h>

#include <memory>

#include "base/hash.h"
#include "base/text.h"
#include "base/work_folder.h"
#include "query/engine/carried_pitfalls.h"
#include "query/engine/declared_amounts.h"
#include "query/engine/embedded/input_tables.h"
#include "query/engine/exact/typed_statement.h"
#include "query/engine/notices.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/warehouse/collector.h"
#include "query/warehouse/copies/spool.h"
#include "query/warehouse/copies/stored_rows.h"
#include "query/warehouse/inputs.h"

namespace assay::warehouse {
namespace {

constexpr Spool::Target kInputTarget = Spool::Target::kInput;

// Holds one part, and tells the sink of the whole statement which options were applied.
class InputSpool final : public Spool {
 public:
  InputSpool(const fs::path& file, std::uint64_t max_bytes, std::span<const std::string> names,
             RowSink& whole)
      : Spool(file, max_bytes), names_(names), whole_(whole) {
    look_into_arrays();
  }

  void begin(std::vector<engine::Column> columns) override {
    if (!names_.empty() && names_.size() != columns.size()) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("columns has {} names, and the statement gives {} columns.",
                              names_.size(), columns.size()));
    }
    for (std::size_t at = 0; at < names_.size(); ++at) columns[at].name = names_[at];
    Spool::begin(std::move(columns));
  }
  void note_options(const sql::TableName& table, const json::Object& options) override {
    whole_.note_options(table, options);
  }

 private:
  std::span<const std::string> names_;
  RowSink& whole_;
};

// A stored result keeps, as a column's postgres_type, the type that its text stands for.
// `passed_on` are the text columns that `query` takes from its inputs.
void keep_text_columns(const Admitted& query, Scratch& scratch, TextColumns passed_on,
                       engine::RowSink& sink) {
  auto* collector = dynamic_cast<Collector*>(&sink);
  if (collector == nullptr) return;
  collector->annotate_with(
      [&query, &scratch, passed_on = std::move(passed_on)](std::vector<engine::Column>& columns) {
        Copied copied{.columns = columns};
        copied.inherit(passed_on);
        scratch.inherit_text_columns(query, copied);
        for (engine::Column& column : columns) {
          const auto found = std::ranges::find(copied.text_columns, column.name, &TextColumn::name);
          if (found != copied.text_columns.end()) column.postgres_type = found->type;
        }
      });
}

// The fetching for one run of one statement.
class InputFetch {
 public:
  InputFetch(const Admitted& query, Scratch& scratch, fs::path folder, std::uint64_t max_bytes,
             engine::RowSink& sink)
      : query_(query),
        scratch_(scratch),
        folder_(std::move(folder)),
        bytes_left_(max_bytes),
        sink_(sink) {
    fetched_.cleanup = std::shared_ptr<void>(nullptr, [folder = folder_](void*) {
      std::error_code ignored;
      fs::remove_all(folder, ignored);
    });
  }

  void add(const Input& input, bool wants_rows) {
    const sql::TableName table{std::string(engine::embedded::kInputDatabase), random_id("input_")};
    const fs::path file = folder_ / table.table;
    InputSpool spool(file, bytes_left_, input.column_names, sink_);
    Copied copied = fill(spool, input, wants_rows);
    bytes_left_ -= fs::file_size(file);
    for (const std::string& warning : copied.warnings) {
      // Unlike a result, an input keeps its zone.
      if (!warning.starts_with(engine::kUtcNoticeStart))
        sink_.warn(fmt::format("using.{}: {}", input.name, warning));
    }
    for (const std::string& caveat : copied.caveats)
      sink_.warn(fmt::format("using.{}: {}", input.name, caveat));
    std::ranges::move(copied.text_columns, std::back_inserter(text_columns_));
    if (const auto pitfalls = engine::marked_pitfalls(copied.columns); !pitfalls.empty())
      fetched_.amounts.push_back(engine::declare_pitfalls(table, pitfalls));
    for (engine::Column& column : copied.columns)
      fetched_.column_names.push_back(std::move(column.name));
    // The engine's catalog shows the table to everybody, so only the subquery names its columns.
    fetched_.files.push_back({table, file.string(), spool.column_definitions()});
    fetched_.amounts.push_back(engine::declare_amounts(table, spool.amount_scales()));
    // The mark spares the casts a count of lost values: every value has been seen to fit.
    const auto subquery = [&](bool makes_floats) {
      return fmt::format("{}SELECT {} FROM {}", engine::exact::kDefinitionMark,
                         spool.select_list(kInputTarget, makes_floats),
                         sql::clickhouse::quote_table(table));
    };
    fetched_.subqueries.push_back(subquery(/*makes_floats=*/false));
    fetched_.float_subqueries.push_back(subquery(/*makes_floats=*/true));
  }

  FetchedInputs finish() && {
    if (query_.admission().kind != guard::StatementKind::kSelect) return std::move(fetched_);
    TextColumns passed_on = check_text_columns(query_.admission().sql, std::move(text_columns_));
    keep_text_columns(query_, scratch_, passed_on, sink_);
    // A copy of the statement's result gets such columns as plain strings.
    if (auto* copy = dynamic_cast<FileSink*>(&sink_)) copy->inherit(std::move(passed_on));
    return std::move(fetched_);
  }

 private:
  Copied fill(Spool& spool, const Input& input, bool wants_rows) {
    if (input.stored) {
      for (const std::string& warning : input.stored->receipt.warnings) spool.warn(warning);
      replay(*input.stored, spool);
    } else if (input.query && wants_rows) {
      Warehouse::stream(input.query->within(query_), spool);
    } else if (input.query) {
      Warehouse::stream_columns(input.query->within(query_), spool);
    }
    Copied copied = spool.finish();
    spool.add_caveats(kInputTarget, copied);
    if (input.query) scratch_.inherit_text_columns(*input.query, copied);
    for (const engine::Column& column : copied.columns) {
      if (input.stored && !column.postgres_type.empty())
        copied.text_columns.push_back(TextColumn::of_type(column.name, column.postgres_type));
    }
    return copied;
  }

  const Admitted& query_;
  Scratch& scratch_;
  fs::path folder_;
  std::uint64_t bytes_left_;
  engine::RowSink& sink_;
  TextColumns text_columns_;
  FetchedInputs fetched_;
};

}  // namespace

Warehouse::Fetcher make_input_fetcher(const Copier& copier, Scratch& scratch) {
  return [work = std::make_shared<WorkFolder>(copier.launch().work_root),
          max_bytes = copier.max_bytes(),
          &scratch](const Admitted& query, bool wants_rows, engine::RowSink& sink) {
    if (query.inputs() == nullptr) {
      keep_text_columns(query, scratch, {}, sink);
      return FetchedInputs();
    }
    InputFetch fetch(query, scratch, work->subfolder(random_id("inputs-")), max_bytes, sink);
    for (const Input& input : query.inputs()->parts) {
      try {
        fetch.add(input, wants_rows);
      } catch (const Error& error) {
        throw in_input(input.name, error);
      }
    }
    return std::move(fetch).finish();
  };
}

}  // namespace assay::warehouse
