#include "query/files/conversion/schema_planner.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "query/files/text/file_text.h"

namespace assay::files {
namespace {

// Warnings go with every result, and a wide table's could crowd out its rows.
constexpr std::size_t kMaxColumnWarnings = 10;

// The engine cannot tell a column named a.b from the field b of a tuple a.
std::string distinct_key(const FieldProfile& parent, const FieldProfile& child) {
  return parent.has_nested(child.key()) ? replace_all(child.key(), ".", "_") : child.key();
}

// Those inside `field`. `name` is that of the nearest field that has one.
void add_null_groups(const FieldProfile& profile, const Field& field, const std::string& name,
                     std::vector<NullGroup>& groups) {
  const bool is_array = field.shape == Field::Shape::kArray;
  for (std::size_t at = 0; at < field.children.size(); ++at) {
    const Field& child = field.children[at];
    const FieldProfile& seen = *profile.children()[at];
    if (child.children.empty()) continue;
    const std::string& own = is_array ? name : child.name;
    if (is_array ? seen.saw(JsonNode::Kind::kNull) : seen.filled() < profile.filled())
      groups.push_back({own, is_array});
    add_null_groups(seen, child, own, groups);
  }
}

class FieldPlanner {
 public:
  FieldPlanner(const DataFile& table, TableHabits habits, const ColumnDoubts& doubts,
               TableCopy& copy)
      : is_json_(is_json(table.format)),
        context_{table.name, habits},
        doubts_(doubts),
        copy_(copy) {
    context_.name_place = [&table, word = is_json_ ? "record" : "line"](std::uint64_t place) {
      const std::string text = fmt::format("{} {}", word, place % kPlacesInMember);
      return table.is_combined()
                 ? text + " of " + table.members.at(place / kPlacesInMember).member_name
                 : text;
    };
  }

  Field plan_column(const FieldProfile& profile, const std::string& name) {
    TableCopy::Column& column = copy_.columns.emplace_back(TableCopy::Column{.name = name});
    Field field = plan(profile, name, name);
    column.type = field.type();
    if (!field.children.empty()) column.filled_rows = profile.filled();
    add_null_groups(profile, field, name, column.null_groups);
    return field;
  }

  void check_keys(const FieldProfile& object) const {
    if (!object.repeated_keys) return;
    throw unreadable(fmt::format("{} has the key '{}' twice",
                                 context_.name_place(object.repeated_keys.place),
                                 object.repeated_keys.text));
  }

  void finish() {
    if (warned_ <= kMaxColumnWarnings) return;
    copy_.warnings.push_back(fmt::format("{} more column(s) have warnings: see describe_table.",
                                         warned_ - kMaxColumnWarnings));
  }

 private:
  using Kind = JsonNode::Kind;

  Field plan(const FieldProfile& profile, std::string name, const std::string& path) {
    Field field{.key = profile.key(), .name = std::move(name)};
    if (contains(field.key, '.') && !contains(field.name, '.'))
      report(path, {.note = "was renamed: with its dots it is the name of a nested field."});
    const bool is_array = profile.saw(Kind::kArray);
    // An object that never has a key has no tuple to match.
    if (profile.is_json_text() || (profile.saw(Kind::kObject) && profile.children().empty())) {
      field.shape = Field::Shape::kJsonText;
      report(path, {.note = "has no fixed shape and is JSON text: use JSONExtract on it."});
    } else if (is_array || profile.saw(Kind::kObject)) {
      field.shape = is_array ? Field::Shape::kArray : Field::Shape::kTuple;
      check_keys(profile);
      if (profile.saw(Kind::kNull)) {
        report(path, {.note = is_array ? "has nulls, which read as empty arrays."
                                       : "has nulls, which read as NULL in every field."});
      }
      ColumnNamer namer;
      for (const auto& child : profile.children()) {
        const std::string own = is_array ? "" : namer.next(distinct_key(profile, *child));
        field.children.push_back(plan(*child, own, path + (is_array ? "[]" : ".") + own));
      }
    } else {
      plan_scalar(profile, path, field);
    }
    return field;
  }

