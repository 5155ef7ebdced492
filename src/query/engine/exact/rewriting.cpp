#include "query/engine/exact/rewriting.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "query/engine/clickhouse/dialect.h"
#include "query/engine/exact/rules.h"

namespace assay::engine::exact {
namespace {

// A quotient makes room for a product, which makes room for a quotient.
constexpr int kMostTypeChanges = 4;

bool has_outer_join(const Syntax& node) {
  if (is_definition(node)) return false;
  return (node.kind == Syntax::Kind::kTable && !node.name.empty()) ||
         std::ranges::any_of(node.children, has_outer_join);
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

std::string Rewriting::checked(bool keeps_types) {
  const auto is_narrowing_checked = [this] {
    return has_setting("date_time_overflow_behavior", {"throw"});
  };
  return apply({check_number, check_cast, compare_exactly,
                [&](const Site& site) { return check_date(site, is_narrowing_checked); },
                [&](const Site& site) { return mend_aggregate(site, keeps_types); }});
}

bool Rewriting::retype(const Rule& rule) {
  const std::string changed = apply({rule});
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
    statement_.emplace(sql, mends_joins,
                       [this](std::string probe) { return fetch(std::move(probe)); });
    if (changes == kMostTypeChanges) return;
    std::string changed =
        apply({make_columns_nullable, keep_fraction_exact, widen_other_sum,
               [&](const Site& site) { return make_room_for_decimals(site, has_wide_quotients); }});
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

// Each site gets the first of the rules that changes it.
std::string Rewriting::apply(std::initializer_list<Rule> rules) {
  const auto first_change = [&](const Site& site) -> Rewritten {
    for (const Rule& rule : rules) {
      if (Rewritten made = rule(site)) return made;
    }
    return std::nullopt;
  };
  return std::string(trim(within_size(Rewriter(statement(), first_change).sql())));
}

}  // namespace assay::engine::exact
