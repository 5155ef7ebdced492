#include "query/engine/exact/exact_engine.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/engine/carried_pitfalls.h"
#include "query/engine/declared_amounts.h"
#include "query/engine/exact/final_reads.h"
#include "query/engine/exact/held_sink.h"
#include "query/engine/exact/inlining.h"
#include "query/engine/exact/lost_values.h"
#include "query/engine/exact/pitfall_check.h"
#include "query/engine/exact/pitfall_sink.h"
#include "query/engine/exact/rewriting.h"
#include "query/engine/exact/rules.h"
#include "query/engine/exact/server_code_check.h"
#include "query/engine/exact/standard_forms.h"
#include "query/engine/exact/statement_shape.h"
#include "query/engine/exact/syntax_search.h"
#include "query/engine/forwarding_engine.h"
#include "query/engine/scan_meter.h"
#include "query/engine/table_versions.h"
#include "query/guard/clickhouse/clickhouse_guard.h"

namespace assay::engine::exact {
namespace {

using sql::clickhouse::parse_select;
using Kind = Syntax::Kind;

// From 64 bits to 128, and on to 256.
constexpr int kMostWidenings = 2;
constexpr double kPlanSeconds = 3600;
constexpr std::size_t kMaxPlans = 128;
constexpr std::size_t kMaxPlanBytes = 16 << 10;

// Further on, an error may quote the statement and every alarm in it.
bool raised(const Error& error, std::string_view alarm) {
  return mentions(error, alarm, 40);
}

bool is_overflow(const Error& error) {
  return raised(error, kNumberAlarm) || raised(error, kAmountAlarm) || raised(error, kDateAlarm) ||
         raised(error, "Decimal math overflow");
}

// Whether the server refused to read a statement or to start it, as opposed to failing at its rows.
bool was_not_started(const Error& error) {
  if (is_scan_stop(error)) return false;
  if (error.code() == ErrorCode::kTooLarge)
    return std::string_view(error.what()).find("emory") == std::string_view::npos;
  return is_about_rights(error) ||
         (is_about_statement(error) && error.code() != ErrorCode::kQueryFailed);
}

// Whether each column has a name that rewriting leaves alone, and is not named by its expression.
bool names_its_columns(const Syntax& node) {
  if (node.kind != Kind::kSelect) return names_its_columns(node.children.at(0));
  if (node.clause("subtotals") != nullptr) return false;
  return std::ranges::all_of(node.clause("select")->children, [](const Syntax& item) {
    return item.kind == Kind::kAlias || item.kind == Kind::kName;
  });
}

// A statement as it is first tried, and its columns' names if the rewriting changed them.
struct Plan {
  std::string sql;
  std::vector<std::string> names;
  std::vector<LossCount> loss_counts;
  std::vector<std::optional<Amount>> amounts;  // Of each column.
  std::vector<std::optional<UnitOrigin>> units;
};

Plan make_plan(Rewriting& rewriting, const Syntax& written) {
  Plan plan{rewriting.checked(false),
            {},
            plan_loss_counts(rewriting.statement()),
            rewriting.statement().tree().result_amounts,
            rewriting.statement().tree().result_units};
  if (plan.sql != written.text && !names_its_columns(written))
    plan.names = rewriting.column_names();
  return plan;
}

// Its SQL is empty if the statements of that shape cannot share a plan.
Plan make_shared_plan(const StatementShape& shape, const Query& query, const Run& run,
                      const AmountColumns& amounts) {
  try {
    const Syntax general = parse_select(shape.sql());
    Rewriting rewriting(run, query, standardize(general), /*is_server=*/false, amounts);
    if (StatementShape::has_constant_stand_in(rewriting.statement())) return {};
    return make_plan(rewriting, general);
  } catch (const Error& error) {
    // The caller should hear of their own numbers, not of the stand-ins.
    if (!is_about_statement(error)) throw;
    return {};
  }
}

// All that the plan of `sql` depends on. `version` is that of the query's tables.
std::string plan_key(std::string_view sql, const Query& query, const std::string& version) {
  std::string key;
  const auto add = [&key](std::string_view part) {
    key += fmt::format("{} {}", part.size(), part);
  };
  add(sql);
  add(query.database);
  add(version);
  for (const Parameter& parameter : query.parameters) {
    add(parameter.name);
    add(parameter.text);
  }
  return key;
}

// What has been done so far about a statement's failures.
struct Remedies {
  std::optional<Error> overflow;
  int widenings = 0;
  bool keeps_types = false;
  bool passes_null = false;
  bool keeps_filters_whole = false;
};

// ClickHouse's Parquet reader can lose a condition that stands twice in a WHERE, as in
// `a AND (a OR b)`, and then fails. It does not take apart what identity() holds.
std::string with_whole_filters(const Syntax& node) {
  if (!node.is(Syntax::Kind::kClause, "where")) return node.spliced(with_whole_filters);
  return " WHERE identity(" + with_whole_filters(node.children.at(0)) + ") ";
}

Rule widening_for(const Error& overflow) {
  if (raised(overflow, kAmountAlarm)) return widen_amount;
  return raised(overflow, kDateAlarm) ? widen_date : widen_number;
}

// Returns false when there is none. Throws the overflow that wider types did not mend.
bool find_remedy(const Error& error, Rewriting& rewriting, Remedies& remedies) {
  if (is_overflow(error)) {
    remedies.overflow = explain_overflow(error);
    if (++remedies.widenings <= kMostWidenings && rewriting.retype(widening_for(error)))
      return true;
  } else if (raised(error, "Cannot convert NULL value")) {
    return !remedies.keeps_types && !std::exchange(remedies.passes_null, true) &&
           rewriting.retype(let_cast_pass_null);
  } else if ((raised(error, "Not found column") &&
              !std::exchange(remedies.keeps_filters_whole, true)) ||
             (mentions(error, "Nullable") && !std::exchange(remedies.keeps_types, true))) {
    return true;
  }
  if (remedies.overflow && error.code() == ErrorCode::kQueryFailed) throw Error(*remedies.overflow);
  return false;
}

// Runs `query`, whose SQL is a plan's. `rewriting` is analysed only if the plan fails.
void run_until_it_fits(Query query, Rewriting& rewriting, const Run& run, HeldSink& sink,
                       Remedies& remedies) {
  for (;;) {
    try {
      run(query, sink);
      sink.release();
      return;
    } catch (const Error& error) {
      if (!sink.forget() || !find_remedy(error, rewriting, remedies)) {
        if (raised(error, "assay:")) throw explain_overflow(error);
        throw;
      }
      std::string next = rewriting.checked(remedies.keeps_types);
      if (remedies.keeps_filters_whole) next = with_whole_filters(parse_select(next));
      if (next == query.sql) throw;
      query.sql = std::move(next);
    }
  }
}

Query with_sql(Query query, std::string sql) {
  query.sql = std::move(sql);
  return query;
}

class ExactEngine final : public ForwardingEngine {
 public:
  ExactEngine(std::unique_ptr<Engine> engine, Options options)
      : ForwardingEngine(std::move(engine)), options_(std::move(options)) {}

