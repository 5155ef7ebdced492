#include "features/policy/inspection/check.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "features/policy/conditions.h"
#include "features/policy/inspection/ruled_tables.h"
#include "features/policy/names.h"
#include "features/policy/subjects.h"
#include "query/policy/enforcer.h"
#include "query/sql/text/sql_text.h"
#include "server/auth/accounts.h"

namespace assay::policy {
namespace {

using warehouse::Source;

// Of the tables that only inherit a rule. A folder may have thousands, and each must be read.
constexpr std::size_t kMostPartsChecked = 50;

// A value of the placeholder's type: one that the file gives if it can, since an enum takes few.
json::Value sample_value(const Document& document, const sql::Placeholder& placeholder,
                         const sql::Dialect& dialect) {
  std::vector<std::string> choices;
  for (const auto& holder : document.attributes) {
    if (const auto found = holder.second.find(placeholder.name); found != holder.second.end())
      choices.insert(choices.end(), found->second.begin(), found->second.end());
  }
  const std::string type = to_lower(placeholder.type);
  const auto is_a = [&](std::string_view word) { return type.find(word) != std::string::npos; };
  choices.emplace_back(is_a("time")   ? "2000-01-01 00:00:00"
                       : is_a("date") ? "2000-01-01"
                       : is_a("uuid") ? "00000000-0000-0000-0000-000000000000"
                       : is_a("bool") ? "false"
                                      : "0");
  const auto as_value = [&](const std::string& text) {
    return takes_list(placeholder) ? json::Value(json::Array(1, json::Value(text)))
                                   : json::Value(text);
  };
  // Each of the file's values must suit the type.
  for (std::size_t at = 1; at + 1 < choices.size(); ++at)
    dialect.bind(placeholder.text, {{placeholder.name, as_value(choices[at])}});
  return as_value(choices.front());
}

// Those that may get their rows from other tables. Asking about every table would take too long.
std::set<sql::TableName> derived_tables(const std::vector<engine::TableOutline>& outlines) {
  std::set<std::string> targets;
  for (const engine::TableOutline& outline : outlines)
    targets.insert(replace_all(outline.target, "`", ""));
  std::set<sql::TableName> derived;
  for (const engine::TableOutline& outline : outlines) {
    const bool holds_own_rows = outline.engine == "table" || outline.engine.ends_with("MergeTree");
    if (!holds_own_rows || targets.contains(outline.name.text()) ||
        targets.contains(outline.name.table))
      derived.insert(outline.name);
  }
  return derived;
}

class Checker {
 public:
  Checker(const Document& document, const toolkit::Services& services, toolkit::Findings& findings)
      : document_(document), services_(services), findings_(findings) {}

  void run() {
    list_tables();
    for (const Rule& rule : document_.policy.rules) {
      if (!rule.may_lack_columns && !rule.table.empty()) check_rule(rule);
      if (!rule.function.empty()) check_function(rule);
    }
    check_accounts();
    check_attributes();
    for (const RuledTables& each : sources_) {
      try {
        const std::vector<engine::TableOutline> outlines =
            each.source().policy->ungoverned().outlines(timed());
        list_views(each.source(), outlines);
        check_hashes(each, outlines);
      } catch (const Error& error) {
        findings_.fix(fmt::format("The views of {}: {}", each.source().name, error.what()));
      }
    }
  }

 private:
  CallContext timed() const { return services_.warehouse.timed_for_background({}); }

  void list_tables() {
    for (const Source& source : services_.warehouse.sources()) {
      if (!source.is_listed) continue;
      try {
        sources_.emplace_back(source, timed());
      } catch (const Error& error) {
        findings_.fix(
            fmt::format("The source {} cannot be checked. {}", source.name, error.what()));
        unreached_.push_back(source.name);
      }
    }
  }

  void check_table(const Rule& rule, const Source& source, const sql::TableName& table) {
    try {
      check_columns(rule, source, table);
      check_rows(rule, source, table);
    } catch (const Error& error) {
      const std::string place = fmt::format("{}, on {}", title_of(rule), name_of(source, table));
      if (matches(rule, source.name, table)) {
        findings_.fix(fmt::format("{}: {}", place, error.with_hint()));
      } else {
        findings_.warn(fmt::format("{}, which inherits it: {}", place, error.what()));
      }
    }
  }

