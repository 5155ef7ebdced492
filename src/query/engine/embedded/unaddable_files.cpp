// Finds the combined tables whose files are no parts of one whole: a budget beside its actuals, or
// copies of one list.
#include <fmt/core.h>

#include "base/text.h"
#include "query/engine/embedded/table_finder.h"
#include "query/engine/embedded/table_pitfalls.h"
#include "query/files/shapes.h"
#include "query/files/values/column_names.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

// Reading a larger set once more would slow every first answer. Names alone can ask for it.
constexpr std::size_t kMostComparedFiles = 100;
constexpr std::int64_t kMostWhollyComparedBytes = std::int64_t{64} << 20U;
// Beyond this, only a sample of the keys is compared, so that memory does not grow.
constexpr std::int64_t kSampleBytes = std::int64_t{8} << 20U;

bool is_scenario(std::string_view word) {
  return is_one_of(word, {"budget", "actual", "forecast", "plan", "planned", "target", "estimate",
                          "projection", "soll", "ist"});
}

// The words of a name that say what kind of figures it stands for, in the singular.
std::set<std::string> kinds_named(std::string_view name) {
  std::set<std::string> kinds;
  for (std::string& word : files::words_of_name(name)) {
    if (word.ends_with('s') && word != "gross") word.pop_back();
    if (is_scenario(word) ||
        is_one_of(word, {"income", "revenue", "expense", "cost", "sale", "order", "refund",
                         "return", "purchase", "invoice", "payment", "debit", "credit", "deposit",
                         "withdrawal", "gross", "net", "receivable", "payable"}))
      kinds.insert(word);
  }
  return kinds;
}

// A member whose name says that it holds another kind of figures than the first does.
const files::DataFile* member_of_other_kind(const files::DataFile& table) {
  const auto kinds_of = [&](const files::DataFile& member) {
    const std::set<std::string> own = kinds_named(files::data_file_stem(member.path));
    return own.empty() ? kinds_named(table.name.table) : own;
  };
  const std::set<std::string> first = kinds_of(table.members.front());
  const auto found = std::ranges::find_if(table.members, [&](const files::DataFile& member) {
    const std::set<std::string> kinds = kinds_of(member);
    if (!kinds.empty() && !first.empty()) return kinds != first;
    return std::ranges::any_of(kinds.empty() ? first : kinds, is_scenario);
  });
  return found == table.members.end() ? nullptr : &*found;
}

// Compares the rows of a table's files.
class RepeatFinder {
 public:
  explicit RepeatFinder(const TableUnderStudy& table)
      : table_(table), files_(static_cast<double>(table.source.members.size())) {
    for (const files::TableCopy::Column& column : table.columns) {
      const std::string_view type = plain_type(column);
      const bool is_date = type.starts_with("Date");
      if (column.name == files::kFileColumn || !(is_numeric(column) || is_date || type == "String"))
        continue;
      has_dates_ = has_dates_ || is_date;
      names_.push_back(sql::clickhouse::quote_name(column.name));
      if (key_.empty() && files::is_name_of_identifiers(column.name)) key_ = names_.back();
    }
    is_list_ = is_dated_list();
    if (key_.empty() && is_list_ && plain_type(table.columns.front()) == "String")
      key_ = sql::clickhouse::quote_name(table.columns.front().name);
  }

  bool finds_repeats() {
    if (names_.empty() || (table_.source.members.size() > kMostComparedFiles && !is_list_))
      return false;
    bytes_ = size_of(table_.source);
    if (!key_.empty()) {
      const Counts keys = count(key_, key_);
      if (keys.rows > 0 && keys.distinct == keys.rows) return false;
      if (keys.is_unique_in_each_file()) return keys.distinct > 1 && has_repeated_entries(keys);
    }
    // Without a key or a date, one month's rows may well equal another's.
    if (!is_list_ && (!has_dates_ || bytes_ > kMostWhollyComparedBytes)) return false;
    const Counts rows = count(row(), row());
    const double repeats = rows.rows - rows.distinct;
    return rows.is_unique_in_each_file() && repeats > 1 && 2 * repeats >= rows.rows / files_;
  }

 private:
  struct Counts {
    double rows = 0;
    double distinct = 0;
    double distinct_by_file = 0;

    bool is_unique_in_each_file() const { return rows > 0 && distinct_by_file == rows; }
  };

