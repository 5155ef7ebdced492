#include "features/sql_metrics/expansion.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/time.h"
#include "features/sql_metrics/evaluation.h"
#include "query/sql/text/edits.h"
#include "query/sql/text/sql_text.h"
#include "query/warehouse/grouping.h"
#include "query/warehouse/inputs.h"

namespace assay::sql_metrics {
namespace {

struct ColumnNames final : engine::RowSink {
  void begin(std::vector<engine::Column> columns) override {
    for (engine::Column& column : columns) names.push_back(std::move(column.name));
  }
  bool row(std::span<engine::Cell> /*cells*/) override { return false; }
  void warn(std::string /*warning*/) override {}

  std::vector<std::string> names;
};

std::int64_t shifted(std::int64_t time, Interval shift) {
  return (Moment{time * 1000} + shift).microseconds / 1000;
}

// A draft, which an analyst may have written, has not been made yet.
std::shared_ptr<const warehouse::Grouping> grouping_of(const snapshots::Version& metric) {
  return metric.created_at == 0 ? nullptr : warehouse::Grouping::vetted();
}

}  // namespace

const engine::Dialect& dialect_for(const snapshots::Resolver& resolver,
                                   const warehouse::Warehouse& warehouse,
                                   const warehouse::QueryRequest& request) {
  if (!request.inputs.empty())
    return warehouse.source(std::string(warehouse::kJoiningSource)).engine->dialect();
  return resolver.dialect_for(warehouse.source(request.source), request.sql, request.database);
}

Expander::Expander(const snapshots::Definitions& definitions, const snapshots::Resolver& resolver,
                   const warehouse::Warehouse& warehouse, const snapshots::Version& root,
                   const Conditions& conditions, const CallContext& context)
    : definitions_(definitions),
      resolver_(resolver),
      warehouse_(warehouse),
      root_(root),
      definition_(snapshots::Definition::read(root.body)),
      source_(warehouse.source(definition_.source, context)),
      conditions_(conditions),
      context_(context) {}

const snapshots::Version& Expander::version_of(const std::string& name) {
  if (name == root_.name) return root_;
  if (!versions_.contains(name)) {
    try {
      versions_.emplace(name,
                        definitions_.get(snapshots::Kind::kMetric, name, conditions_.def_as_of));
    } catch (const Error& error) {
      // It is not the metric that was asked for that is missing.
      throw error.about("");
    }
  }
  return versions_.at(name);
}

std::string Expander::fill_param(const Placeholder& placeholder, const Scope& scope) {
  const json::Value* fallback = scope.defaults.if_contains(placeholder.name);
  if (fallback == nullptr) {
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("{} in the metric {} has no default.", placeholder.text, scope.path.back()),
        fmt::format("Give one in params: {{\"{}\": ...}}.", placeholder.name));
  }
  const json::Value* given = conditions_.params.if_contains(placeholder.name);
  const json::Value& value = given == nullptr ? *fallback : *given;
  used_.insert(placeholder.name);
  in_force_.emplace(placeholder.name, value);

  if (placeholder.kind == Placeholder::Kind::kName || placeholder.type == "Identifier") {
    if (value != *fallback && context_.caller()->role < Role::kAnalyst) {
      throw Error(ErrorCode::kNotAllowed,
                  fmt::format("{} names a column or a table, so it needs the analyst role.",
                              placeholder.name),
                  "Leave it out.");
    }
    std::vector<std::string> parts = split(json::text_of(value), '.');
    if (parts.empty() || !std::ranges::all_of(parts, sql::is_plain_name)) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("The parameter {} must be the name of a column or a table.",
                              placeholder.name),
                  "No other SQL can be passed in.");
    }
    for (std::string& part : parts) part = '"' + part + '"';
    return join(parts, ".");
  }
  if (dialect_ == nullptr || (value.is_null() && fallback->is_null() && placeholder.type.empty()))
    return " NULL ";
  const std::string_view tested_type = dialect_->traits().null_tested_text_type;
  if (placeholder.is_tested_for_null && value.is_string() && placeholder.type.empty() &&
      !tested_type.empty())
    return bind(placeholder.name, {std::string(tested_type), value});

  return bind(placeholder.name, placeholder.type.empty()
                                    ? bind_like(placeholder.name, value, *fallback, *dialect_)
                                    : Binding{placeholder.type, value});
}

