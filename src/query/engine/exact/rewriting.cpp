#include "query/engine/exact/rewriting.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "query/engine/clickhouse/dialect.h"
#include "query/engine/exact/nan_filters.h"
#include "query/engine/exact/rules.h"
#include "query/engine/exact/syntax_search.h"

namespace assay::engine::exact {
namespace {

// A quotient makes room for a product, which makes room for a quotient.
constexpr int kMostTypeChanges = 4;

bool has_outer_join(const Syntax& node) {
  if (is_definition(node)) return false;
  return (node.kind == Syntax::Kind::kTable && !node.name.empty()) ||
         std::ranges::any_of(node.children, has_outer_join);
}

// Each site gets the first of the rules that changes it.
Rewritten first_change(const Site& site, std::initializer_list<Rule> rules) {
  for (const Rule& rule : rules) {
    if (Rewritten made = rule(site)) return made;
  }
  return std::nullopt;
}

Rewritten change_types(const Site& site, bool has_wide_quotients) {
  return first_change(
      site, {make_columns_nullable, keep_fraction_exact, keep_long_integer_exact, widen_other_sum,
             [&](const Site& each) { return make_room_for_decimals(each, has_wide_quotients); }});
}

}  // namespace

bool mentions(const Error& error, std::string_view text, std::size_t within) {
  return error.code() == ErrorCode::kQueryFailed &&
         std::string_view(error.what()).substr(0, within).find(text) != std::string_view::npos;
}

const TypedStatement& Rewriting::statement() {
  if (!statement_) {
    analyse(sql_, is_server_ && !query_.has_nullable_joins &&
                      has_outer_join(sql::clickhouse::parse_select(sql_)) &&
                      !has_setting("join_use_nulls", {"true", "1"}));
  }
  return statement_.value();
}

Rewritten Rewriting::check(const Site& site, bool keeps_types) {
  const auto is_narrowing_checked = [this] {
    return has_setting("date_time_overflow_behavior", {"throw"});
  };
  return first_change(
      site, {keep_amount_exact, check_number, check_cast, check_nested_cast, compare_exactly,
             [&](const Site& each) { return check_date(each, is_narrowing_checked); },
             [&](const Site& each) { return mend_aggregate(each, keeps_types); }});
}

std::string Rewriting::checked(bool keeps_types) {
  const MarkedTree& tree = statement().tree();
  if (tree.seeks_float_among_decimals ||
      (tree.has_float_decimal_variant && !query_.inputs.empty())) {
    throw Error(ErrorCode::kQueryFailed, "A Float64 and a Decimal have no common type.",
                std::string(kFloatAndDecimalHint));
  }
  const std::string sql = apply([&](const Site& site) { return check(site, keeps_types); });
  return is_server_ ? sql : keep_nan_in_filters(sql);
}

bool Rewriting::can_go_wrong(const Site& site) {
  Rewritten mended = change_types(site, /*has_wide_quotients=*/false);
  if (!mended) mended = check(site, /*keeps_types=*/false);
  if (!mended || *mended == site.whole()) return false;
  const auto is_query = [](const Syntax& node) { return node.kind == Syntax::Kind::kQuery; };
  if (!site.signature.is_constant || has_node(site.node, is_query)) return true;
  // A constant, such as today() - 30, can be tried on its own.
  try {
    const std::string trial =
        fmt::format("SELECT toString({}) = toString{}", *mended, site.whole());
    return fetch(trial).at(0).at(0) != "1";
  } catch (const Error& error) {
    if (!is_about_statement(error)) throw;
    return true;
  }
}

std::vector<std::size_t> Rewriting::doubtful_places(const std::function<bool()>& has_few_rows) {
  const TypedStatement typed(sql_, /*types_outer_joins=*/false,
                             [this](std::string probe) { return fetch(std::move(probe)); });
  std::vector<std::size_t> places;
  Rewriter unchanged(typed, [](const Site& /*site*/) { return Rewritten(); });
  const std::function<void(const Syntax&)> visit = [&](const Syntax& node) {
    std::ranges::for_each(node.children, visit);
    const TypedStatement::Facts* facts = typed.facts(node);
    if (facts == nullptr) return;
    const auto is_doubtful = [&](const Signature& signature) {
      const Site site{node, operation_of(node), signature, *facts, unchanged};
      return !signature.arguments.empty() && !is_modest_total(site, has_few_rows) &&
             can_go_wrong(site);
    };
    if (std::ranges::any_of(typed.signatures(*facts), is_doubtful))
      places.push_back(node.text.data() - typed.root().text.data());
  };
  visit(typed.root());
  return places;
}

bool Rewriting::retype(const Rule& rule) {
  const std::string changed = apply(rule);
  if (changed == statement().root().text) return false;
  try {
    analyse(changed, /*mends_joins=*/false);
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kQueryFailed) throw;
    return false;
  }
}

std::vector<std::string> Rewriting::column_names() {
  std::vector<std::string> names;
  for (auto& column : fetch(clickhouse::dialect().dry_run(query_.sql)))
    names.push_back(std::move(column.at(0)));
  return names;
}

void Rewriting::analyse(const std::string& sql, bool mends_joins) {
  try {
    settle_types(sql, mends_joins, /*has_wide_quotients=*/false);
  } catch (const Error& error) {
    if (!mentions(error, "is out of bounds")) throw;
    settle_types(sql, mends_joins, /*has_wide_quotients=*/true);
  }
}

// Analyses `sql`, and again after each rule that changes types.
void Rewriting::settle_types(std::string sql, bool mends_joins, bool has_wide_quotients) {
  for (int changes = 0;; ++changes, mends_joins = false) {
    statement_.emplace(
        sql, mends_joins, [this](std::string probe) { return fetch(std::move(probe)); }, amounts_);
    if (changes == kMostTypeChanges) return;
    std::string changed =
        apply([&](const Site& site) { return change_types(site, has_wide_quotients); });
    if (changed == trim(sql)) return;
    sql = std::move(changed);
  }
}

// With the query's database and tables, which decide the settings that it runs under.
std::vector<std::vector<std::string>> Rewriting::fetch(std::string sql) {
  Query own = query_;
  own.sql = std::move(sql);
  own.is_select = false;
  own.max_cell_bytes = std::size_t{16} << 20U;
  TextRows rows;
  run_(own, rows);
  return rows.rows();
}

bool Rewriting::has_setting(const std::string& name,
                            std::initializer_list<std::string_view> values) {
  if (!is_server_) return true;
  const auto [known, is_new] = settings_.try_emplace(name);
  if (is_new) known->second = fetch(fmt::format("SELECT getSetting('{}')", name)).at(0).at(0);
  return is_one_of(known->second, values);
}

std::string Rewriting::apply(const Rule& rule) {
  return std::string(trim(within_size(Rewriter(statement(), rule).sql())));
}

}  // namespace assay::engine::exact
