#include "query/warehouse/scan_limits.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "query/engine/scan_meter.h"
#include "query/policy/enforcer.h"
#include "query/warehouse/scan_budget.h"

namespace assay::warehouse {
namespace {

// To three digits.
double in_gigabytes(double bytes) {
  return parse_number<double>(fmt::format("{:.3g}", bytes / kBytesPerGb)).value_or(0);
}

std::string readable_scan(double bytes) {
  std::size_t unit = 0;
  constexpr std::array kUnits = {"bytes", "kB", "MB", "GB", "TB", "PB"};
  for (; bytes >= 999.5 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, kUnits.at(unit));
}

// The bytes that a statement reads tell of rows that its caller may not see, and of small groups.
bool hides_sizes(const policy::Access& access, const CallContext& context) {
  return !context.database_role().empty() ||
         std::ranges::any_of(access.rules(), [](const auto& rule) { return !rule.rows.empty(); }) ||
         std::ranges::any_of(access.limit_rules(), [](const auto& rule) {
           return rule.limits.min_group_size.has_value();
         });
}

// With `is_coarse`, rounded up to a tenth of the budget.
double shown_left(const ScanBudget& budget, bool is_coarse) {
  const auto left = static_cast<double>(budget.left());
  const double tenth = static_cast<double>(budget.bytes()) / 10;
  return is_coarse && left > 0 ? std::ceil(left / tenth) * tenth : left;
}

// The columns by which the engine can skip rows, as far as the caller may know of them.
std::vector<std::string> key_columns(const engine::TableDescription& table) {
  std::vector<std::string> keys;
  for (const std::string& note : table.notes) {
    std::string_view rest = note;
    if (std::ranges::none_of(
            std::array{"Sorted by ", "Partitioned by ", "Indexed by ", "PRIMARY KEY ", "UNIQUE "},
            [&](const char* start) { return consume(rest, start); }))
      continue;
    const std::string words = fmt::format(" {} ", rest);
    for (const engine::ColumnDescription& column : table.columns) {
      const std::size_t size = column.name.size();
      std::size_t at = words.find(column.name, 1);
      while (at != std::string::npos &&
             (is_word_char(words[at - 1]) || is_word_char(words[at + size])))
        at = words.find(column.name, at + 1);
      if (at != std::string::npos && !contains(keys, column.name)) keys.push_back(column.name);
    }
  }
  return keys;
}

std::string scan_advice(const Source& source, const policy::Access& access,
                        const engine::Query& statement, const CallContext& context) {
  constexpr std::size_t kMostTables = 5;
  std::string advice;
  for (std::size_t at = 0; at < std::min(statement.tables.size(), kMostTables); ++at) {
    const sql::TableName& table = statement.tables[at];
    try {
      std::vector<std::string> keys = key_columns(source.engine->describe(table, context));
      // No index serves a filter on a hash or a mask.
      const policy::TableView view = access.view(source.name, table);
      std::erase_if(keys,
                    [&](const std::string& key) { return view.columns.contains(to_lower(key)); });
      if (!keys.empty()) {
        advice += fmt::format("A filter on {} skips rows of {} unread. ", join(keys, " or "),
                              table.text());
      }
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
    }
  }
  return advice +
         "Read less: filter to a narrower range, name only the columns that you need, or use a "
         "table of totals.";
}

// One statement under its caller's limits.
class LimitedScan {
 public:
  LimitedScan(const Source& source, store::Store& store, const policy::Access& access,
              engine::Query& statement, const CallContext& context)
      : source_(source), access_(access), statement_(statement), context_(context) {
    if (context.caller() != nullptr)
      budgets_ = ScanBudget::all_for(store, access, source.name, *context.caller());
    if (const auto most = access.limits(source.name).max_scan_gb)
      most_ = static_cast<std::int64_t>(engine::whole_bytes(*most * kBytesPerGb));
  }

  void run(const std::function<void()>& run_statement) {
    begin();
    try {
      run_statement();
    } catch (const Error& error) {
      settle();
      if (engine::is_scan_stop(error)) throw refusal(tightest_, std::nullopt);
      throw;
    }
    settle();
  }

