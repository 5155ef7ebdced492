#include "query/engine/exact/pitfall_sink.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/engine/exact/column_uses.h"
#include "query/engine/exact/mixed_sums.h"
#include "query/engine/exact/standard_forms.h"
#include "query/engine/exact/typed_statement.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::exact {
namespace {

constexpr std::string_view kMakeCopyAgain = " A copy follows such a call once it is made again.";
// Columns that are looked at as stand-ins for a key, and those that are kept. Each that is kept can
// cost a later sum a trial.
constexpr std::size_t kMostCandidates = 100;
constexpr std::size_t kMostStandIns = 8;
// uniq() samples from 65,536 values on.
constexpr std::uint64_t kMostStandInValues = 50'000;

using ColumnNames = std::span<const std::string>;

// Whether `node` gives `name` to something of which `keeps` does not hold.
bool redefines_name(const Syntax& node, const std::string& name,
                    const std::function<bool(const Syntax&)>& keeps = {}) {
  if (is_definition(node)) return false;  // It only names the columns of a part of `using`.
  if (node.is(Syntax::Kind::kAlias, name) && !(keeps && keeps(node))) return true;
  return std::ranges::any_of(
      node.children, [&](const Syntax& child) { return redefines_name(child, name, keeps); });
}

ResultPitfall without_columns(const Pitfall& pitfall) {
  ResultPitfall found{.pitfall = pitfall};
  found.pitfall.key.clear();
  found.pitfall.stand_ins.clear();
  found.pitfall.columns.clear();
  return found;
}

// One that is not of sums goes wherever its columns go unchanged.
std::optional<ResultPitfall> follow_values(const Syntax& statement, const Pitfall& pitfall,
                                           ColumnNames names) {
  const bool is_of_scale =
      pitfall.kind == Pitfall::Kind::kPercents || pitfall.kind == Pitfall::Kind::kFractions;
  // A union that was let through may have brought both scales to one.
  if (is_of_scale && has_node(statement, [](const Syntax& node) {
        return node.kind == Syntax::Kind::kQuery && node.children.size() > 1;
      }))
    return std::nullopt;
  const ColumnUses uses(statement, pitfall.columns);
  ResultPitfall found = without_columns(pitfall);
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (uses.has(names[at]) &&
        !redefines_name(statement, names[at], std::bind_front(&ColumnUses::is_column, &uses)))
      found.columns.push_back(at);
  }
  if (found.columns.empty()) return std::nullopt;
  if (pitfall.kind == Pitfall::Kind::kMergedCodes && !pitfall.cause.ends_with(kMakeCopyAgain))
    found.pitfall.cause += kMakeCopyAgain;
  return found;
}

// Follows one pitfall of sums to a result whose columns are `names`.
class SumFollower {
 public:
  SumFollower(const Syntax& statement, const Query& query, const Pitfall& pitfall,
              KeyedResult keyed, ColumnNames names)
      : statement_(statement),
        query_(query),
        pitfall_(pitfall),
        keyed_(std::move(keyed)),
        names_(names),
        found_(without_columns(pitfall)) {}

  std::vector<ResultPitfall> follow(const Trials& trials) && {
    find_columns();
    if (!is_at_risk()) return {};
    if (!find_key_by_name() && trials.run) look_at_rows(trials);
    if (!is_at_risk()) return {};
    found_.pitfall.is_picked = pitfall_.is_picked || picks_files();
    found_.pitfall.remedy = remedy();
    if (pitfall_.kind == Pitfall::Kind::kLostColumn && !found_.key) return by_own_nulls();
    return {std::move(found_)};
  }

 private:
  bool is_at_risk() const { return counts_rows_ || !found_.columns.empty(); }

  void find_columns() {
    const Flow& flow = keyed_.flow;
    const bool counts_twice = pitfall_.columns.contains("*");
    counts_rows_ = pitfall_.kind == Pitfall::Kind::kFiles && !flow.are_totals &&
                   (pitfall_.columns.empty() || counts_twice);
    // With no columns, it is a pitfall of all.
    if (counts_rows_ && (!counts_twice || flow.is_joined)) return;
    if (counts_rows_) found_.pitfall.columns = {"*"};
    const int count = static_cast<int>(names_.size());
    for (int at = 0; at < count; ++at) {
      if (flow.places.contains(at) || flow.places.contains(at - count) ||
          flow.columns.contains(names_[at]))
        found_.columns.push_back(at);
    }
  }

