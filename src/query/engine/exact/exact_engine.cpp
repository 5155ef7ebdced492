#include "query/engine/exact/exact_engine.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/engine/exact/final_reads.h"
#include "query/engine/exact/held_sink.h"
#include "query/engine/exact/rules.h"
#include "query/engine/exact/standard_forms.h"
#include "query/engine/forwarding_engine.h"
#include "query/engine/table_versions.h"

namespace assay::engine::exact {
namespace {

using sql::clickhouse::parse_select;
using Kind = Syntax::Kind;

// A quotient makes room for a product, which makes room for a quotient.
constexpr int kMostTypeChanges = 4;
// From 64 bits to 128, and on to 256.
constexpr int kMostWidenings = 2;
constexpr double kPlanSeconds = 3600;
constexpr std::size_t kMaxPlans = 128;
constexpr std::size_t kMaxPlanBytes = 16 << 10;

bool mentions(const Error& error, std::string_view text, std::size_t within = SIZE_MAX) {
  return error.code() == ErrorCode::kQueryFailed &&
         std::string_view(error.what()).substr(0, within).find(text) != std::string_view::npos;
}

// Further on, an error may quote the statement and every alarm in it.
bool raised(const Error& error, std::string_view alarm) {
  return mentions(error, alarm, 40);
}

bool is_overflow(const Error& error) {
  return raised(error, kNumberAlarm) || raised(error, kDateAlarm) ||
         raised(error, "Decimal math overflow");
}

bool has_outer_join(const Syntax& node) {
  return (node.kind == Kind::kTable && !node.name.empty()) ||
         std::ranges::any_of(node.children, has_outer_join);
}

// Whether each column has a name that rewriting leaves alone, and is not named by its expression.
bool names_its_columns(const Syntax& node) {
  if (node.kind != Kind::kSelect) return names_its_columns(node.children.at(0));
  if (node.clause("subtotals") != nullptr) return false;
  return std::ranges::all_of(node.clause("select")->children, [](const Syntax& item) {
    return item.kind == Kind::kAlias || item.kind == Kind::kName;
  });
}

// One query on its way through the rules.
class Rewriting {
 public:
  Rewriting(Engine& engine, const Query& query, bool is_server, const CallContext& context)
      : engine_(engine), query_(query), is_server_(is_server), context_(context) {}

  // Analyses `sql`, and again after each rule that changes types.
  void analyse(const std::string& sql, bool has_outer_join) {
    const bool mends_joins = has_outer_join && !query_.has_nullable_joins &&
                             !has_setting("join_use_nulls", {"true", "1"});
    try {
      settle_types(sql, mends_joins, /*has_wide_quotients=*/false);
    } catch (const Error& error) {
      if (!mentions(error, "is out of bounds")) throw;
      settle_types(sql, mends_joins, /*has_wide_quotients=*/true);
    }
  }

  std::string checked(bool keeps_types) {
    const auto is_narrowing_checked = [this] {
      return has_setting("date_time_overflow_behavior", {"throw"});
    };
    return apply({check_number, check_cast, compare_exactly,
                  [&](const Site& site) { return check_date(site, is_narrowing_checked); },
                  [&](const Site& site) { return mend_aggregate(site, keeps_types); }});
  }

  // Applies a rule that changes types. Returns false if it changes nothing, or if some function
  // does not take the new types.
  bool retype(const Rule& rule) {
    const std::string changed = apply({rule});
    if (changed == statement_->root().text) return false;
    try {
      analyse(changed, false);
      return true;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kQueryFailed) throw;
      return false;
    }
  }

  std::vector<std::string> column_names(const std::string& sql) {
    std::vector<std::string> names;
    for (auto& column : fetch(engine_.dialect().dry_run(sql)))
      names.push_back(std::move(column.at(0)));
    return names;
  }

 private:
  void settle_types(std::string sql, bool mends_joins, bool has_wide_quotients) {
    for (int changes = 0;; ++changes, mends_joins = false) {
      statement_.emplace(sql, mends_joins,
                         [this](std::string probe) { return fetch(std::move(probe)); });
      if (changes == kMostTypeChanges) return;
      std::string changed = apply(
          {make_columns_nullable, keep_fraction_exact, widen_other_sum,
           [&](const Site& site) { return make_room_for_decimals(site, has_wide_quotients); }});
      if (changed == sql) return;
      sql = std::move(changed);
    }
  }

