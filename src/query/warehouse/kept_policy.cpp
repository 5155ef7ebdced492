#include "query/warehouse/kept_policy.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/policy/enforcer.h"
#include "query/policy/kept_views.h"
#include "query/sql/text/column_use.h"
#include "query/warehouse/grouping.h"
#include "query/warehouse/model_rules.h"
#include "query/warehouse/origin_rules.h"
#include "query/warehouse/policy_effects.h"

namespace assay::warehouse {
namespace {

// Tells which columns of one table the statement of an origin may have read.
class ColumnReads {
 public:
  ColumnReads(const Source& source, const Origin& origin, const sql::TableName& table,
              const CallContext& context)
      : dialect_(source.engine->dialect()) {
    if (origin.sql.empty() || std::ranges::count(dialect_.placeholders(origin.sql), "Identifier",
                                                 &engine::Placeholder::type) > 0)
      return;
    // A file has no computed columns, and describing one may take long.
    engine::Engine& whole = source.policy ? source.policy->ungoverned() : *source.engine;
    if (source.is_server()) columns_ = whole.describe(table, context).columns;
    std::vector<std::string> names;
    if (source.scope.has_schemas) {
      for (const engine::ColumnDescription& column : columns_) names.push_back(column.name);
    }
    if (sql::may_read_unnamed_columns(texts_.emplace_back(origin.sql, dialect_), table.table,
                                      names))
      texts_.clear();
    else
      add_expressions();
  }

  bool may_have_read(const std::string& column) const {
    return texts_.empty() || std::ranges::any_of(texts_, [&](const sql::SqlText& text) {
             return sql::names_column(text, column);
           });
  }

 private:
  // Naming a computed column reads what it is computed from.
  void add_expressions() {
    std::set<std::string> added;
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (const engine::ColumnDescription& column : columns_) {
        if (column.expression.empty() || !may_have_read(column.name) ||
            !added.insert(column.name).second)
          continue;
        texts_.emplace_back(column.expression, dialect_);
        has_grown = true;
      }
    }
  }

  const engine::Dialect& dialect_;
  std::vector<engine::ColumnDescription> columns_;
  std::vector<sql::SqlText> texts_;  // Empty when it may have read any column.
};

// Compares the views of one origin with those that one reader has now.
class ViewComparison {
 public:
  ViewComparison(const Source& source, const Origin& origin, CallContext context)
      : source_(source),
        origin_(origin),
        context_(std::move(context)),
        access_(source.policy ? source.policy->access(context_)
                              : std::make_shared<const policy::Access>()),
        kept_(origin.policy) {}

  std::optional<std::string> objection(const Warehouse& warehouse) const {
    if (auto found = group_size_objection(source_, origin_, context_)) return found;
    const bool is_same_view = kept_.access_key() == access_->key();
    try {
      if (!is_same_view && is_restricted()) check_statement(warehouse);
      for (const sql::TableName& table : origin_.tables) {
        if (sql::is_constant_table(table)) continue;
        if (auto found = is_same_view ? std::nullopt : objection_for(table)) return found;
        if (have_lookups_changed(table)) {
          return fmt::format(
              "The row filter of {} looks values up in a table, and they may have changed since.",
              table.text());
        }
      }
      return std::nullopt;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      if (error.code() == ErrorCode::kNotAllowed)
        return fmt::format("You could not run its query now. {}", error.what());
      return fmt::format("It was read under other rules, which cannot be compared with yours ({}).",
                         code_name(error.code()));
    }
  }

 private:
  bool is_restricted() const { return access_->restricts(source_.name); }

  bool have_lookups_changed(const sql::TableName& table) const {
    const std::vector<std::string> earlier = kept_.effects(table);
    if (earlier.empty() || !is_restricted()) return false;
    return !std::ranges::all_of(
        source_.policy->effects(*access_, table, context_), [&](const std::string& later) {
          return std::ranges::any_of(
              earlier, [&](const std::string& each) { return is_same_effect(each, later); });
        });
  }