  // The place of a column of the pitfall's table, if its name alone shows that.
  std::optional<std::size_t> place_by_name(const std::string& name) const {
    const auto found = std::ranges::find(names_, name);
    if (found == names_.end() || query_.tables.size() + query_.inputs.size() != 1 ||
        redefines_name(statement_, name))
      return std::nullopt;
    return found - names_.begin();
  }

  // Returns whether a look at the rows would tell no more.
  bool find_key_by_name() {
    if (!pitfall_.key.empty()) {
      found_.key = place_by_name(pitfall_.key);
      return found_.key.has_value();
    }
    for (const std::string& name : pitfall_.stand_ins) {
      if (const auto place = place_by_name(name)) found_.stand_ins.push_back(*place);
    }
    return pitfall_.stand_ins.empty() || !found_.stand_ins.empty();
  }

  static std::string cell(std::size_t place) { return fmt::format("assay_row.{}", place + 1); }

  std::vector<std::size_t> candidates() const {
    std::vector<std::size_t> places;
    if (pitfall_.kind == Pitfall::Kind::kLostColumn) return places;
    for (std::size_t at = 0; at < names_.size() && places.size() < kMostCandidates; ++at) {
      if (!contains(found_.columns, at)) places.push_back(at);
    }
    return places;
  }

  // Whether the rows mix, whether each of `found_.columns` does, and for each of `candidates`: the
  // rows in which it is not the key, its values, and its pairs with the key.
  std::string survey_sql(std::span<const std::size_t> candidates) const {
    const std::string key = fmt::format("toString({})", cell(names_.size()));
    std::string items = fmt::format("ifNull(uniqUpTo(1)({}), 0)", key);
    for (const std::size_t place : found_.columns) {
      // A lost column is NULL in the very rows that are missed.
      const std::string counts =
          pitfall_.kind == Pitfall::Kind::kLostColumn
              ? "1"
              : fmt::format("ifNull(toString({}), '0') NOT IN ('0', '-0')", cell(place));
      items += fmt::format(", ifNull(uniqUpToIf(1)({}, {}), 0)", key, counts);
    }
    for (const std::size_t place : candidates) {
      items += fmt::format(
          ", countIf(ifNull({0}, '') != ifNull({1}, '')), uniqIf(toString(tuple({2})), "
          "isNotNull({0})), "
          "uniqIf(toString(tuple({2}, {0})), isNotNull({0}))",
          key, key_of_column(pitfall_, fmt::format("toString({})", cell(place))), cell(place));
    }
    return fmt::format("SELECT {} FROM (SELECT tuple(*) AS assay_row FROM ({}\n))", items,
                       keyed_.sql);
  }

  // Finds the key under another name. Failing that, it keeps only the columns in which the rows do
  // mix, and finds stand-ins. If the engine cannot tell, all are taken to mix.
  void look_at_rows(const Trials& trials) {
    const std::vector<std::size_t> places = candidates();
    std::vector<std::string> cells;
    try {
      cells = trials.run(survey_sql(places)).at(0);
    } catch (const Error& error) {
      if (!is_about_statement(error)) throw;
      return;
    }
    std::size_t next = 0;
    const auto take = [&] { return parse_number<std::uint64_t>(cells.at(next++)).value_or(0); };
    const std::uint64_t keys = take();
    std::vector<std::size_t> mixed;
    for (const std::size_t place : found_.columns) {
      if (take() > 1) mixed.push_back(place);
    }
    std::vector<std::pair<std::uint64_t, std::size_t>> stand_ins;
    for (const std::size_t place : places) {
      if (take() == 0 && keys > 0 && !pitfall_.key.empty()) {
        found_.key = place;
        return;
      }
      const std::uint64_t values = take();
      if (take() == values && values <= kMostStandInValues) stand_ins.emplace_back(values, place);
    }
    counts_rows_ = counts_rows_ && keys > 1;
    if (!counts_rows_) found_.columns = std::move(mixed);
    // Those with the fewest values allow the most sums.
    std::ranges::sort(stand_ins);
    stand_ins.resize(std::min(stand_ins.size(), kMostStandIns));
    for (const auto& [values, place] : stand_ins) found_.stand_ins.push_back(place);
  }