  // With the query's database and tables, which decide the settings that it runs under.
  std::vector<std::vector<std::string>> fetch(std::string sql) {
    Query own = query_;
    own.sql = std::move(sql);
    own.is_select = false;
    own.max_cell_bytes = std::size_t{16} << 20U;
    return engine_.fetch(own, context_);
  }

  bool has_setting(const std::string& name, std::initializer_list<std::string_view> values) {
    if (!is_server_) return true;
    const auto [known, is_new] = settings_.try_emplace(name);
    if (is_new) known->second = fetch(fmt::format("SELECT getSetting('{}')", name)).at(0).at(0);
    return is_one_of(known->second, values);
  }

  // Each site gets the first of the rules that changes it.
  std::string apply(std::initializer_list<Rule> rules) {
    const auto first_change = [&](const Site& site) -> Rewritten {
      for (const Rule& rule : rules) {
        if (Rewritten made = rule(site)) return made;
      }
      return std::nullopt;
    };
    return std::string(trim(within_size(Rewriter(*statement_, first_change).sql())));
  }

  Engine& engine_;
  const Query& query_;
  bool is_server_;
  const CallContext& context_;
  std::optional<TypedStatement> statement_;
  std::map<std::string, std::string> settings_;
};

class ExactEngine final : public ForwardingEngine {
 public:
  ExactEngine(std::unique_ptr<Engine> engine, Options options)
      : ForwardingEngine(std::move(engine)), options_(options), final_reads_(inner()) {}

  void run(const Query& query, RowSink& sink, const CallContext& context) override {
    if (!query.is_select) {
      inner().run(query, sink, context);
      return;
    }
    const std::optional<std::string> key = key_of(query);
    if (key && run_as_before(*key, query, sink, context)) return;

    const Syntax written = parse(query, context);
    Rewriting rewriting(inner(), query, options_.is_server, context);
    rewriting.analyse(standardize(written), has_outer_join(written));
    Query exact = query;
    exact.sql = rewriting.checked(false);
    Plan plan{exact.sql};
    if (exact.sql != written.text && !names_its_columns(written))
      plan.names = rewriting.column_names(query.sql);
    HeldSink held(sink, plan.names);
    if (key && plan.sql.size() <= kMaxPlanBytes && key == key_of(query))
      plans_.keep(*key, std::move(plan));
    run_until_it_fits(rewriting, exact, held, context);
    held.release();
  }

 private:
  // A statement as it is first tried, and its columns' names if the rewriting changed them.
  struct Plan {
    std::string sql;
    std::vector<std::string> names;
  };

  // All that a rewriting depends on. A server's types can change unseen, so it has no key.
  std::optional<std::string> key_of(const Query& query) const {
    if (versions_ == nullptr || query.sql.size() > kMaxPlanBytes) return std::nullopt;
    const std::optional<std::string> version = versions_->version_of(query.tables);
    if (!version) return std::nullopt;
    json::Array parts = {*version, query.database, to_hex(query.sql)};
    for (const Parameter& parameter : query.parameters) {
      if (parameter.text.size() > kMaxPlanBytes) return std::nullopt;
      parts.emplace_back(to_hex(parameter.text));
    }
    return json::write(parts);
  }

  // Returns false when there is no such plan, or when it fails in a way that others may not.
  bool run_as_before(const std::string& key, Query query, RowSink& sink,
                     const CallContext& context) {
    std::optional<Plan> plan = plans_.find(key);
    if (!plan) return false;
    query.sql = std::move(plan->sql);
    HeldSink held(sink, std::move(plan->names));
    try {
      run_with_final(std::move(query), held, context);
    } catch (const Error& error) {
      if (!held.forget() || (!is_overflow(error) && !mentions(error, "Nullable")))
        throw_explained(error);
      return false;
    }
    held.release();
    return true;
  }

  Syntax parse(const Query& query, const CallContext& context) {
    try {
      return parse_select(query.sql);
    } catch (const Error&) {
      // If the engine cannot read it either, its own error says more.
      Rewriting(inner(), query, options_.is_server, context).column_names(query.sql);
      throw;
    }
  }

