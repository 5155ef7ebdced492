#include "features/policy/inspection/explanation.h"

#include <fmt/core.h>

#include "base/caller_id.h"
#include "base/nearest.h"
#include "base/terminal.h"
#include "features/policy/inspection/check.h"
#include "features/policy/names.h"
#include "features/policy/status.h"
#include "features/policy/subjects.h"
#include "query/policy/enforcer.h"
#include "server/auth/accounts.h"

namespace assay::policy {
namespace {

// Someone of whom only a role, or one group, is known.
constexpr std::string_view kStandIn = "someone";

Caller find_caller(const std::string& given, PolicyInForce& in_force,
                   const toolkit::Services& services) {
  const std::string name = auth::plain_name(given);
  const serving::SignInSettings& sign_in = services.settings.serving.sign_in;
  const Role usual = role_named(sign_in.default_role).value_or(Role::kAnalyst);
  if (name == Caller::local().id) return Caller::local();
  if (const auto role = role_named(name)) return {.id = std::string(kStandIn), .role = *role};
  if (name == "static-key")
    return {.id = name, .role = role_named(sign_in.token_role).value_or(Role::kViewer)};
  if (is_one_of(name, {"anonymous", kGuests})) return {.id = name, .role = usual};
  if (Caller holder{.id = given}; has_jwt(holder)) {
    holder.role = in_force.last_role(holder).value_or(usual);
    return holder;
  }
  const auto document = in_force.document({});
  if (std::string_view group = name;
      consume(group, kClaimPrefix) || document->policy.groups.contains(name)) {
    return {.id = std::string(kStandIn),
            .role = usual,
            .claims = std::make_shared<const json::Object>(
                json::Object{{in_force.groups_claim(), group}})};
  }
  std::vector<std::string> known = fixed_names();
  std::erase(known, kEveryone);
  for (const auto& group : document->policy.groups) known.push_back(group.first);
  for (const auto kind : {auth::Account::Kind::kToken, auth::Account::Kind::kUser}) {
    for (const auth::Account& account : auth::Accounts(services.store).list(kind)) {
      known.push_back(caller_name(account.caller().id));
      if (known.back() == name || account.name == name) return account.caller();
    }
  }
  throw Error(ErrorCode::kNotFound, "There is no caller, role or group " + abbreviate(given) + ".",
              nearest_hint(name, known));
}

std::pair<const warehouse::Source*, sql::TableName> find_table(
    const Question& question, const warehouse::Warehouse& warehouse) {
  const CallContext context = warehouse.timed({});
  std::vector<std::string> known;
  for (const warehouse::Source& source : warehouse.sources()) {
    if (question.source.empty() ? !source.is_listed : &source != &warehouse.source(question.source))
      continue;
    engine::Engine& engine = source.policy->ungoverned();
    const sql::TableName plain{engine.default_database(context), question.table};
    if (!contains(question.table, '.') && engine.has_table(plain, context)) return {&source, plain};
    for (const engine::DatabaseSummary& database : engine.databases(context)) {
      for (const std::string& table : engine.tables(database.name, context).names) {
        const sql::TableName name{database.name, table};
        if (name.text() == question.table) return {&source, name};
        known.push_back(name.text());
      }
    }
  }
  throw Error(ErrorCode::kNotFound, "There is no table " + abbreviate(question.table) + ".",
              nearest_hint(question.table, known));
}

// Writes one explanation. Whether the table is refused, and which columns are left, it learns by
// asking as the caller would.
class Explainer {
 public:
  Explainer(const warehouse::Warehouse& warehouse, const warehouse::Source& source,
            sql::TableName table, const Caller& caller)
      : warehouse_(warehouse),
        source_(source),
        table_(std::move(table)),
        context_(warehouse.timed(CallContext().on_behalf_of(caller))) {}