  void plan_scalar(const FieldProfile& profile, const std::string& path, Field& field) {
    const bool has_values = profile.saw(Kind::kNumber) || profile.saw(Kind::kBool);
    if (is_json_) context_.notation = has_values ? Notation::kJsonValues : Notation::kJsonStrings;
    ColumnVerdict verdict = profile.values.decide(context_);
    if (const auto doubt = doubts_.find(profile.key()); doubt != doubts_.end()) {
      NullTexts null_texts = std::move(verdict.plan.null_texts);
      verdict = ColumnVerdict::stays_text(doubt->second);
      verdict.plan.null_texts = std::move(null_texts);
    }
    report(path, verdict);
    if (TableCopy::Column& column = copy_.columns.back(); column.name == path) {
      column.unit = verdict.unit;
      column.amount_scale = verdict.amount_scale;
      column.has_long_sum = verdict.has_long_sum;
      column.may_merge_codes = verdict.may_merge_codes;
      column.names_currencies = verdict.names_currencies;
    }
    field.plan = std::move(verdict.plan);
    field.has_far_dates = verdict.has_far_dates && field.plan.kind == ColumnPlan::Kind::kDate;
  }

  void report(std::string_view path, const ColumnVerdict& verdict) {
    const auto add = [&](const std::string& predicate, std::vector<std::string>& sentences) {
      std::string& explanation = copy_.columns.back().explanation;
      if (!explanation.empty()) explanation += ' ';
      explanation +=
          sentences.emplace_back(fmt::format("Column {} {}", abbreviate(path), predicate));
    };
    if (!verdict.warning.empty())
      add(verdict.warning, ++warned_ <= kMaxColumnWarnings ? copy_.warnings : copy_.notes);
    if (!verdict.note.empty()) add(verdict.note, copy_.notes);
  }

  bool is_json_;
  ColumnContext context_;
  const ColumnDoubts& doubts_;
  TableCopy& copy_;
  std::size_t warned_ = 0;
};

void add_scalar_paths(const FieldProfile& profile, std::vector<std::string>& paths) {
  for (const auto& child : profile.children()) {
    if (child->is_json_text()) continue;
    if (child->children().empty()) paths.push_back(child->path());
    add_scalar_paths(*child, paths);
  }
}

}  // namespace

Schema SchemaPlanner::plan(const FieldProfile& profile, TableCopy& copy) const {
  std::vector<ColumnProfile> columns;
  if (!is_json(table.format)) {
    columns.reserve(profile.children().size());
    for (const auto& column : profile.children()) columns.push_back(column->values);
  }
  FieldPlanner planner(table, habits_of(separator, columns), doubts, copy);
  planner.check_keys(profile);
  Schema schema;
  ColumnNamer namer;
  for (const auto& column : profile.children()) {
    std::string name = namer.next(distinct_key(profile, *column));
    if (!column->is_named && column->values.is_empty()) continue;
    if (std::ranges::count(constants, name, &Field::name) > 0) name = namer.next(name);
    schema.push_back(planner.plan_column(*column, name));
  }
  planner.finish();
  if (schema.empty()) throw unreadable("it is empty");
  for (const Field& field : constants) {
    copy.columns.push_back({field.name, field.type()});
    schema.push_back(field);
  }
  return schema;
}

Schema constant_columns(const DataFile& table, std::span<const std::size_t> partitions) {
  Schema constants;
  const auto add = [&](std::string name) -> ColumnPlan& {
    return constants.emplace_back(Field{.name = std::move(name), .shape = Field::Shape::kConstant})
        .plan;
  };
  for (const std::size_t index : partitions) {
    const PartitionColumn& column = table.partition_columns[index];
    ColumnPlan& plan = add(column.name);
    constants.back().key = std::to_string(index);
    if (column.type == "Int64") plan = {.kind = ColumnPlan::Kind::kInteger, .width = 8};
    if (column.type == "Date32") plan = {.kind = ColumnPlan::Kind::kDate, .width = 4};
    constants.back().has_far_dates = plan.kind == ColumnPlan::Kind::kDate;
  }
  add(std::string(kFileColumn));
  return constants;
}

void check_typed_names(const DataFile& table, const FieldProfile& profile) {
  if (table.options.types.empty()) return;
  std::vector<std::string> paths;
  add_scalar_paths(profile, paths);
  for (const auto& [name, type] : table.options.types) {
    if (contains(paths, name)) continue;
    throw unreadable(
        fmt::format("its option `types` names the column {}, which it does not have. {}",
                    abbreviate(name), nearest_hint(name, paths)));
  }
}

}  // namespace assay::files