 private:
  void begin() {
    std::int64_t limit = most_;
    for (const ScanBudget& budget : budgets_) {
      const std::int64_t left = budget.left();
      if (left >= limit) continue;
      limit = left;
      tightest_ = &budget;
    }
    // A plan or a dry run has the limit too, since ClickHouse runs some subqueries to make one.
    statement_.max_scan_bytes = static_cast<std::uint64_t>(std::max<std::int64_t>(limit, 1));
    if (!budgets_.empty())
      statement_.scanned_bytes = std::make_shared<std::atomic<std::uint64_t>>(0);
    if (statement_.is_select && limit == 0 && tightest_ != nullptr) throw used_up(*tightest_);
    const auto estimate = static_cast<std::int64_t>(this->estimate());
    if (estimate > limit) throw refusal(estimate > most_ ? nullptr : tightest_, estimate);
    // Charged beforehand, so that parallel statements cannot spend the same bytes.
    for (std::size_t at = 0; at < budgets_.size(); ++at) {
      if (budgets_[at].reserve(estimate)) continue;
      for (std::size_t earlier = 0; earlier < at; ++earlier) budgets_[earlier].charge(-estimate);
      throw refusal(&budgets_[at], estimate);
    }
    reserved_ = estimate;
  }

  std::uint64_t estimate() const {
    try {
      return source_.engine->estimate_scan(statement_, context_).value_or(0);
    } catch (const Error& error) {
      // A view's subquery was run for the plan.
      if (!engine::is_scan_stop(error)) throw;
      for (const ScanBudget& budget : budgets_)
        budget.charge(static_cast<std::int64_t>(statement_.max_scan_bytes));
      throw refusal(tightest_, std::nullopt);
    }
  }

  void settle() const {
    const std::uint64_t scanned = statement_.scanned_bytes ? statement_.scanned_bytes->load() : 0;
    if (scanned == 0) return;
    for (const ScanBudget& budget : budgets_)
      budget.charge(static_cast<std::int64_t>(scanned) - reserved_);
  }

  static std::string name_of(const ScanBudget& budget) {
    return fmt::format("daily scan budget of {}{} (daily_scan_gb in {})",
                       readable_scan(static_cast<double>(budget.bytes())),
                       budget.source().empty() ? "" : " on the source " + budget.source(),
                       budget.rule());
  }

  static Error used_up(const ScanBudget& budget) {
    return {
        ErrorCode::kTooLarge,
        fmt::format("Your {} is used up. It resets at {}.", name_of(budget), budget.resets_at()),
        "Stored results can still be read with get_result. An admin can raise the budget."};
  }

  // `budget` is null for the limit of one statement. Without an estimate, it was stopped.
  Error refusal(const ScanBudget* budget, std::optional<std::int64_t> estimate) const {
    const bool is_coarse = statement_.hides_values || hides_sizes(access_, context_);
    std::string message = "The query was stopped, and gives no rows: it read more than";
    if (estimate) {
      message = is_coarse ? "The query would read more than"
                          : fmt::format("The query would read about {}, which is more than",
                                        readable_scan(static_cast<double>(*estimate)));
    }
    if (budget == nullptr) {
      message += fmt::format(" your scan limit of {} for one query (max_scan_gb).",
                             readable_scan(static_cast<double>(most_)));
    } else {
      message += fmt::format(" is left of your {}. It resets at {}.", name_of(*budget),
                             budget->resets_at());
    }
    return {ErrorCode::kTooLarge, message, scan_advice(source_, access_, statement_, context_)};
  }

  const Source& source_;
  const policy::Access& access_;
  engine::Query& statement_;
  const CallContext& context_;
  std::vector<ScanBudget> budgets_;
  std::int64_t most_ = INT64_MAX;
  const ScanBudget* tightest_ = nullptr;  // Null unless one has less left than most_.
  std::int64_t reserved_ = 0;
};

}  // namespace

void run_within_scan_limits(const Source& source, store::Store& store, engine::Query& statement,
                            const CallContext& context, const std::function<void()>& run) {
  const auto access = source.policy ? source.policy->access(context) : nullptr;
  const policy::Limits limits = access ? access->limits(source.name) : policy::Limits();
  // A write cannot be refused once it has been made.
  if ((limits.max_scan_gb || limits.daily_scan_gb) && !statement.may_write) {
    LimitedScan(source, store, *access, statement, context).run(run);
  } else {
    run();
  }
}

json::Object scan_limits_status(const Source& source, store::Store& store,
                                const CallContext& context) {
  json::Object status;
  if (!source.policy || context.caller() == nullptr) return status;
  const auto access = source.policy->access(context);
  if (const auto most = access->limits(source.name).max_scan_gb) status["max_scan_gb"] = *most;
  const bool is_coarse = hides_sizes(*access, context);
  double least = HUGE_VAL;
  for (const ScanBudget& budget :
       ScanBudget::all_for(store, *access, source.name, *context.caller())) {
    const double left = shown_left(budget, is_coarse);
    if (left >= least) continue;
    least = left;
    status["daily_scan_gb"] = static_cast<double>(budget.bytes()) / kBytesPerGb;
    status["left_today_gb"] = in_gigabytes(left);
    status["resets_at"] = budget.resets_at();
  }
  return status;
}

}  // namespace assay::warehouse