std::string Expander::bind(const std::string& param, Binding binding) {
  // Two metrics may each have a default of their own for one name.
  std::string& placeholder =
      placeholders_[join(std::array{param, binding.type, json::write(binding.value)}, " ")];
  if (placeholder.empty()) {
    std::string name = param;
    while (bound_.contains(name)) name += '_';
    bound_[name] = std::move(binding.value);
    placeholder = fmt::format("{{{}:{}}}", name, binding.type);
  }
  return placeholder;
}

warehouse::QueryRequest Expander::part(const std::string& sql) const {
  warehouse::QueryRequest request{sql, definition_.source, definition_.database};
  request.grouping = grouping_of(root_);
  for (const engine::Placeholder& placeholder : dialect_->placeholders(sql)) {
    if (const json::Value* value = bound_.if_contains(placeholder.name))
      request.params[placeholder.name] = *value;
  }
  for (const sql::TableUse& use : sql::SqlText(sql, *dialect_).table_uses()) {
    const json::Value& input = json::member(meanings_, use.name.table);
    if (use.name.database.empty() && !input.is_null()) request.inputs[use.name.table] = input;
  }
  return request;
}

// For a metric that was stored without being run. Empty when `sql` gives one column.
std::string Expander::value_column_of(const std::string& name, const std::string& sql) const {
  ColumnNames columns;
  warehouse::Warehouse::stream_columns(warehouse_.admit(part(sql), context_), columns);
  if (columns.names.size() == 1) return {};
  return columns.names[value_position_among(columns.names, {}, name)];
}

std::string Expander::pin(const std::string& sql, std::int64_t time) const {
  warehouse::QueryRequest request = part(sql);
  request.as_of = format_instant(time);
  return warehouse_.admit(std::move(request), context_).request().sql;
}

std::string Expander::fill_reference(const Placeholder& placeholder, const Scope& scope) {
  const std::string name = placeholder.name == "self" ? scope.path.back() : placeholder.name;
  Scope inner{scope.path, scope.defaults, scope.data_time};
  // A check is no part of the value, so it may read that.
  if (scope.is_check) inner.path.clear();
  const bool is_circle = contains(inner.path, name);
  inner.path.push_back(name);
  if (is_circle) {
    throw Error(ErrorCode::kInvalidArgument,
                "Circular reference between metrics: " + join(inner.path, " -> ") + ".",
                "Only a check may read its own metric.");
  }
  if (inner.path.size() > kMaxDepth) {
    throw Error(ErrorCode::kTooLarge,
                fmt::format("Metrics refer to metrics more than {} deep.", kMaxDepth),
                "Make a cube of the inner ones.");
  }

  const snapshots::Definition other = snapshots::Definition::read(version_of(name).body);
  if (&warehouse_.source(other.source, context_) != &source_ ||
      other.database != definition_.database) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("The metrics {} and {} have different sources or databases, so one "
                            "cannot read the other.",
                            root_.name, name),
                "Give both the same source and database.");
  }
  inner.defaults.insert(other.params.begin(), other.params.end());
  has_shifts_ = has_shifts_ || placeholder.shift;
  if (placeholder.shift && !conditions_.is_trial)
    inner.data_time = shifted(scope.data_time, *placeholder.shift);
  std::string sql = expand(other.sql, other.inputs, inner);
  if (placeholder.shift && dialect_ != nullptr) sql = pin(sql, inner.data_time);
  if (placeholder.is_table) return "(" + sql + ")";
  const bool is_unknown = other.value_column.empty() && is_from_file(version_of(name));
  const std::string column =
      is_unknown && dialect_ != nullptr ? value_column_of(name, sql) : other.value_column;
  return fmt::format("(SELECT {} FROM ({}) AS referenced)",
                     column.empty() ? "*" : source_.engine->dialect().double_quote(column), sql);
}