  std::string write(const Document& document) && {
    const Caller& caller = *context_.caller();
    line("Caller",
         fmt::format("{}, with the role {}", caller_name(caller.id), role_name(caller.role)));
    line("Table", fmt::format("{}, of the source {}", table_.text(), source_.name));
    try {
      access_ = source_.policy->access(context_);
      write_groups(document);
      view_ = access_->view(source_.name, table_);
      if (!view_.is_denied) view_ = source_.policy->view(*access_, table_, context_);
      warehouse_.dry_run(
          warehouse_.admit({.sql = "SELECT * FROM " + source_.engine->dialect().quote_table(table_),
                            .source = source_.name},
                           context_));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kUnavailable) throw;
      line("Refused", error.with_hint());
      for (const Rule* rule : view_.rules) {
        if (rule->denies || !view_.is_denied) line("Rule", title_of(*rule));
      }
      return std::move(text_);
    }
    write_rows();
    write_limits();
    write_columns();
    return std::move(text_);
  }

 private:
  void line(std::string_view label, std::string_view text) {
    text_ += fmt::format("{:9}{}\n", label, printable(text));
  }

  void write_groups(const Document& document) {
    const std::vector<std::string> groups = groups_of(access_->subject(), document);
    line("Groups", groups.empty() ? "none" : join(groups, ", "));
  }

  void write_rows() {
    if (view_.rows.empty()) line("Rows", "all");
    for (const Rule* rule : view_.rules) {
      if (!rule->rows.empty()) line("Rows", fmt::format("{}, by {}", rule->rows, title_of(*rule)));
    }
    if (!view_.attributes.empty()) line("With", json::write(view_.attributes));
  }

  void write_limits() {
    for (const LimitRule& rule : access_->limit_rules()) {
      if (!rule.source.empty() && rule.source != source_.name) continue;
      for (const auto& limit : describe_limits(rule.limits))
        line("Limit", fmt::format("{} {}, by {}", std::string_view(limit.key()),
                                  json::write(limit.value()), title_of(rule)));
    }
  }

  void write_columns() {
    constexpr std::array kShownAs = {"hashed", "masked", "denied"};
    std::vector<std::string> shown;
    for (const auto& column : source_.engine->describe(table_, context_).columns)
      shown.push_back(column.name);
    std::vector<std::vector<std::string>> rows = {{"Column", "Is", "By"}};
    for (const auto& column : source_.policy->ungoverned().describe(table_, context_).columns) {
      auto treated = view_.columns.find(to_lower(column.name));
      // ClickHouse keeps each field of a Nested column as a column "name.field".
      if (treated == view_.columns.end())
        treated = view_.columns.find(to_lower(column.name.substr(0, column.name.find('.'))));
      if (treated != view_.columns.end()) {
        rows.push_back({column.name, kShownAs.at(static_cast<std::size_t>(treated->second)),
                        rules_that_treat(treated->first, treated->second)});
      } else if (contains(shown, column.name)) {
        rows.push_back({column.name, "shown", ""});
      } else {
        rows.push_back({column.name, "denied", "a hidden column that it is computed from"});
      }
    }
    text_ += "\n" + format_table(rows);
  }

  std::string rules_that_treat(const std::string& column, Treatment treatment) const {
    std::vector<std::string> titles;
    for (const Rule* rule : view_.rules) {
      const auto found = rule->columns.find(column);
      if (found != rule->columns.end() && found->second == treatment)
        titles.push_back(title_of(*rule));
    }
    return join(titles, ", ");
  }

  const warehouse::Warehouse& warehouse_;
  const warehouse::Source& source_;
  sql::TableName table_;
  CallContext context_;
  std::shared_ptr<const Access> access_;
  TableView view_;
  std::string text_;
};

}  // namespace

std::string explain(const Question& question, PolicyInForce& in_force,
                    const toolkit::Services& services) {
  Caller caller = find_caller(question.caller, in_force, services);
  caller.role = role_named(question.role).value_or(caller.role);
  auto [source, table] = find_table(question, services.warehouse);
  return Explainer(services.warehouse, *source, std::move(table), caller)
      .write(*in_force.document({}));
}

}  // namespace assay::policy