  bool picks_files() const {
    return pitfall_.kind == Pitfall::Kind::kFiles && has_node(statement_, [&](const Syntax& node) {
             return node.is(Syntax::Kind::kClause, "where") && has_name(node, pitfall_.key);
           });
  }

  std::string remedy() const {
    using sql::clickhouse::quote_name;
    std::string remedy = pitfall_.remedy;
    if (pitfall_.key.empty()) return remedy;
    if (!found_.key && pitfall_.kind != Pitfall::Kind::kLostColumn)
      return remedy_without_key(pitfall_);
    if (found_.key && names_[*found_.key] != pitfall_.key) {
      remedy.insert(0, fmt::format("{} was copied as {}. ", quote_name(pitfall_.key),
                                   quote_name(names_[*found_.key])));
    }
    if (!remedy.ends_with(kMakeCopyAgain)) remedy += kMakeCopyAgain;
    return remedy;
  }

  // Without the files' names, a lost column's NULLs show which rows lacked it.
  std::vector<ResultPitfall> by_own_nulls() const {
    std::vector<ResultPitfall> each;
    each.reserve(found_.columns.size());
    for (const std::size_t place : found_.columns)
      each.push_back({.pitfall = found_.pitfall, .stand_ins = {place}, .columns = {place}});
    return each;
  }

  const Syntax& statement_;
  const Query& query_;
  const Pitfall& pitfall_;
  KeyedResult keyed_;
  ColumnNames names_;
  ResultPitfall found_;
  bool counts_rows_ = false;  // Whether even a count of the result's rows can be wrong.
};

// `names` is asked only if the pitfall may reach the result.
void follow_sums(const Syntax& statement, const Query& query, const Pitfall& pitfall,
                 const std::function<ColumnNames()>& names, const Trials& trials,
                 std::vector<ResultPitfall>& found) {
  const std::string standard = standardize(statement);
  std::optional<KeyedResult> keyed = write_keyed_result(
      sql::clickhouse::parse_select(standard), query.database, pitfall, trials.run != nullptr);
  if (!keyed) return;
  std::ranges::move(
      SumFollower(statement, query, pitfall, std::move(*keyed), names()).follow(trials),
      std::back_inserter(found));
}

}  // namespace

void PitfallSink::follow(std::vector<Pitfall> pitfalls, const Trials& trials) {
  std::vector<std::string> names;
  const auto ask_names = [&]() -> ColumnNames {
    if (names.empty()) names = trials.column_names();
    return names;
  };
  for (Pitfall& pitfall : pitfalls) {
    // What only warns is not handed on.
    if (pitfall.kind == Pitfall::Kind::kCurrencies && !pitfall.is_of_sums()) continue;
    try {
      if (pitfall.is_of_sums() && trials.run) {
        follow_sums(statement_, query_, pitfall, ask_names, trials, found_);
        continue;
      }
    } catch (const Error& error) {
      // The engine may yet take the statement, once it is rewritten.
      if (!is_about_statement(error)) throw;
    }
    pitfalls_.push_back(std::move(pitfall));
  }
}

void PitfallSink::begin(std::vector<Column> columns) {
  std::vector<std::string> names;
  if (!pitfalls_.empty()) std::ranges::transform(columns, std::back_inserter(names), &Column::name);
  for (const Pitfall& pitfall : std::exchange(pitfalls_, {})) {
    if (pitfall.is_of_sums()) {
      follow_sums(statement_, query_, pitfall, [&] { return ColumnNames(names); }, {}, found_);
    } else if (auto found = follow_values(statement_, pitfall, names)) {
      found_.push_back(std::move(*found));
    }
  }
  mark_pitfalls(found_, columns);
  ForwardingSink::begin(std::move(columns));
}

}  // namespace assay::engine::exact
