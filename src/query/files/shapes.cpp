#include "query/files/shapes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"

namespace assay::files {
namespace {

// The places of some columns in the combined table, and the first member that has exactly those.
using ShapeMembers = std::map<std::set<std::size_t>, std::size_t>;

// Letter case tells columns apart only where some member needs it to.
std::set<std::string> names_with_twins(std::span<const std::vector<std::string>> columns) {
  std::set<std::string> twins;
  for (const std::vector<std::string>& names : columns) {
    std::set<std::string> seen;
    for (const std::string& name : names) {
      if (!seen.insert(to_lower(name)).second) twins.insert(to_lower(name));
    }
  }
  return twins;
}

std::size_t first_absent(const std::set<std::size_t>& of, const std::set<std::size_t>& from) {
  return *std::ranges::find_if(of, [&](std::size_t place) { return !from.contains(place); });
}

void check_growth(const DataFile& table, const ShapeMembers& shapes,
                  const std::vector<std::string>& names) {
  std::vector<std::pair<std::set<std::size_t>, std::size_t>> by_width(shapes.begin(), shapes.end());
  std::ranges::stable_sort(by_width, {}, [](const auto& shape) { return shape.first.size(); });
  for (std::size_t next = 1; next < by_width.size(); ++next) {
    const auto& [narrow, narrow_member] = by_width[next - 1];
    const auto& [wide, wide_member] = by_width[next];
    if (std::ranges::includes(wide, narrow)) continue;
    throw DifferentShapes(fmt::format(
        "its files have different columns, so they are not one table: {} has {} and lacks {}, and "
        "{} the reverse. Each file is a table of its own",
        table.members[narrow_member].label, abbreviate(names[first_absent(narrow, wide)]),
        abbreviate(names[first_absent(wide, narrow)]), table.members[wide_member].label));
  }
}

// The first member that lacks the column at `place`, if any does.
std::optional<std::size_t> first_without(const ShapeMembers& shapes, std::size_t place) {
  std::optional<std::size_t> first;
  for (const auto& [shape, member] : shapes) {
    if (!shape.contains(place)) first = std::min(member, first.value_or(member));
  }
  return first;
}

// Columns grow as an export gains fields. One that goes missing leaves a period out of its sums.
void find_lost_columns(const DataFile& table, CombinedColumns& combined) {
  std::multimap<std::int64_t, std::size_t> by_period;
  for (std::size_t at = 0; at < combined.places.size(); ++at) {
    const PeriodName period = period_of_member(table.members[at]);
    if (period.first > 0 && !combined.places[at].empty()) by_period.emplace(period.first, at);
  }
  std::vector<std::size_t> holders(combined.names.size());
  std::vector<LostColumn> gaps(combined.names.size());
  for (const auto& [period, at] : by_period) {
    const std::set<std::size_t> own(combined.places[at].begin(), combined.places[at].end());
    for (const std::size_t place : own) ++holders[place];
    for (std::size_t place = 0; place < gaps.size(); ++place) {
      if (own.contains(place)) continue;
      const std::string& file = table.members[at].member_name;
      if (holders[place] > 0 && combined.warnings.empty()) {
        combined.warnings.push_back(fmt::format(
            "{} lacks the column {}, which an earlier file has, so it is NULL in that file's rows.",
            file, abbreviate(combined.names[place])));
      }
      // A column that only a few of the earlier files have is an extra, and not lost.
      if (holders[place] > gaps[place].files.size()) gaps[place].name = combined.names[place];
      gaps[place].files.push_back(file);
    }
  }
  std::erase_if(gaps, [](const LostColumn& gap) { return gap.name.empty(); });
  combined.lost = std::move(gaps);
}

void choose_partitions(const DataFile& table, const ShapeMembers& shapes,
                       CombinedColumns& combined) {
  for (std::size_t index = 0; index < table.partition_columns.size(); ++index) {
    const std::string& name = table.partition_columns[index].name;
    const auto own = std::ranges::find_if(
        combined.names, [&](const std::string& each) { return equals_ignoring_case(each, name); });
    if (own == combined.names.end()) {
      combined.partitions.push_back(index);
    } else if (const auto member = first_without(shapes, own - combined.names.begin())) {
      throw DifferentShapes(
          fmt::format("{} is both in the names of its folders and in some of its files, but not {}",
                      name, table.members[*member].label));
    }
  }
}

}  // namespace

PeriodName period_of_member(const DataFile& member) {
  const fs::path name = member.member_name;
  return read_period_name((name.parent_path() / data_file_stem(name)).string());
}

CombinedColumns combine_columns(const DataFile& table,
                                std::span<const std::vector<std::string>> columns) {
  const std::set<std::string> twins = names_with_twins(columns);
  CombinedColumns combined;
  std::map<std::string, std::size_t> known;
  ShapeMembers shapes;
  for (std::size_t member = 0; member < columns.size(); ++member) {
    std::vector<std::size_t>& places = combined.places.emplace_back();
    for (const std::string& name : columns[member]) {
      const std::string folded = to_lower(name);
      const auto [found, is_new] =
          known.emplace(twins.contains(folded) ? name : folded, combined.names.size());
      if (is_new) combined.names.push_back(name);
      places.push_back(found->second);
    }
    if (!places.empty()) shapes.emplace(std::set(places.begin(), places.end()), member);
  }
  check_growth(table, shapes, combined.names);
  choose_partitions(table, shapes, combined);
  for (std::size_t place = 0; place < combined.names.size(); ++place) {
    std::string& name = combined.names[place];
    if (name == kFileColumn) {
      while (std::ranges::count(combined.names, name) > 1 || name == kFileColumn) name += "_2";
    }
    if (const auto member = first_without(shapes, place)) {
      combined.notes.push_back(
          fmt::format("Column {} is NULL in the rows of files that lack it, such as {}.",
                      abbreviate(name), table.members[*member].member_name));
    }
  }
  if (shapes.size() > 1) find_lost_columns(table, combined);
  return combined;
}

}  // namespace assay::files