  // The tables do not tell of a function, a catalog or a plan that the reader would be refused.
  void check_statement(const Warehouse& warehouse) const {
    if (origin_.sql.empty()) return;
    try {
      warehouse.check_outline({origin_.sql, origin_.source, origin_.database}, context_);
    } catch (const Error& error) {
      // It may name the parts of its `using`, or copies that are gone.
      using enum ErrorCode;
      if (!contains(std::array{kNotFound, kInvalidSql, kInvalidArgument}, error.code())) throw;
    }
  }

  std::optional<std::string> objection_for(const sql::TableName& table) const {
    // Nothing says any longer which governed tables a dropped view or a renamed table stood for.
    if (is_restricted() && !source_.policy->ungoverned().has_table(table, context_))
      return fmt::format("It was read from {}, which is gone, so the policy cannot be applied.",
                         table.text());
    const policy::KeptViews::Difference difference =
        kept_.compare(table, is_restricted() ? source_.policy->view(*access_, table, context_)
                                             : policy::TableView());
    if (difference.rule_that_hides_rows) {
      return fmt::format("It may hold rows of {} that the rule {} hides from you.", table.text(),
                         *difference.rule_that_hides_rows);
    }
    const Caller* reader = context_.caller();
    const bool needs_whole =
        reader != nullptr && !reader->has_link && !kept_.is_made_by(reader->id);
    if (needs_whole && difference.had_fewer_rows) return held_less("rows of " + table.text());
    if (difference.more_hidden.empty() && (!needs_whole || difference.less_hidden.empty()))
      return std::nullopt;
    return objection_to_columns(table, difference, needs_whole);
  }

  std::optional<std::string> objection_to_columns(const sql::TableName& table,
                                                  const policy::KeptViews::Difference& difference,
                                                  bool needs_whole) const {
    const ColumnReads reads(source_, origin_, table, context_);
    for (const auto& [column, rule] : difference.more_hidden) {
      if (reads.may_have_read(column)) {
        return fmt::format("It may hold values of a column of {} that the rule {} hides from you.",
                           table.text(), rule);
      }
    }
    for (const std::string& column : difference.less_hidden) {
      if (needs_whole && reads.may_have_read(column))
        return held_less("a column of " + table.text());
    }
    return std::nullopt;
  }

  std::string held_less(const std::string& what) const {
    return fmt::format(
        "It was read under rules ({}) that hid {}, so it would differ from your own answer.",
        join(kept_.rules(), ", "), what);
  }

  const Source& source_;
  const Origin& origin_;
  CallContext context_;
  std::shared_ptr<const policy::Access> access_;
  policy::KeptViews kept_;
};

// Without its rules, which would outlive their Access.
policy::TableView view_now(const Source& source, const sql::TableName& table,
                           const CallContext& context) {
  const auto access = source.policy ? source.policy->access(context) : nullptr;
  if (!access || !access->restricts(source.name)) return {};
  try {
    policy::TableView view = source.policy->view(*access, table, context);
    view.rules.clear();
    return view;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotAllowed) throw;
    return {.is_denied = true};
  }
}

std::optional<std::string> model_objection(const Warehouse& warehouse,
                                           std::span<const Origin> origins,
                                           const CallContext& context) {
  if (warehouse.model_rules() == nullptr) return std::nullopt;
  for (const Origin& origin : origins) {
    const json::Object* view = json::member(origin.policy, kModelViewKey).if_object();
    if (view == nullptr) continue;
    const std::string_view maker = json::text_of(json::member(origin.policy, kModelMakerKey));
    const bool is_maker =
        !maker.empty() && context.caller() != nullptr && context.caller()->id == maker;
    if (auto found = warehouse.model_rules()->objection(*view, is_maker, warehouse.timed(context)))
      return found;
  }
  return std::nullopt;
}

// The same database account, for an admin whom no rule names and who is in no group.
CallContext as_any_admin(const CallContext& context) {
  Caller admin = context.caller() == nullptr ? Caller() : *context.caller();
  admin.id.clear();
  admin.role = Role::kAdmin;
  admin.claims = nullptr;
  return context.on_behalf_of(admin);
}

}  // namespace

