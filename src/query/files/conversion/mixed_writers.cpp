#include "query/files/conversion/mixed_writers.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <utility>

#include "base/file_input.h"
#include "base/text.h"
#include "query/files/period_names.h"

namespace assay::files {
namespace {

// The option under which any values are read as `common` reads them, or else the other way.
TableOptions habit_of(const ColumnPlan& common, bool is_opposite = false) {
  if (common.is_number()) {
    const bool is_point = (common.mark == DecimalMark::kPoint) != is_opposite;
    return {.decimal_mark = is_point ? DecimalMark::kPoint : DecimalMark::kComma};
  }
  const bool is_day_first = (common.order == DateOrder::kDayFirst) != is_opposite;
  return {.date_order = is_day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst};
}

const ColumnProfile* values_of(const FieldProfile& profile, const Field& column) {
  const auto& children = profile.children();
  const auto found =
      std::ranges::find_if(children, [&](const auto& child) { return child->key() == column.key; });
  return found == children.end() ? nullptr : &(*found)->values;
}

enum class Agreement : std::uint8_t { kSame, kAmbiguous, kDifferent };

// What some of a table's files hold, without the others.
class FilesAlone {
 public:
  FilesAlone(const DataFile& table, std::span<const InputFile* const> files)
      : table_(table), profile_(table.options) {
    for (const InputFile* file : files) {
      FieldProfile each(table.options);
      each.restore(json::parse(file->copy.profile));
      profile_.merge(each, 0);
    }
    std::vector<ColumnProfile> columns;
    for (const auto& column : profile_.children()) columns.push_back(column->values);
    context_ = {.table = table.name,
                .habits = habits_of(files.front()->copy.separator, columns),
                .name_place = [](std::uint64_t line) { return fmt::format("line {}", line); }};
  }

  Agreement agreement_with(const Field& common) const {
    const ColumnProfile* values = values_of(profile_, common);
    if (values == nullptr || !values->reads_two_ways()) return Agreement::kSame;
    ColumnProfile told(common.key, overlaid(table_.options, habit_of(common.plan)));
    told.restore(values->save());
    const ColumnPlan own = values->decide(context_).plan;
    if (own == told.decide(context_).plan) return Agreement::kSame;
    return own.kind == ColumnPlan::Kind::kText ? Agreement::kAmbiguous : Agreement::kDifferent;
  }

 private:
  const DataFile& table_;
  FieldProfile profile_;
  ColumnContext context_;
};

std::string doubt_of(const DataFile& table, const DataFile& member, const Field& column,
                     Agreement agreement) {
  return fmt::format(
      "{} {} another {} in {} than in its other files. If that is so, call {}. If not, call {}.",
      abbreviate(column.name), agreement == Agreement::kDifferent ? "has" : "may have",
      column.plan.is_number() ? "decimal mark" : "date order", member.label,
      options_call(member.name, habit_of(column.plan, /*is_opposite=*/true)),
      options_call(table.name, habit_of(column.plan)));
}

// The columns that have values which read two ways, and no option that says which.
std::vector<const Field*> open_columns(const DataFile& table, const FieldProfile& profile,
                                       const Schema& schema) {
  std::vector<const Field*> open;
  for (const Field& column : schema) {
    const bool is_open = column.plan.is_number()
                             ? !table.options.decimal_mark
                             : column.plan.is_temporal() && !table.options.date_order;
    if (!is_open || column.shape != Field::Shape::kScalar) continue;
    const ColumnProfile* values = values_of(profile, column);
    if (values != nullptr && values->reads_two_ways()) open.push_back(&column);
  }
  return open;
}

// Whether the names differ only in a period or a part number, as those of one export do.
bool is_one_export(const DataFile& table) {
  std::set<std::string> keys;
  for (const DataFile& member : table.members)
    keys.insert(read_period_name(data_file_stem(member.path)).key);
  return keys.size() == 1 || table.members.front().may_be_empty;
}

// Keeps in `doubt` the first one that other files of the same program settle.
void check_writer(const DataFile& table, std::span<const InputFile* const> files,
                  std::span<const Field* const> columns, std::string& doubt) {
  const FilesAlone writer(table, files);
  for (const InputFile* const& file : files) {
    const FilesAlone alone(table, std::span(&file, 1));
    for (const Field* column : columns) {
      const Agreement agreement = alone.agreement_with(*column);
      if (agreement == Agreement::kSame) continue;
      const auto words = [&] { return doubt_of(table, *file->source, *column, agreement); };
      if (agreement == Agreement::kDifferent || writer.agreement_with(*column) != Agreement::kSame)
        throw unreadable("column " + words());
      if (doubt.empty()) doubt = "Column " + words();
    }
  }
}

}  // namespace

std::vector<std::string> check_mixed_writers(const TableInput& input, const FieldProfile& profile,
                                             const Schema& schema) {
  const DataFile& table = input.table;
  if (table.members.size() < 2 || is_json(table.format)) return {};
  const std::vector<const Field*> columns = open_columns(table, profile, schema);
  if (columns.empty()) return {};
  std::map<std::pair<bool, char>, std::vector<const InputFile*>> by_writer;
  for (const InputFile& file : input.files) {
    if (!file.copy.pieces.empty())
      by_writer[{is_workbook(file.source->format), file.copy.separator}].push_back(&file);
  }
  std::string doubt;
  for (const auto& [writer, files] : by_writer) check_writer(table, files, columns, doubt);
  if (doubt.empty() || is_one_export(table)) return {};
  return {doubt};
}

}  // namespace assay::files
