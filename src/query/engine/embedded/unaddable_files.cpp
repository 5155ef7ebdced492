// Finds the combined tables whose files are no parts of one whole: a budget beside its actuals, or
// copies of one list.
#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "query/engine/embedded/table_finder.h"
#include "query/engine/embedded/table_pitfalls.h"
#include "query/files/shapes.h"
#include "query/files/values/balance_names.h"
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

bool is_of_several_periods(const files::DataFile& table) {
  const auto start = [](const files::DataFile& each) { return period_of_member(each).first; };
  return std::ranges::all_of(table.members, [&](const auto& each) { return start(each) > 0; }) &&
         std::ranges::any_of(table.members, [&](const auto& each) {
           return start(each) != start(table.members.front());
         });
}

// Compares the rows of a table's files.
class RepeatFinder {
 public:
  enum class Repeats : std::uint8_t { kNone, kEqualTransactions, kOther };

  explicit RepeatFinder(const TableUnderStudy& table)
      : table_(table),
        files_(static_cast<double>(table.source.members.size())),
        bytes_(size_of(table.source)) {
    for (const files::TableCopy::Column& column : table.columns) {
      if (column.name != files::kFileColumn) add_column(column);
    }
    is_list_ = is_list();
  }

  // The columns that hold a state of the same things at each file's date. "*" stands for the
  // number of rows.
  std::set<std::string> find_balances() const {
    if (!is_of_several_periods(table_.source)) return {};
    std::set<std::string> balances;
    for (const auto& [name, accrual] : measures_) {
      if (is_balance(accrual)) balances.insert(name);
    }
    if (is_list_ || (!balances.empty() && balances.size() == measures_.size()))
      balances.insert("*");
    if (!balances.empty() && !has_recurring_keys()) balances.clear();
    return balances;
  }

  Repeats find_repeats() const {
    // A person's pay or a customer's fee may well be the same each month.
    const bool has_transactions =
        has_dates_ || has_transaction_ids_ || (has_bare_id_ && !has_names_);
    if (names_.empty() || !(has_transactions || is_list_) ||
        (table_.source.members.size() > kMostComparedFiles && !is_list_))
      return Repeats::kNone;
    const Repeats equal = is_list_ ? Repeats::kOther : Repeats::kEqualTransactions;
    if (!key_.empty()) {
      const Counts keys = count(key_, key_);
      if (keys.rows > 0 && keys.distinct == keys.rows) return Repeats::kNone;
      if (keys.is_unique_in_each_file()) return compare_entries(keys, equal);
    }
    if (!is_list_ && (!has_dates_ || bytes_ > kMostWhollyComparedBytes)) return Repeats::kNone;
    const Counts rows = count(row(), row());
    const double repeats = rows.rows - rows.distinct;
    return rows.is_unique_in_each_file() && repeats > 1 && 2 * repeats >= rows.rows / files_
               ? equal
               : Repeats::kNone;
  }

  bool is_named_as_list() const { return is_list_; }

 private:
  struct Counts {
    double rows = 0;
    double distinct = 0;
    double distinct_by_file = 0;

    bool is_unique_in_each_file() const { return rows > 0 && distinct_by_file == rows; }
  };

  void add_column(const files::TableCopy::Column& column) {
    const std::string_view type = plain_type(column);
    const bool is_date = type.starts_with("Date");
    if (!is_numeric(column) && !is_date && type != "String") return;
    const std::string& quoted = names_.emplace_back(sql::clickhouse::quote_name(column.name));
    has_dates_ = has_dates_ || type.starts_with("DateTime") ||
                 (is_date && !files::is_name_of_standing_dates(column.name));
    has_names_ = has_names_ || files::has_word(column.name, {"name", "employee"});
    if (files::is_name_of_identifiers(column.name)) {
      const bool is_transaction = files::is_name_of_transaction_ids(column.name);
      if (key_.empty()) {
        has_bare_id_ = files::words_of_name(column.name).size() == 1 &&
                       !files::has_word(column.name, {"sku", "email"});
      }
      // A bare id is the row's own, and an order_id beside it refers to another table's.
      if (key_.empty() || (is_transaction && !has_transaction_ids_ && !has_bare_id_)) key_ = quoted;
      has_transaction_ids_ = has_transaction_ids_ || is_transaction;
    } else if (is_numeric(column)) {
      measures_[column.name] = files::accrual_of_column(column.name);
    } else if (!is_date && !files::is_name_of_dates(column.name) &&
               !files::has_word(column.name, {"period"})) {
      labels_.push_back(quoted);
    }
  }