// All the metrics become one statement, in which a name can have only one meaning.
void Expander::note_tables(std::span<const sql::TableName> tables, const json::Object& inputs) {
  for (const sql::TableName& table : tables) {
    if (!table.database.empty()) continue;
    const json::Value& meaning = json::member(inputs, table.table);
    if (meanings_.emplace(table.table, meaning).first->value() == meaning) continue;
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("The metric {} and those that it reads mean different tables by {}.",
                            root_.name, abbreviate(table.table)),
                "Give that part of using another name in one of them.");
  }
}

std::string Expander::expand(std::string_view sql, const json::Object& inputs, const Scope& scope) {
  // Ten metrics that each read the next twice would double the text ten times.
  bytes_ += sql.size();
  if (bytes_ > guard::kMaxSqlBytes) {
    throw Error(ErrorCode::kTooLarge,
                fmt::format("With all that it refers to, the metric is longer than {}.",
                            readable_size(guard::kMaxSqlBytes)),
                "Make a cube of a part.");
  }
  const Template parsed = read_template(sql, source_.engine->dialect());
  note_tables(parsed.tables, inputs);
  sql::Edits edits(parsed.statement);
  for (const Placeholder& placeholder : parsed.placeholders) {
    edits.replace(placeholder.text, placeholder.kind == Placeholder::Kind::kReference
                                        ? fill_reference(placeholder, scope)
                                        : fill_param(placeholder, scope));
  }
  return edits.apply();
}

warehouse::QueryRequest Expander::request_for(
    const std::function<std::string(const Scope&)>& write) {
  const Scope scope{{root_.name}, definition_.params, conditions_.as_of.value_or(conditions_.now)};
  const auto pass = [&](const engine::Dialect* dialect) {
    dialect_ = dialect;
    bound_.clear();
    placeholders_.clear();
    bytes_ = 0;
    return write(scope);
  };
  // The types of the values depend on the engine, and that on whether any part reads a cube.
  warehouse::QueryRequest request{pass(nullptr), source_.name, definition_.database};
  request.inputs = definition_.inputs;
  for (const auto& [name, meaning] : meanings_) {
    if (!meaning.is_null()) request.inputs[name] = meaning;
  }
  request.sql = pass(&dialect_for(resolver_, warehouse_, request));
  request.params = bound_;
  request.as_of = conditions_.as_of ? format_instant(*conditions_.as_of) : "";
  request.cubes_at = conditions_.now;
  request.grouping = grouping_of(root_);
  return request;
}

Expansion Expander::value() {
  Expansion expansion{request_for(
      [&](const Scope& scope) { return expand(definition_.sql, definition_.inputs, scope); })};
  for (const auto& [name, version] : versions_) expansion.references[name] = version.number;
  expansion.params = definition_.params;
  expansion.params.insert(in_force_.begin(), in_force_.end());
  for (const auto& given : conditions_.params) {
    if (!expansion.params.contains(given.key())) {
      std::vector<std::string> names;
      for (const auto& known : expansion.params) names.emplace_back(known.key());
      throw Error(
          ErrorCode::kInvalidArgument,
          fmt::format("The metric {} has no parameter {}.", root_.name, abbreviate(given.key())),
          names.empty() ? "It takes none." : nearest_hint(given.key(), names));
    }
    expansion.params[given.key()] = given.value();
  }
  return expansion;
}

warehouse::QueryRequest Expander::check(std::span<const std::string> columns,
                                        std::size_t headline) {
  return request_for([&](const Scope& scope) {
    std::string value = expand(definition_.sql, definition_.inputs, scope);
    if (dialect_ != nullptr && !contains(columns, "value")) {
      value = fmt::format("SELECT *, {} AS value FROM ({}) AS own",
                          dialect_->column_at(columns, headline), value);
    }
    Scope checking = scope;
    checking.is_check = true;
    return fmt::format("WITH metric AS ({}) SELECT * FROM ({}) AS verdict", value,
                       expand(definition_.check_sql, definition_.inputs, checking));
  });
}

}  // namespace assay::sql_metrics
