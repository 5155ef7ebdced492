#include "features/reports/figures/passed_claim.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "features/reports/figures/format.h"

namespace assay::reports {
namespace {

// Where a typed number stands in the results.
struct TypedSource {
  Decimal number;
  std::string result_id;  // Empty when it stands nowhere.
  std::string place;
};
using TypedSources = std::multimap<double, TypedSource>;

// A copy may drop digits after the cents, as long as it keeps four.
bool is_copy_of(const Decimal& typed, const Decimal& cell) {
  const int magnitude = static_cast<int>(cell.digits.size()) + cell.exponent;
  return rounded(cell, std::max({2, typed.scale(), 4 - magnitude})) == typed;
}

void offer(TypedSources& sources, const Decimal& cell, const ResultTable& table,
           const std::function<std::string()>& place) {
  const double value = cell.to_double().value_or(0);
  const double reach = std::abs(value) / 1000;
  for (auto near = sources.lower_bound(value - reach);
       near != sources.end() && near->first <= value + reach; ++near) {
    TypedSource& source = near->second;
    if (!source.result_id.empty() || !is_copy_of(source.number, cell)) continue;
    source.result_id = table.receipt().id;
    source.place = place();
  }
}

void find_sources(TypedSources& sources, const ResultTable& table) {
  for (std::size_t column = 0; column < table.width(); ++column) {
    for (std::size_t row = 0; row < table.size(); ++row) {
      if (const auto cell = table.number(row, column))
        offer(sources, *cell, table,
              [&] { return fmt::format("{} in row {}", table.name(column), row + 1); });
    }
  }
  if (!table.receipt().truncated)
    offer(sources, Decimal::parse(std::to_string(table.size())).value(), table,
          [] { return std::string("the number of rows"); });
}

std::vector<Decimal> typed_in(const json::Value& claim) {
  std::vector<Decimal> numbers;
  if (const json::Array* typed = json::member(claim, "typed").if_array()) {
    for (const json::Value& each : *typed)
      numbers.push_back(Decimal::parse(json::text_of(each)).value());
  }
  return numbers;
}

// Adds to `shown` where each typed number stands. False if one stands nowhere.
bool show_sources(const json::Value& claim, const TypedSources& sources, json::Object& shown) {
  for (const Decimal& number : typed_in(claim)) {
    const auto [first, last] = sources.equal_range(number.to_double().value_or(0));
    const TypedSource& source = std::find_if(first, last, [&](const auto& each) {
                                  return each.second.number == number;
                                })->second;
    if (source.result_id.empty()) return false;
    shown.at("formula").as_string().append(
        fmt::format("; {} is {} of {}", number.text(), source.place, source.result_id));
    json::Array& ids = shown.at("result_ids").as_array();
    if (!contains(ids, json::Value(source.result_id))) ids.emplace_back(source.result_id);
  }
  return true;
}

}  // namespace

std::vector<PassedClaim> supported_claims(const json::Array& passed, const Tables& tables) {
  TypedSources sources;
  for (const json::Value& claim : passed) {
    for (const Decimal& number : typed_in(claim))
      sources.emplace(number.to_double().value_or(0), TypedSource{number});
  }
  for (const auto& [id, table] : tables.all()) {
    if (!sources.empty()) find_sources(sources, table);
  }
  std::vector<PassedClaim> claims;
  for (const json::Value& claim : passed) {
    json::Object shown = {{"label", claim.at("label")},
                          {"formula", claim.at("working")},
                          {"result_ids", claim.at("result_ids")}};
    // The claimed value itself supports nothing: a tolerance may have let it be 10% off.
    const auto add = [&](const char* key) {
      const json::Value& text = json::member(claim, key);
      shown["computed"] = text;
      if (const auto number = Decimal::parse(json::text_of(text)))
        claims.push_back({number->to_double().value_or(0), shown});
    };
    add("check_value");
    if (json::member(claim, "typed").is_array() && show_sources(claim, sources, shown))
      add("computed");
  }
  return claims;
}

}  // namespace assay::reports