  void run(const Query& query, RowSink& sink, const CallContext& context) override {
    if (!query.is_select) {
      inner().run(query, sink, context);
      return;
    }
    const Stopwatch stopwatch;
    const std::vector<LossCount> counts = run_select(query, sink, context);
    report_losses(counts, query, stopwatch.seconds(), sink, context,
                  std::bind_front(&ExactEngine::run_derived, this));
  }

  std::optional<std::uint64_t> estimate_scan(const Query& query,
                                             const CallContext& context) override {
    const std::optional<Syntax> written = try_parse(query.sql);
    return inner().estimate_scan(written ? with_sql(query, standardize(*written)) : query, context);
  }

 private:
  // Runs SQL that was put together from parts of an admitted statement. A name can mean another
  // table there, so a guard reads the SQL, and it may read only the tables that were admitted.
  void run_derived(Query query, RowSink& sink, const CallContext& context) {
    guard::Admission admission = guard_->admit(query.sql, query.database, context);
    for (const sql::TableName& table : admission.tables) {
      if (!contains(query.tables, table) &&
          std::ranges::count(query.inputs, table, &InputFile::name) == 0)
        throw Error(ErrorCode::kNotAllowed, "A derived statement reads a further table.");
    }
    query.sql = std::move(admission.sql);
    run_select(std::move(query), sink, context, /*is_derived=*/true);
  }

