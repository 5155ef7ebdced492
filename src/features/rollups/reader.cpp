#include "features/rollups/reader.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "base/time.h"
#include "features/snapshots/translation.h"
#include "query/warehouse/copies/translated_mark.h"
#include "query/warehouse/copy_age.h"
#include "query/warehouse/grouping.h"
#include "query/warehouse/origin_rules.h"

namespace assay::rollups {
namespace {

Error would_differ(const std::string& cause) {
  return {ErrorCode::kInvalidArgument, cause};
}

// The receipt is the source's: it outlasts the rollup's tables, and running it again checks them.
void as_from_source(warehouse::Receipt& receipt, const warehouse::Admitted& source) {
  receipt.sql = source.request().sql;
  receipt.source = source.request().source;
  receipt.database = source.request().database;
  receipt.tables = source.tables();
  receipt.origins = source.origins();
  receipt.rules = warehouse::rules_of(receipt.origins);
  std::erase_if(receipt.warnings, [](const std::string& warning) {
    return warning.find(warehouse::kSnapshotPrefix) != std::string::npos;
  });
}

void take_types(std::span<engine::Column> columns, std::span<const engine::Column> wanted) {
  if (!std::ranges::equal(columns, wanted, {}, &engine::Column::shape, &engine::Column::shape))
    throw would_differ("Its values would have other types.");
  for (std::size_t at = 0; at < columns.size(); ++at) {
    engine::Column& own = columns[at];
    // A total that has outgrown the source's type would get a wider one there too.
    if (wanted[at].has_clickhouse_type && (own.type.find("Int128") != std::string::npos ||
                                           own.type.find("Int256") != std::string::npos))
      continue;
    engine::Column typed = wanted[at];
    typed.name = std::move(own.name);
    if (own.meaning.unit.empty()) own.meaning.unit = typed.meaning.unit;
    typed.meaning = std::move(own.meaning);
    typed.pitfalls = std::move(own.pitfalls);
    own = std::move(typed);
  }
}

json::Object fields_of(const Choice& choice) {
  return {{"name", choice.name}, {"as_of", format_instant(choice.as_of)}};
}

// A failure of the rollup sends the query to the source, unless the call itself is over.
void rethrow_if_over(const Error& error, const CallContext& context) {
  if (error.code() == ErrorCode::kCancelled) throw Error(error);
  context.check();
}

}  // namespace

// Admitting the source's statement applies all that the caller is held to. The rollup's is admitted
// only while the caller sees the tables that it was read from just as its builder did.
Reader::Statements Reader::admit(warehouse::QueryRequest request, const std::string& sql,
                                 const Choice& choice, const CallContext& context) const {
  warehouse::Admitted source = warehouse_.admit(request, context);
  if (warehouse::has_group_limit(source))
    throw would_differ("Under min_group_size, the source's own rows are counted.");
  const warehouse::Source& reader = scratch_.reader();
  request.sql = sql;
  request.grouping = nullptr;
  request.defers_receipt = true;
  request.compiled->warnings = {notice_of(choice)};
  std::ranges::copy(source.admission().warnings, std::back_inserter(request.compiled->warnings));
  if (choice.snapshots.front().is_from_postgres) {
    std::string rejection;
    const auto translation =
        snapshots::translate(sql, {}, choice.snapshots, reader.scope.scratch, rejection);
    if (!translation || translation->keeps_fraction)
      throw would_differ("Its copy would not compute this query as PostgreSQL does.");
    request.sql = fmt::format("{} {}", warehouse::kTranslatedMark, translation->sql);
  }
  warehouse::Admitted rollup = warehouse_.admit(reader, std::move(request), context);
  for (const sql::TableName& table : rollup.admission().tables) {
    if (!sql::is_constant_table(table) &&
        std::ranges::count(choice.snapshots, table.table, &snapshots::Snapshot::table) == 0)
      throw would_differ("The query reads a further table.");
  }
  return {std::move(source), std::move(rollup)};
}

// Filters change no type, so queries that differ only in those share one question. It lets no row
// pass, so that its warnings tell nothing of one caller's rows to another.
Heading Reader::heading_at_source(const semantic::Compilation& compilation,
                                  const CallContext& context) {
  Plan plan = compilation.plan;
  plan.result.limit.reset();
  plan.result.offset = 0;
  for (semantic::Step& step : plan.steps) step.select.conditions = {semantic::verbatim("1 = 0")};
  const std::string sql = semantic::sql_of(plan, *compilation.dialect);
  const std::string key =
      sha256(fmt::format("{} {} {}", compilation.source, context.database_role(), sql));
  return headings_.get(key, [&] {
    return Heading::of(admit_whole(warehouse_, compilation.source, sql,
                                   as_builder(context, context.database_role())));
  });
}

std::string Reader::notice_of(const Choice& choice) const {
  const warehouse::Origin newest{.source = scratch_.reader().name,
                                 .tables = {scratch_.name_of(choice.snapshots.back().table)}};
  std::vector<std::string> sentences = {
      fmt::format("Answered from the rollup {}, as of {}.", choice.name,
                  format_instant(choice.as_of)),
      choice.newer, warehouse::changes_since_copy(warehouse_, warehouse_.trace({&newest, 1}))};
  std::erase(sentences, "");
  return join(sentences, " ");
}

void Reader::run(semantic::Answered& answered, const Choice& choice, semantic::Runner::Caps caps,
                 const Caller& caller, const CallContext& context) {
  const semantic::Compilation& compilation = answered.compilation;
  const sql::Dialect& dialect = *compilation.dialect;
  Statements rows =
      admit(compilation.request(), semantic::sql_of(choice.plan, dialect), choice, context);
  const Heading heading = heading_at_source(compilation, context);
  for (const std::string& warning : heading.warnings) rows.rollup.warn(warning);
  warehouse::Result result =
      warehouse_.execute(rows.rollup, caps.rows, caller, warehouse_.limits().reply_bytes / 2);
  take_types(result.receipt.columns, heading.columns);
  as_from_source(result.receipt, rows.source);
  if (caps.is_limit && !compilation.query.limit) {
    result.receipt.sql =
        warehouse_.source(compilation.source)
            .engine->dialect()
            .with_limit(result.receipt.sql, std::min(caps.rows, warehouse_.limits().max_rows));
  }
  if (compilation.query.wants_total) {
    const Statements count = admit(compilation.count_request(),
                                   semantic::count_sql_of(choice.plan, dialect), choice, context);
    warehouse::Result total = warehouse_.execute(count.rollup, 1, caller);
    as_from_source(total.receipt, count.source);
    warehouse_.receipts().save(total, caller);
    answered.total = std::move(total);
  }
  warehouse_.receipts().save(result, caller);
  answered.result = std::move(result);
  answered.rollup = fields_of(choice);
}

bool Reader::answer(semantic::Answered& answered, semantic::Runner::Caps caps, const Caller& caller,
                    const CallContext& context) {
  const Choices choices =
      choose(rollups_, answered.compilation, scratch_.reader().scope.scratch, context);
  for (const Choice& choice : choices.usable) {
    try {
      run(answered, choice, caps, caller, context);
      return true;
    } catch (const Error& error) {
      rethrow_if_over(error, context);
      log::debug(fmt::format("The rollup {} was passed over. {}", choice.name, error.what()));
    }
  }
  return false;
}

json::Object Reader::explain(const semantic::Compilation& compilation, const CallContext& context) {
  constexpr std::size_t kMostShown = 20;
  Choices choices = choose(rollups_, compilation, scratch_.reader().scope.scratch, context);
  if (choices.usable.empty() && choices.rejected.empty()) return {};
  json::Value chosen;
  for (const Choice& choice : choices.usable) {
    try {
      admit(compilation.request(), semantic::sql_of(choice.plan, *compilation.dialect), choice,
            context);
      chosen = fields_of(choice);
      break;
    } catch (const Error& error) {
      rethrow_if_over(error, context);
      // A refusal may name what is hidden from the caller.
      choices.rejected.emplace_back(
          choice.name, error.code() == ErrorCode::kNotAllowed
                           ? "You may not read just the rows and values that it was built from."
                           : abbreviate(error.what(), 200));
    }
  }
  json::Array rejected;
  for (const auto& [name, reason] : choices.rejected) {
    if (rejected.size() < kMostShown)
      rejected.push_back(json::Object{{"name", name}, {"reason", reason}});
  }
  return {{"rollup", std::move(chosen)}, {"rejected_rollups", std::move(rejected)}};
}

}  // namespace assay::rollups