  // FINAL comes last, so that a view which it writes out keeps its author's meaning.
  void run_with_final(Query query, RowSink& sink, const CallContext& context) {
    if (options_.reads_final && !query.skips_final) {
      FinalReads::Rewrite rewrite = final_reads_.add_final(std::move(query.sql), query, context);
      query.sql = std::move(rewrite.sql);
      for (const sql::TableName& table : rewrite.tables) {
        // The caller may have no right to hear of a table behind a view.
        sink.warn(fmt::format(
            "{} was read as FINAL, so rows that it has yet to replace or merge are not counted "
            "twice. To read every stored row, call with final: false.",
            contains(query.tables, table) ? table.text() : "A table behind a view"));
      }
    }
    inner().run(query, sink, context);
  }

  // What has been done so far about a statement's failures.
  struct Remedies {
    std::optional<Error> overflow;
    int widenings = 0;
    bool keeps_types = false;
    bool passes_null = false;
  };

  void run_until_it_fits(Rewriting& rewriting, Query& query, HeldSink& sink,
                         const CallContext& context) {
    for (Remedies remedies;;) {
      try {
        run_with_final(query, sink, context);
        return;
      } catch (const Error& error) {
        if (!sink.forget() || !find_remedy(error, rewriting, remedies)) throw_explained(error);
        std::string next = rewriting.checked(remedies.keeps_types);
        if (next == query.sql) throw;
        query.sql = std::move(next);
      }
    }
  }

  // Returns false when there is none. Throws the overflow that wider types did not mend.
  static bool find_remedy(const Error& error, Rewriting& rewriting, Remedies& remedies) {
    if (is_overflow(error)) {
      remedies.overflow = explain_overflow(error);
      const Rule widen = raised(error, kDateAlarm) ? widen_date : widen_number;
      if (++remedies.widenings <= kMostWidenings && rewriting.retype(widen)) return true;
    } else if (raised(error, "Cannot convert NULL value")) {
      return !remedies.keeps_types && !std::exchange(remedies.passes_null, true) &&
             rewriting.retype(let_cast_pass_null);
    } else if (mentions(error, "Nullable") && !std::exchange(remedies.keeps_types, true)) {
      return true;
    }
    if (remedies.overflow && error.code() == ErrorCode::kQueryFailed)
      throw Error(*remedies.overflow);
    return false;
  }

  // From a catch block, so that any other error keeps its class.
  [[noreturn]] static void throw_explained(const Error& error) {
    if (raised(error, "assay:")) throw explain_overflow(error);
    throw;
  }

  Options options_;
  FinalReads final_reads_;
  TableVersions* versions_ = dynamic_cast<TableVersions*>(&inner());
  TtlCache<Plan> plans_{kPlanSeconds, kMaxPlans};
};

}  // namespace

std::unique_ptr<Engine> make_engine(std::unique_ptr<Engine> inner, Options options) {
  return std::make_unique<ExactEngine>(std::move(inner), options);
}

std::string rewrite(Engine& engine, const Query& query, const CallContext& context) {
  Rewriting rewriting(engine, query, false, context);
  rewriting.analyse(standardize(parse_select(query.sql)), false);
  return rewriting.checked(false);
}

Error explain_overflow(const Error& error) {
  if (raised(error, kCastAlarm)) {
    return {ErrorCode::kQueryFailed,
            "A value is out of range for the integer type that it is converted to, and would "
            "overflow.",
            "Convert to a wider type, such as Int64 or Int128. INTEGER is 32 bits."};
  }
  if (raised(error, kDateAlarm)) {
    return {ErrorCode::kQueryFailed,
            "A date is not a real one, or is out of range for its type and would overflow.",
            "Date and DateTime hold about 1970 to 2105: use toDate32 or toDateTime64. For text "
            "that may be no date, use toDate32OrNull."};
  }
  if (!raised(error, kNumberAlarm)) return error;
  return {ErrorCode::kQueryFailed,
          "A sum, difference or product is out of range for its type, and would overflow.",
          "Convert an operand first, with toInt256(x), toDecimal256(x, 2) or toFloat64(x)."};
}

}  // namespace assay::engine::exact