std::optional<std::string> policy_objection(const Warehouse& warehouse,
                                            std::span<const Origin> origins,
                                            const CallContext& context) {
  if (auto found = model_objection(warehouse, origins, context)) return found;
  if (view_key(warehouse, context).empty() &&
      std::ranges::all_of(origins, [](const Origin& origin) {
        return origin.policy.empty() && !origin.sql.empty();
      }))
    return std::nullopt;
  for (const Origin& origin : warehouse.trace(origins)) {
    const Source* source = warehouse.find_source(origin.source);
    if (source == nullptr) {
      // Its rules can no longer be told.
      if (policy::KeptViews(origin.policy).access_key() == view_key(warehouse, context) ||
          view_key(warehouse, context).empty())
        continue;
      return fmt::format("Its source {} is not served, so the policy cannot be applied.",
                         origin.source);
    }
    if (auto found = ViewComparison(*source, origin, warehouse.timed(context)).objection(warehouse))
      return found;
  }
  return std::nullopt;
}

void check_policy(const Warehouse& warehouse, std::span<const Origin> origins,
                  std::string_view what, const CallContext& context) {
  if (const auto objection = policy_objection(warehouse, origins, context)) {
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("{} is withheld under the policy. {}", what, *objection),
                "A new query, or a live metric, gives what you may see.");
  }
}

Origins without_maker(Origins origins) {
  for (Origin& origin : origins) {
    policy::forget_maker(origin.policy);
    origin.policy.erase(kModelMakerKey);
  }
  return origins;
}

void check_common_view(const Warehouse& warehouse, const Origins& origins, std::string_view what,
                       const CallContext& context) {
  if (view_key(warehouse, context) == view_key(warehouse, as_any_admin(context))) return;
  if (policy_objection(warehouse, origins, as_any_admin(context))) {
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("{} is for everyone, and the policy gives you a view of your own ({}).",
                            what, join(rules_of(origins), ", ")),
                "Ask an admin who has only the rules that all admins have.");
  }
}

bool has_common_view(const Warehouse& warehouse, const CallContext& context) {
  const std::string own = view_key(warehouse, context);
  return own.empty() || own == view_key(warehouse, as_any_admin(context));
}

std::string stored_error(const Warehouse& warehouse, std::string message,
                         const CallContext& context) {
  if (message.empty() || view_key(warehouse, context).empty()) return message;
  return "Its message is withheld under the policy, since it may quote a value.";
}

std::string view_key(const Source& source, const CallContext& context) {
  return source.policy ? source.policy->access(context)->key() : "";
}

std::string view_key(const Warehouse& warehouse, const CallContext& context) {
  return view_key(warehouse.source({}), context);
}

std::string view_key_with_models(const Warehouse& warehouse, const CallContext& context) {
  const ModelRules* rules = warehouse.model_rules();
  return view_key(warehouse, context) + (rules == nullptr ? "" : rules->view_key(context));
}

bool hides_any_of(const Source& source, const sql::TableName& table, const CallContext& context) {
  return !view_now(source, table, context).hides_nothing() ||
         (source.policy && source.policy->access(context)->limits(source.name).withholds_groups());
}

bool is_denied(const Source& source, const sql::TableName& table, const CallContext& context) {
  return view_now(source, table, context).is_denied;
}

Origin origin_of_description(const Source& source, const sql::TableName& table,
                             const CallContext& context) {
  Origin origin{.source = source.name, .tables = {table}};
  if (!source.policy || context.caller() == nullptr) return origin;
  policy::Applied applied{.access = source.policy->access(context)};
  if (applied.access->restricts(source.name))
    applied.views[table] = source.policy->view(*applied.access, table, context);
  origin.policy = policy::encode_views(applied, context.caller()->id);
  return ignoring_group_size({std::move(origin)}).front();
}

}  // namespace assay::warehouse
