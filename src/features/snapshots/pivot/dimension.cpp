#include "features/snapshots/pivot/dimension.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/nearest.h"
#include "base/text.h"
#include "query/sql/builder/grain_suffix.h"
#include "query/sql/builder/select.h"
#include "query/warehouse/result_table.h"

namespace assay::snapshots {

Dimension Dimension::of(const engine::Column& column) {
  using enum engine::Shape;
  const std::string name = "_" + to_lower(column.name);
  const auto ends_with_any = [&](std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings,
                               [&](std::string_view each) { return name.ends_with(each); });
  };
  const char* kind = "dimension";
  if (contains(std::array{kDate, kInstant, kLocalTime}, column.shape)) {
    kind = "time";
  } else if (column.shape == kUuid || ends_with_any({"_id", "_key"})) {
    kind = "key";
  } else if (contains(std::array{kInteger, kFloat, kDecimal}, column.shape) &&
             !ends_with_any({"_year", "_quarter", "_month", "_week", "_day", "_hour", "_code"})) {
    kind = "measure";
  }
  return {column.name, column.type, kind};
}

Grouping::Grouping(std::string_view given, std::span<const Dimension> choices,
                   const std::string& owner) {
  std::vector<std::string> names;
  for (const Dimension& choice : choices) names.push_back(choice.name);
  given = trim(given);
  if (const auto found = warehouse::position_of(names, given)) {
    name_ = column_ = names[*found];
    return;
  }
  const auto parts = sql::builder::split_grain_suffix(given).value_or(sql::builder::GrainSuffix());
  const auto time = warehouse::position_of(names, parts.column);
  const std::string suffix = to_lower(parts.suffix);
  if (!time || choices[*time].kind != "time" || !contains(grain_names(Grain::kDay), suffix)) {
    throw Error(ErrorCode::kNotFound,
                fmt::format("{} has no dimension {}.", owner, abbreviate(given)),
                names.empty() ? "It has none." : nearest_hint(abbreviate(given, 200), names))
        .about("dimension");
  }
  column_ = names[*time];
  name_ = column_ + "__" + suffix;
  grain_ = parts.grain;
}

std::string Grouping::sql(const engine::Dialect& dialect) const {
  std::string column = dialect.double_quote(column_);
  if (!grain_) return column;
  return render(first_day(sql::builder::verbatim(std::move(column)), *grain_), dialect);
}

std::string Grouping::selected(const engine::Dialect& dialect) const {
  return sql(dialect) + (grain_ ? " AS " + dialect.double_quote(name_) : "");
}

bool is_listed(const std::string& column, std::span<const std::string> listed,
               std::span<const std::string> columns) {
  return std::ranges::any_of(listed, [&](const std::string& name) {
    const auto position = warehouse::position_of(columns, name);
    return position && columns[*position] == column;
  });
}

Error unlisted_dimension(const std::string& column, const std::string& cube,
                         std::span<const std::string> listed) {
  json::Array wanted = json::strings(listed);
  wanted.emplace_back(column);
  return {
      ErrorCode::kNotAllowed,
      fmt::format("A viewer sees the values of only the dimensions that an admin has listed for "
                  "the cube {}, and {} is not listed.",
                  cube, column),
      fmt::format("Listed: {}. An admin can add it with edit_cube {}.",
                  listed.empty() ? "none" : join(listed, ", "),
                  json::write(json::Object{{"name", cube}, {"dimensions", std::move(wanted)}}))};
}

std::vector<Grouping> groupings_of(std::span<const std::string> given,
                                   std::span<const Dimension> choices, const std::string& owner) {
  constexpr std::size_t kMost = 8;
  if (given.size() > kMost)
    throw Error(ErrorCode::kTooLarge, fmt::format("At most {} dimensions can be combined.", kMost));
  std::vector<Grouping> groupings;
  for (const std::string& name : given) {
    const Grouping grouping(name, choices, owner);
    if (std::ranges::count(groupings, grouping.name(), &Grouping::name) > 0) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("The dimension {} is given twice.", grouping.name()))
          .about("axes");
    }
    groupings.push_back(grouping);
  }
  return groupings;
}

}  // namespace assay::snapshots