  bool has_measure(files::Accrual wanted) const {
    return std::ranges::any_of(measures_, [&](const auto& each) { return each.second == wanted; });
  }

  bool is_list() const {
    const auto has_column = [&](std::initializer_list<std::string_view> words) {
      return std::ranges::any_of(
          measures_, [&](const auto& each) { return files::has_word(each.first, words); });
    };
    const std::string& name = table_.source.name.table;
    if (files::is_name_of_list(name) ||
        (has_transaction_ids_ && has_column({"overdue", "outstanding"})))
      return true;
    // A month's file of products or accounts may as well hold what each of them earned.
    const std::vector<std::string> words = files::words_of_name(name);
    return !words.empty() && is_one_of(words.back(), {"accounts", "products", "assets"}) &&
           !has_column({"amount", "revenue", "sales", "sold", "spend", "debit", "hours"});
  }

  bool is_balance(files::Accrual accrual) const {
    if (accrual == files::Accrual::kBalance) return true;
    if (!is_list_) return false;
    // An invoice that is still open comes again with all that was paid on it.
    if (has_transaction_ids_ || accrual == files::Accrual::kUnknown) return true;
    return accrual == files::Accrual::kPosting && !has_measure(files::Accrual::kBalance);
  }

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

  // Each month's new loans have balances too, and those do add up.
  bool has_recurring_keys() const {
    if (key_.empty() && labels_.empty()) return true;
    const std::string& key = key_.empty() ? labels_.front() : key_;
    Counts keys = count(key, key);
    if (key_.empty() && labels_.size() > 1 && !keys.is_unique_in_each_file())
      keys = count(join(labels_, ", "), join(labels_, ", "));
    const double listed = keys.distinct_by_file;
    const double recurring = listed - keys.distinct;
    return recurring > 0 &&
           ((is_list_ && (has_transaction_ids_ || keys.is_unique_in_each_file())) ||
            2 * recurring >= listed - (listed / files_));
  }

  // A key that comes again may be a number that starts anew.
  Repeats compare_entries(const Counts& keys, Repeats if_equal) const {
    if (keys.distinct <= 1) return Repeats::kNone;
    const double recurring = keys.rows - keys.distinct;
    const Counts rows = count(row(), key_);
    const double unchanged = rows.rows - rows.distinct;
    if (unchanged == recurring) return if_equal;
    return unchanged > 1 && 2 * unchanged >= recurring ? Repeats::kOther : Repeats::kNone;
  }

  const TableUnderStudy& table_;
  double files_;
  std::int64_t bytes_;
  std::vector<std::string> names_;  // Quoted, as `labels_` and `key_` are.
  std::vector<std::string> labels_;
  std::string key_;
  std::map<std::string, files::Accrual> measures_;
  bool has_dates_ = false;
  bool has_transaction_ids_ = false;
  bool has_bare_id_ = false;
  bool has_names_ = false;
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
  pitfall.remedy = remedy(*std::ranges::max_element(
      source.members, {}, [](const auto& each) { return period_of_member(each).first; }));
  const RepeatFinder finder(table);
  std::set<std::string> balances = finder.find_balances();
  // A list's unchanged rows are no sign that its flows were downloaded twice.
  const auto repeats = finder.is_named_as_list() && !balances.empty() ? RepeatFinder::Repeats::kNone
                                                                      : finder.find_repeats();
  if (repeats == RepeatFinder::Repeats::kNone) {
    if (balances.empty()) return std::nullopt;
    pitfall.columns = std::move(balances);
    pitfall.cause =
        "Its files repeat each other's entries, each with its balance or state at another date. So "
        "this would count them twice.";
    return pitfall;
  }
  pitfall.cause =
      "Its files repeat each other's rows, as copies of one list or overlapping downloads do. So "
      "this would count rows twice.";
  if (repeats == RepeatFinder::Repeats::kEqualTransactions) {
    pitfall.remedy += fmt::format(
        " To count equal rows once, read FROM (SELECT DISTINCT * EXCEPT (_file) FROM {}).",
        sql::clickhouse::quote_table(source.name));
  }
  return pitfall;
}

}  // namespace assay::engine::embedded
