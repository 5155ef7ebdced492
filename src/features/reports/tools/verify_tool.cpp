#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "features/reports/figures/citation.h"
#include "features/reports/figures/format.h"
#include "features/reports/figures/formula.h"
#include "features/reports/tools/context.h"
#include "toolkit/queries.h"

namespace assay::reports {
namespace {

using mcp::Call;

constexpr std::size_t kMaxClaims = 50;

struct VerifyArguments {
  std::string claims_json;
  json::Array claims;
  std::string analysis_id;
};

Decimal number_of(const json::Value& value, std::string_view name) {
  const auto number = Decimal::parse(value.is_string() ? std::string(trim(json::text_of(value)))
                                                       : json::write(value));
  if (!number)
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} must be a plain number, such as 1360.5.", abbreviate(name)));
  return *number;
}

// How many decimals a number was written with. Of the zeros that end a JSON number, all that is
// left is that it was no integer.
int places_in(const json::Value& value, const Decimal& number) {
  const std::string_view text = trim(json::text_of(value));
  const std::size_t point = text.find('.');
  std::string_view decimals = point == std::string_view::npos ? "" : text.substr(point + 1);
  const auto written = static_cast<int>(consume_digits(decimals).size());
  return std::max({number.scale(), decimals.empty() ? written : 0, value.is_double() ? 1 : 0});
}

// One claim, and what its checks have found so far.
class Check {
 public:
  Check(const json::Value& claim, const warehouse::Warehouse& warehouse, Call& call)
      : claim_(claim),
        warehouse_(warehouse),
        call_(call),
        tables_(warehouse, call.caller, call.context) {}

  json::Object run() {
    reply_ = {{"label", abbreviate(text("label"), 200)},
              {"status", "unverifiable"},
              {"value", nullptr},
              {"computed", nullptr}};
    bool is_incomplete = false;
    try {
      check_fields();
      claimed_ = number_of(json::member(claim_, "value"), "value");
      reply_["value"] = claimed_.text();
      if (!text("formula").empty()) check_formula();
      if (!text("check_query").empty()) check_query();
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      is_incomplete = true;
      findings_.push_back(abbreviate(error.with_hint(), 400));
    }
    if (has_failed_) {
      reply_["status"] = "mismatch";
    } else if (has_passed_ && !is_incomplete) {
      reply_["status"] = "pass";
      tables_.cite();
      if (!typed_.empty() && !reply_.contains("check_value"))
        findings_.emplace_back(
            "It supports a figure only in a report whose results hold each number in typed.");
    } else if (!is_incomplete) {
      findings_.emplace_back(
          "There is nothing to check: give a formula that computes, a cited cell or a "
          "check_query.");
    }
    json::Array& ids = reply_["result_ids"].emplace_array();
    for (const auto& [id, table] : tables_.all()) ids.emplace_back(id);
    json::Array& typed = reply_["typed"].emplace_array();
    for (const Decimal& number : typed_) typed.emplace_back(number.text());
    reply_["message"] = join(findings_, " ");
    reply_["working"] = abbreviate(join(working_, "; "), 500);
    return std::move(reply_);
  }

 private:
  std::string text(std::string_view key) const {
    return std::string(trim(json::text_of(json::member(claim_, key))));
  }

  void check_fields() const {
    const std::vector<std::string> known = {"label",        "value",        "formula",
                                            "components",   "check_query",  "check_database",
                                            "check_source", "tolerance_pct"};
    if (!claim_.is_object()) throw Error(ErrorCode::kInvalidArgument, "A claim must be an object.");
    for (const auto& field : claim_.get_object()) {
      if (!contains(known, std::string_view(field.key())))
        throw Error(ErrorCode::kInvalidArgument,
                    "A claim has no field " + abbreviate(field.key()) + ".",
                    nearest_hint(field.key(), known));
    }
  }

  Decimal component(const std::string& name) {
    const json::Value& given = json::member(json::member(claim_, "components"), name);
    if (given.is_null())
      throw Error(ErrorCode::kInvalidArgument, "components has no " + abbreviate(name) + ".");
    std::string_view citation = trim(json::text_of(given));
    if (!consume(citation, "{{") || !citation.ends_with("}}")) {
      Decimal number = number_of(given, name);
      working_.push_back(fmt::format("{} = {} (as typed)", name, number.text()));
      typed_.push_back(number);
      return number;
    }
    const CellPlace cell =
        find_cell(Directive::parse(citation.substr(0, citation.size() - 2)), tables_);
    const auto number = cell.table->number(cell.row, cell.column);
    if (!number)
      throw Error(ErrorCode::kInvalidArgument,
                  "The cell that " + abbreviate(name) + " cites holds no number.");
    working_.push_back(
        fmt::format("{} = {} (from {})", name, number->text(), cell.table->receipt().id));
    return *number;
  }

  // Whether the claim is `value` rounded to the claim's own decimals. Zero says too little for
  // that.
  bool is_rounding_of(const Decimal& value) const {
    return !claimed_.digits.empty() &&
           rounded(value, places_in(json::member(claim_, "value"), claimed_)) == claimed_;
  }

  void judge(const char* what, const char* field, const Decimal& value, bool agrees) {
    reply_[field] = agrees;
    (agrees ? has_passed_ : has_failed_) = true;
    findings_.push_back(fmt::format("{} gives {}{}.", what, value.text(),
                                    agrees ? "" : ", not " + claimed_.text()));
  }