  // Returns what is left to do about the statement's casts.
  std::vector<LossCount> run_select(Query query, RowSink& result, const CallContext& context,
                                    bool is_derived = false) {
    TableVersions::Pinned pinned =
        versions_ == nullptr ? TableVersions::Pinned() : versions_->pin_tables(query, context);
    const std::string declared = take_declared_amounts(query, pinned.amounts);
    take_declared_pitfalls(query, pinned.pitfalls);
    // An input's table has a new name each time, so its plan would never be found again.
    if (!query.inputs.empty()) pinned.version.reset();
    const Run run = [&](const Query& each, RowSink& rows) {
      if (pinned.run) {
        pinned.run(each, rows, context);
      } else if (each.is_select && options_.reads_final && !each.skips_final) {
        final_reads_.run(each, rows, context);
      } else {
        inner().run(each, rows, context);
      }
    };
    for (const sql::TableName& table : query.tables) definitions_.recheck(table, context);
    const Syntax written = parse(query, run);
    std::string standard = standardize(written);
    PitfallSink sink(result, written, query);
    if (pinned.pitfalls && !is_derived) {
      const Trials trials = trials_of(query, run, context);
      std::vector<Pitfall> pitfalls = pinned.pitfalls(context);
      if (query.hides_values) std::ranges::for_each(pitfalls, leave_out_values);
      check_pitfalls(written, query, pitfalls, trials, sink);
      sink.follow(std::move(pitfalls), trials);
    }
    if (options_.is_server) {
      std::string obstacle;
      if (auto counts = run_inlined(query, written, standard, run, sink, context, obstacle))
        return std::move(*counts);
      server_code_.require_safe(written, query, run, context, obstacle);
    }

    Rewriting rewriting(run, query, std::move(standard), options_.is_server, pinned.amounts);
    // A server's types can change unseen, so its tables have no version.
    Plan plan = pinned.version
                    ? cached_plan(query, written, *pinned.version + declared, rewriting, run)
                    : make_plan(rewriting, written);
    std::vector<std::string> units;
    units.reserve(plan.units.size());
    for (const std::optional<UnitOrigin>& origin : plan.units)
      units.push_back(origin && pinned.units ? origin->unit(pinned.units) : "");
    HeldSink held(sink, std::move(plan.names), std::move(plan.amounts), std::move(units));
    Remedies remedies;
    run_until_it_fits(with_sql(query, std::move(plan.sql)), rewriting, run, held, remedies);
    return std::move(plan.loss_counts);
  }

  // The arguments must outlive them.
  Trials trials_of(const Query& query, const Run& run, const CallContext& context) {
    return {[this, &query, &context](std::string sql) {
              TextRows rows;
              run_select(with_sql(query, std::move(sql)), rows, context, /*is_derived=*/true);
              return rows.rows();
            },
            [this, &query, &run] {
              return Rewriting(run, query, query.sql, options_.is_server).column_names();
            }};
  }

  Syntax parse(const Query& query, const Run& run) const {
    try {
      return parse_select(query.sql);
    } catch (const Error&) {
      // If the engine cannot read it either, its own error says more.
      Rewriting(run, query, query.sql, options_.is_server).column_names();
      throw;
    }
  }

  // Runs the query with the server's definitions written out. Returns nothing if none needs that,
  // or if the server does not take the statement in that form. `obstacle` may then say why.
  std::optional<std::vector<LossCount>> run_inlined(const Query& query, const Syntax& written,
                                                    const std::string& standard, const Run& run,
                                                    RowSink& sink, const CallContext& context,
                                                    std::string& obstacle) {
    std::optional<std::string> inlined;
    std::optional<Rewriting> rewriting;
    Plan plan;
    try {
      inlined = inline_definitions(standard, query.database, definitions_, functions_, context);
      if (!inlined) return std::nullopt;
      plan = make_plan(rewriting.emplace(run, query, *inlined, true), written);
      // A count must name the views, as the tables behind them were not admitted.
      if (!plan.loss_counts.empty())
        plan.loss_counts = plan_loss_counts(Rewriting(run, query, standard, true).statement());
    } catch (const Error& error) {
      if (!is_about_statement(error) && !is_about_rights(error)) throw;
      if (is_about_statement(error)) obstacle = explain_overflow(error).what();
      return std::nullopt;
    }
    server_code_.require_safe(parse_select(*inlined), query, run, context);
    HeldSink held(sink, std::move(plan.names), std::move(plan.amounts));
    Remedies remedies;
    try {
      run_until_it_fits(with_sql(query, std::move(plan.sql)), *rewriting, run, held, remedies);
    } catch (const Error& error) {
      if (remedies.overflow || !held.forget() || !was_not_started(error)) throw;
      if (is_about_statement(error)) obstacle = error.what();
      return std::nullopt;
    }
    return std::move(plan.loss_counts);
  }