  std::string name_of(const Source& source, const sql::TableName& table) const {
    return sources_.size() == 1 ? table.text() : fmt::format("{} ({})", table.text(), source.name);
  }

  void check_rule(const Rule& rule) {
    const int earlier = findings_.fixes();
    std::vector<std::string> matched;
    std::vector<std::string> all;
    for (const RuledTables& each : sources_) {
      for (const sql::TableName& table : each.all()) all.push_back(table.text());
      std::size_t parts = 0;
      for (const sql::TableName& table : each.reached_by(rule, timed())) {
        matched.push_back(name_of(each.source(), table));
        if (matches(rule, each.source().name, table) || ++parts <= kMostPartsChecked)
          check_table(rule, each.source(), table);
      }
    }
    const bool may_be_unreached =
        rule.source.empty() ? !unreached_.empty() : contains(unreached_, rule.source);
    if (matched.empty() && !may_be_unreached) {
      findings_.fix(fmt::format("{}: {} matches no table. {}", title_of(rule), rule.table,
                                nearest_hint(rule.table, all)));
    } else if (!matched.empty() && findings_.fixes() == earlier) {
      findings_.ok(fmt::format("{}: {}", title_of(rule), abbreviate(join(matched, ", "), 200)));
    }
  }

  void check_columns(const Rule& rule, const Source& source, const sql::TableName& table) const {
    if (rule.columns.empty()) return;
    std::vector<std::string> names;
    for (const auto& column : source.policy->ungoverned().describe(table, timed()).columns)
      names.push_back(column.name);
    std::vector<std::string> lacking;
    for (const auto& column : rule.columns) {
      // ClickHouse keeps each field of a Nested column as a column "name.field".
      const auto is_named = [&](const std::string& name) {
        return to_lower(name + '.').starts_with(column.first + '.');
      };
      if (std::ranges::none_of(names, is_named)) lacking.push_back(column.first);
    }
    if (!lacking.empty())
      throw Error(ErrorCode::kNotFound,
                  "It has no column " + join(lacking, " or ") + ", so it is refused.",
                  nearest_hint(lacking.front(), names));
  }

  void check_rows(const Rule& rule, const Source& source, const sql::TableName& table) const {
    if (rule.rows.empty()) return;
    engine::Engine& engine = source.policy->ungoverned();
    const sql::Dialect& dialect = engine.dialect();
    json::Object values;
    for (const sql::Placeholder& placeholder : dialect.placeholders(rule.rows))
      values[placeholder.name] = sample_value(document_, placeholder, dialect);
    const sql::BoundSql bound = dialect.bind(
        fmt::format("SELECT 1 FROM {} WHERE ({})", dialect.quote_table(table), rule.rows), values);
    engine::Query query{.sql = dialect.dry_run(bound.sql),
                        .database = table.database,
                        .parameters = bound.parameters};
    for (sql::TableUse& use : sql::SqlText(bound.sql, dialect).table_uses()) {
      if (use.name.database.empty()) use.name.database = table.database;
      if (!contains(query.tables, use.name) && engine.has_table(use.name, timed()))
        query.tables.push_back(use.name);
    }
    engine.fetch(query, timed());
  }

  // Only a warning: a policy may be ahead of its accounts, or be checked away from their store.
  void check_accounts() {
    std::set<std::string> names = addressees(document_.policy);
    for (const auto& holder : document_.attributes) names.insert(holder.first);
    for (const auto& [group, members] : document_.policy.groups) {
      if (members.empty() && !takes_jwts() && names.contains(group))
        findings_.warn("The group " + group + " has no members.");
      names.insert(members.begin(), members.end());
    }
    auth::Accounts accounts(services_.store);
    for (const std::string& name : names) {
      if (name.starts_with("token:") || name.starts_with("user:")) {
        if (!accounts.is_active(accounts.id_of(name)))
          findings_.warn(name + " is in the policy, but there is no such account.");
      } else if (contains(name, ':') && !takes_jwts()) {
        findings_.warn(name + " is in the policy, but no identity provider is set up.");
      }
    }
  }

  bool takes_jwts() const { return !services_.settings.serving.sign_in.jwks_url.empty(); }