  void check_formula() {
    const json::Value& given = json::member(claim_, "tolerance_pct");
    const Decimal tolerance =
        number_of(given.is_null() ? json::Value("0.01") : given, "tolerance_pct");
    if (tolerance.negative || tolerance.to_double().value_or(100) > 10)
      throw Error(ErrorCode::kInvalidArgument, "tolerance_pct must be from 0 to 10.");
    working_.push_back(text("formula"));
    const Computed computed = compute(
        text("formula"), [this](const std::string& name) { return component(name); }, claimed_,
        tolerance);
    // A typed number that is only repeated proves nothing.
    const bool repeats =
        !computed.has_operator || (typed_.size() == 1 && typed_.front() == computed.value) ||
        (typed_.empty() && text("formula").starts_with(computed.value.text()) &&
         is_one_of(replace_all(text("formula").substr(computed.value.text().size()), " ", ""),
                   {"*1", "/1", "+0", "-0"}));
    const bool agrees = computed.is_within_tolerance ||
                        (!tolerance.digits.empty() && is_rounding_of(computed.value));
    if (agrees && repeats && tables_.all().empty()) return;
    typed_.insert(typed_.end(), computed.amounts.begin(), computed.amounts.end());
    reply_["computed"] = computed.value.text();
    judge("The formula", "formula_agrees", computed.value, agrees);
  }

  void check_query() {
    if (call_.caller.role < Role::kAnalyst)
      throw Error(ErrorCode::kNotAllowed, "Your role may not send a check_query.");
    Call own{.caller = call_.caller, .context = call_.context};
    const auto keep_trail = [&] { call_.trail["statements"].as_array().push_back(own.trail); };
    std::string id;
    try {
      id = warehouse_
               .execute(
                   toolkit::admit(
                       warehouse_,
                       {text("check_query"), text("check_source"), text("check_database")}, own),
                   2, call_.caller)
               .receipt.id;
    } catch (const Error&) {
      keep_trail();
      throw;
    }
    own.trail["result_id"] = id;
    keep_trail();
    const ResultTable& table = tables_.get(id);
    if (table.size() != 1)
      throw Error(ErrorCode::kInvalidArgument, "check_query must give exactly one row.");
    std::size_t column = 0;
    while (column + 1 < table.width() && table.kind(column) != ResultTable::Kind::kNumber) ++column;
    const auto found = table.number(0, column);
    if (!found) throw Error(ErrorCode::kInvalidArgument, "check_query gave no number.");
    reply_["check_value"] = found->text();
    if (reply_["computed"].is_null()) reply_["computed"] = found->text();
    working_.push_back(fmt::format("{} gives {}", id, found->text()));
    const Computed computed =
        compute("found", [&](const std::string&) { return *found; }, claimed_, {.digits = "1"});
    judge("The check query", "check_agrees", *found,
          computed.is_within_tolerance || is_rounding_of(*found));
  }

  const json::Value& claim_;
  const warehouse::Warehouse& warehouse_;
  Call& call_;
  Tables tables_;
  Decimal claimed_;
  json::Object reply_;
  std::vector<std::string> findings_;
  std::vector<std::string> working_;
  std::vector<Decimal> typed_;  // The numbers of the formula that cite nothing.
  bool has_passed_ = false;
  bool has_failed_ = false;
};

json::Object verify_numbers(const warehouse::Warehouse& warehouse, const VerifyArguments& given,
                            Call& call) {
  json::Array claims = given.claims;
  if (!given.claims_json.empty()) {
    const json::Value parsed = json::parse(given.claims_json);
    const json::Array more = parsed.is_array() ? parsed.get_array() : json::Array(1, parsed);
    claims.insert(claims.end(), more.begin(), more.end());
  }
  if (claims.empty() || claims.size() > kMaxClaims)
    throw Error(claims.empty() ? ErrorCode::kInvalidArgument : ErrorCode::kTooLarge,
                fmt::format("Give 1 to {} claims.", kMaxClaims));
  call.trail["statements"] = json::Array();
  json::Array results;
  for (const json::Value& claim : claims) results.push_back(Check(claim, warehouse, call).run());
  json::Array& passed = call.facts.passed_claims.emplace();
  for (const json::Value& result : results) {
    if (result.at("status") == "pass") passed.push_back(result);
  }
  const bool all_pass = passed.size() == results.size();
  return {{"all_pass", all_pass}, {"results", std::move(results)}};
}

}  // namespace

void add_verify_tool(mcp::Registry& registry, const warehouse::Warehouse& warehouse) {
  using VerifyArgument = mcp::Argument<VerifyArguments>;
  registry.add(mcp::make_tool<VerifyArguments>(
      {.name = "verify_numbers",
       .title = "Check your arithmetic",
       .toolset = "reports",
       .listing = mcp::Listing::kWithCore,
       .core_priority = mcp::CorePriority::kAdvice,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Check a number that you worked out, before you state it. Cite each "
                      "component.",
       .example = R"({"claims": [{"label": "O'Hare's departures a day", "value": 919, )"
                  R"("formula": "flights / days", "components": {"flights": )"
                  R"("{{value:r_8d0bf08efadb608b flights origin=ORD}}", "days": 181}}]})"},
      {VerifyArgument(
           "claims", &VerifyArguments::claims,
           R"(Each {label, value, formula: "a - b", components: {a: 5, b: "{{value:RESULT_ID column}}"}}, optionally check_query.)"),
       VerifyArgument("claims_json", &VerifyArguments::claims_json, "The same as JSON text."),
       analysis_argument<VerifyArguments>()},
      [&warehouse](const VerifyArguments& given, Call& call) {
        return verify_numbers(warehouse, given, call);
      }));
}

}  // namespace assay::reports
