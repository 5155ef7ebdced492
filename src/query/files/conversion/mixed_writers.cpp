#include "query/files/conversion/mixed_writers.h"

#include <fmt/core.h>

#include <array>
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

  const TableHabits& habits() const { return context_.habits; }
  const ColumnProfile* values(const Field& column) const { return values_of(profile_, column); }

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
      "{} another {} in {} than in its other files. If that is so, call {}. If not, call {}",
      agreement == Agreement::kDifferent ? "has" : "may have",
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

using InputFiles = std::vector<const InputFile*>;

// Equal for names that differ only in a period or a part number, as those of one export do.
std::string export_of(const DataFile& member) {
  if (member.may_be_empty) return {};
  const PeriodName period = read_period_name(data_file_stem(member.path));
  return period.key + period.series;
}

// The date order that puts a month's file into the month of its name.
std::optional<DateOrder> order_by_name(const DataFile& member, const ColumnProfile& values) {
  const auto month = month_of(read_period_name(data_file_stem(member.path)));
  return month ? values.dates().order_within(*month) : std::nullopt;
}

// Compares the reading of each of one program's files with that of their table.
class WriterCheck {
 public:
  WriterCheck(const DataFile& table, const InputFiles& files)
      : table_(table), files_(files), writer_(table, files) {}

  void run(std::span<const Field* const> columns, ColumnDoubts& doubts) {
    for (const InputFile* const& file : files_) {
      const FilesAlone alone(table_, std::span(&file, 1));
      for (const Field* column : columns) {
        const Agreement agreement = alone.agreement_with(*column);
        if (agreement == Agreement::kSame) continue;
        const std::string words = doubt_of(table_, *file->source, *column, agreement);
        if (agreement == Agreement::kDifferent ||
            writer_.agreement_with(*column) != Agreement::kSame)
          throw unreadable(fmt::format("column {} {}", abbreviate(column->name), words));
        if (!is_settled(*file->source, *alone.values(*column), *column))
          doubts.try_emplace(column->key, "it " + words);
      }
    }
  }

 private:
  // Whether the file's name, or the rest of its export, shows the reading that `column` has.
  bool is_settled(const DataFile& member, const ColumnProfile& values, const Field& column) {
    if (const auto order = order_by_name(member, values)) return *order == column.plan.order;
    if (exports_.empty()) {
      std::map<std::string, InputFiles> grouped;
      for (const InputFile* file : files_) grouped[export_of(*file->source)].push_back(file);
      for (const auto& [name, files] : grouped) exports_.try_emplace(name, table_, files);
    }
    return exports_.at(export_of(member)).agreement_with(column) == Agreement::kSame;
  }

  const DataFile& table_;
  const InputFiles& files_;
  FilesAlone writer_;
  std::map<std::string, FilesAlone> exports_;
};

// Where files have opposite habits, nothing settles one that shows neither.
ColumnDoubts doubts_between_habits(const TableInput& input, const Schema& schema) {
  TableOptions opposed;
  for (const InputFile& file : input.files) {
    if (file.copy.has_own_habits) opposed = overlaid(std::move(opposed), file.exceptions);
  }
  ColumnDoubts doubts;
  if (opposed == TableOptions()) return doubts;
  for (const InputFile& file : input.files) {
    const FilesAlone alone(input.table, std::array{&file});
    for (const Field& column : schema) {
      const ColumnProfile* values = alone.values(column);
      if (values == nullptr) continue;
      const auto doubt = [&](std::string_view habit, const TableOptions& one,
                             const TableOptions& other) {
        doubts.try_emplace(
            column.key,
            fmt::format("its files differ in their {}, and {} does not show its own. Call {} or {}",
                        habit, file.source->label, options_call(file.source->name, one),
                        options_call(file.source->name, other)));
      };
      if (opposed.date_order && values->dates().reads_two_ways()) {
        doubt("date order", {.date_order = DateOrder::kDayFirst},
              {.date_order = DateOrder::kMonthFirst});
      } else if (opposed.decimal_mark && values->numbers().reads_two_ways()) {
        doubt("decimal mark", {.decimal_mark = DecimalMark::kPoint},
              {.decimal_mark = DecimalMark::kComma});
      }
    }
  }
  return doubts;
}

bool has_several_writers(const DataFile& table) {
  return table.members.size() > 1 && !is_json(table.format);
}

}  // namespace

bool separate_habits(TableInput& input, const FieldProfile& profile) {
  const auto is_torn = [](const auto& column) {
    return column->values.dates().needs_both_orders() ||
           column->values.numbers().needs_both_marks();
  };
  if (!has_several_writers(input.table) || std::ranges::none_of(profile.children(), is_torn))
    return false;
  std::vector<TableOptions> shown;
  std::set<DateOrder> orders;
  std::set<DecimalMark> marks;
  for (const InputFile& file : input.files) {
    const TableHabits habits = FilesAlone(input.table, std::array{&file}).habits();
    TableOptions& own = shown.emplace_back();
    if (!file.options.date_order) own.date_order = habits.order_of_columns;
    if (!file.options.decimal_mark) own.decimal_mark = habits.mark_of_columns;
    if (own.date_order) orders.insert(*own.date_order);
    if (own.decimal_mark) marks.insert(*own.decimal_mark);
  }
  for (std::size_t at = 0; at < shown.size(); ++at) {
    if (orders.size() < 2) shown[at].date_order.reset();
    if (marks.size() < 2) shown[at].decimal_mark.reset();
    if (shown[at] != TableOptions()) TableInput::read_again(input.files[at], shown[at]);
  }
  return orders.size() > 1 || marks.size() > 1;
}

ColumnDoubts check_mixed_writers(const TableInput& input, const FieldProfile& profile,
                                 const Schema& schema) {
  const DataFile& table = input.table;
  if (!has_several_writers(table)) return {};
  ColumnDoubts doubts = doubts_between_habits(input, schema);
  std::vector<const Field*> columns = open_columns(table, profile, schema);
  std::erase_if(columns, [&](const Field* column) { return doubts.contains(column->key); });
  if (columns.empty()) return doubts;
  std::map<std::pair<bool, char>, InputFiles> by_writer;
  for (const InputFile& file : input.files) {
    if (!file.copy.pieces.empty())
      by_writer[{is_workbook(file.source->format), file.copy.separator}].push_back(&file);
  }
  for (const auto& [writer, files] : by_writer) WriterCheck(table, files).run(columns, doubts);
  return doubts;
}

}  // namespace assay::files