  void check_attributes() {
    for (const auto& used : document_.is_list) {
      const std::string& name = used.first;
      if (takes_jwts() || is_one_of(name, {kCallerAttribute, kCallerNameAttribute, "email"}) ||
          std::ranges::any_of(document_.attributes,
                              [&](const auto& holder) { return holder.second.contains(name); }))
        continue;
      findings_.warn("Nobody has the attribute " + name + ", so its rule's tables are refused.");
    }
  }

  void check_function(const Rule& rule) {
    const std::string name = rule.function.substr(rule.function.rfind('.') + 1);
    const auto has_it = [&](const RuledTables& each) {
      const Source& source = each.source();
      if (!source.is_server() || (!rule.source.empty() && rule.source != source.name)) return false;
      engine::Engine& engine = source.policy->ungoverned();
      const sql::BoundSql bound = engine.dialect().bind(
          source.scope.has_schemas
              ? "SELECT 1 FROM pg_catalog.pg_proc WHERE lower(proname) = {name:String}"
              : "SELECT 1 FROM system.functions WHERE lower(name) = {name:String}",
          {{"name", to_lower(name)}});
      return !engine.fetch({.sql = bound.sql, .parameters = bound.parameters}, timed()).empty();
    };
    if (std::ranges::any_of(sources_, has_it)) {
      findings_.ok(fmt::format("{}: the function {}", title_of(rule), rule.function));
    } else if (unreached_.empty()) {
      findings_.fix(fmt::format("{}: there is no function {}.", title_of(rule), rule.function));
    }
  }

  // A hash equals no value in a plain column, so a join of the two finds nothing.
  void check_hashes(const RuledTables& tables, std::span<const engine::TableOutline> outlines) {
    std::set<std::string> hashed;
    for (const Rule& rule : document_.policy.rules) {
      for (const auto& [column, treatment] : rule.columns) {
        if (treatment == Treatment::kHash) hashed.insert(column);
      }
    }
    for (const std::string& name : hashed) {
      std::vector<std::string> plain;
      for (const engine::TableOutline& table : outlines) {
        const auto is_it = [&](const auto& column) { return to_lower(column.name) == name; };
        if (std::ranges::any_of(table.columns, is_it) &&
            !tables.hides(document_.policy, table.name, name))
          plain.push_back(name_of(tables.source(), table.name));
      }
      if (plain.empty()) continue;
      findings_.warn(
          fmt::format("A rule hashes {}, but not in {}. A join on it would find no rows there.",
                      name, abbreviate(join(plain, ", "), 200)));
    }
  }

  void list_views(const Source& source, const std::vector<engine::TableOutline>& outlines) {
    if (!source.is_server()) return;
    const std::set<sql::TableName> tables = derived_tables(outlines);
    std::map<sql::TableName, std::vector<std::string>> refused;
    for (const std::string& name : addressees(document_.policy)) {
      const Access access(document_.policy, subject_named(document_, {name}));
      if (!access.restricts(source.name)) continue;
      for (const sql::TableName& table : tables) {
        if (is_refused_for_its_inputs(source, access, table)) refused[table].push_back(name);
      }
    }
    const Access all_rules(document_.policy, {addressees(document_.policy)});
    for (const engine::TableOutline& view : outlines) {
      if (view.definition.empty() || !all_rules.names_table(source.name, view.name) ||
          all_rules.view(source.name, view.name).is_denied)
        continue;
      findings_.note(view.name.text() +
                     " is permitted, since a rule names it. The rules of the tables that it reads "
                     "do not hold in it.");
    }
    for (const auto& [table, names] : refused) {
      findings_.note(fmt::format(
          "{} gets rows from a governed table, and no rule names it. It is refused to {}.",
          table.text(), contains(names, kEveryone) ? "everyone" : join(names, ", ")));
    }
  }

  bool is_refused_for_its_inputs(const Source& source, const Access& access,
                                 const sql::TableName& table) const {
    if (access.view(source.name, table).is_denied || access.names_table(source.name, table))
      return false;
    try {
      source.policy->view(access, table, timed());
      return false;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotAllowed) throw;
      return true;
    }
  }

  const Document& document_;
  const toolkit::Services& services_;
  toolkit::Findings& findings_;
  std::vector<RuledTables> sources_;
  std::vector<std::string> unreached_;
};

}  // namespace

void check_policy(const Document& document, const toolkit::Services& services,
                  toolkit::Findings& findings) {
  Checker(document, services, findings).run();
}

}  // namespace assay::policy