  std::string row() const { return join(names_, ", "); }

  // Of the values of `columns`, in a sample of the values of `sampled`.
  Counts count(const std::string& columns, const std::string& sampled) const {
    const std::vector<double> found = table_.measure(
        fmt::format(
            "count(), uniqExact(cityHash64(tuple({0}))), uniqExact(cityHash64(tuple({0}), {1}))",
            columns, files::kFileColumn),
        fmt::format("cityHash64(tuple({})) % {} = 0", sampled, 1 + (bytes_ / kSampleBytes)));
    return found.empty() ? Counts() : Counts{found.at(0), found.at(1), found.at(2)};
  }

  // A key that comes again may be a month's line for one shop, or a number that starts anew.
  bool has_repeated_entries(const Counts& keys) const {
    const double recurring = keys.rows - keys.distinct;
    if (is_list_ && 2 * recurring >= keys.rows - (keys.rows / files_)) return true;
    const Counts rows = count(row(), key_);
    const double unchanged = rows.rows - rows.distinct;
    return unchanged == recurring || (unchanged > 1 && 2 * unchanged >= recurring);
  }

  // Whether the names tell of a state at each date, and not of what happened in each period.
  bool is_dated_list() const {
    const auto has_column = [&](std::initializer_list<std::string_view> words) {
      return std::ranges::any_of(table_.columns, [&](const files::TableCopy::Column& column) {
        return is_numeric(column) && files::has_word(column.name, words);
      });
    };
    const std::string& name = table_.source.name.table;
    const std::vector<std::string> words = files::words_of_name(name);
    const std::string last = words.empty() ? "" : words.back();
    // A month's file of products or accounts may as well hold what each of them earned.
    const bool has_flows =
        has_column({"amount", "revenue", "sales", "sold", "spend", "debit", "hours"});
    const bool is_state =
        files::has_word(name, {"snapshot", "snapshots", "inventory", "stock", "roster", "balances",
                               "holdings", "headcount", "backlog", "dump"}) ||
        is_one_of(last,
                  {"customers", "clients", "users", "members", "subscribers", "contacts", "people",
                   "employees", "staff", "students", "suppliers", "vendors", "list"}) ||
        (!has_flows && (is_one_of(last, {"accounts", "products", "assets"}) ||
                        has_column({"balance", "stock", "hand", "headcount", "mrr", "arr"})));
    return is_state && std::ranges::all_of(table_.source.members, [](const files::DataFile& each) {
             return period_of_member(each).first > 0;
           });
  }

  const TableUnderStudy& table_;
  double files_;
  std::int64_t bytes_ = 0;
  std::vector<std::string> names_;  // Quoted, as `key_` is.
  std::string key_;
  bool has_dates_ = false;
  bool is_list_ = false;
};

}  // namespace

std::optional<Pitfall> find_files_that_do_not_add_up(const TableUnderStudy& table) {
  const files::DataFile& source = table.source;
  // A program wrote a data set as one table.
  if (source.members.size() < 2 || source.members.front().may_be_empty ||
      table.columns.back().name != files::kFileColumn)
    return std::nullopt;
  Pitfall pitfall{.kind = Pitfall::Kind::kFiles, .key = std::string(files::kFileColumn)};
  const auto remedy = [](const files::DataFile& member) {
    return fmt::format("Add GROUP BY _file, or read one file, as with WHERE _file = {}.",
                       sql::clickhouse::quote_string(member.member_name));
  };
  if (const files::DataFile* other = member_of_other_kind(source)) {
    pitfall.cause = fmt::format(
        "By their names, {} and {} hold different kinds of figures, and this would add them up.",
        source.members.front().member_name, other->member_name);
    pitfall.remedy = remedy(source.members.front());
    return pitfall;
  }
  if (!RepeatFinder(table).finds_repeats()) return std::nullopt;
  pitfall.cause =
      "Its files repeat each other's rows, as snapshots of one list or overlapping downloads do. "
      "So "
      "this would count rows twice.";
  pitfall.remedy = fmt::format(
      "{} To count equal rows once, read FROM (SELECT DISTINCT * EXCEPT (_file) FROM {}).",
      remedy(*std::ranges::max_element(
          source.members, {}, [](const auto& each) { return period_of_member(each).first; })),
      sql::clickhouse::quote_table(source.name));
  return pitfall;
}

}  // namespace assay::engine::embedded