  Plan cached_plan(const Query& query, const Syntax& written, const std::string& version,
                   Rewriting& rewriting, const Run& run) {
    const auto cached = [&](std::string_view sql, const auto& make) {
      const std::string key = plan_key(sql, query, version);
      if (std::optional<Plan> known = plans_.find(key)) return std::move(*known);
      Plan plan = make();
      if (std::max(key.size(), plan.sql.size()) <= kMaxPlanBytes) plans_.keep(key, plan);
      return plan;
    };
    if (const StatementShape shape(written); shape.has_stand_ins()) {
      // The first character keeps a shape apart from a statement that is spelled like one.
      Plan plan = cached("#" + shape.sql(),
                         [&] { return make_shared_plan(shape, query, run, rewriting.amounts()); });
      for (LossCount& count : plan.loss_counts) {
        count.cast = shape.with_numbers(count.cast);
        for (std::string& sql : count.statements) sql = shape.with_numbers(sql);
      }
      plan.sql = shape.with_numbers(plan.sql);
      if (!plan.sql.empty()) return plan;
    }
    return cached(written.text, [&] { return make_plan(rewriting, written); });
  }

  Options options_;
  Definitions definitions_{inner()};
  clickhouse::UserFunctions functions_{inner()};
  ServerCodeCheck server_code_{definitions_, functions_, options_.trusted_definitions};
  FinalReads final_reads_{inner(), definitions_};
  std::unique_ptr<guard::Guard> guard_ = guard::clickhouse::make_guard(inner(), {});
  TableVersions* versions_ = dynamic_cast<TableVersions*>(&inner());
  TtlCache<Plan> plans_{kPlanSeconds, kMaxPlans};
};

}  // namespace

std::unique_ptr<Engine> make_engine(std::unique_ptr<Engine> inner, Options options) {
  return std::make_unique<ExactEngine>(std::move(inner), std::move(options));
}

ExactSelect rewrite(Engine& engine, Query query, const CallContext& context) {
  const Run run = [&](const Query& each, RowSink& rows) { engine.run(each, rows, context); };
  AmountColumns amounts;
  take_declared_amounts(query, amounts);
  Rewriting rewriting(run, query, standardize(parse_select(query.sql)), /*is_server=*/false,
                      std::move(amounts));
  return {rewriting.checked(false), rewriting.statement().tree().result_amounts};
}

Error explain_overflow(const Error& error) {
  if (raised(error, kCastAlarm)) {
    return {ErrorCode::kQueryFailed,
            "A value is out of range for the integer type that it is converted to, and would "
            "overflow.",
            "Convert to a wider type, such as Int64 or Int128. INTEGER is 32 bits."};
  }
  if (raised(error, kNestedAlarm)) {
    return {ErrorCode::kQueryFailed,
            "A value inside an array, a tuple or a map is out of range for the type that it is "
            "converted to, would lose digits, or is not a real date.",
            "Convert to a wider type, such as Int64 or Date32, or convert each value by itself."};
  }
  if (raised(error, kDateAlarm)) {
    return {ErrorCode::kQueryFailed,
            "A date is not a real one, or is out of range for its type and would overflow.",
            "Date and DateTime hold about 1970 to 2105: use toDate32 or toDateTime64. For text "
            "that may be no date, use toDate32OrNull."};
  }
  if (!raised(error, kNumberAlarm) && !raised(error, kAmountAlarm)) return error;
  return {ErrorCode::kQueryFailed,
          "A sum, difference or product is out of range for its type, and would overflow.",
          "Convert an operand first, with toInt256(x), toDecimal256(x, 2) or toFloat64(x)."};
}

}  // namespace assay::engine::exact
