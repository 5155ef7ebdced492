#include "query/files/combining.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>

#include "base/text.h"
#include "query/files/partitions.h"
#include "query/files/period_names.h"

namespace assay::files {
namespace {

using PeriodKind = PeriodName::Kind;

// A combined table in the making.
struct Group {
  DataFile table;
  Combination combination;
  std::vector<PeriodName> periods;  // Of each member.
  std::vector<std::size_t> links;   // The members that are symbolic links.
  // Of several groups with one name, the highest wins. Equals refuse each other.
  enum class Rank : std::uint8_t { kRoot, kUsers, kDataSet } rank = Rank::kUsers;

  void refuse(std::string cause) {
    if (combination.refusal.empty()) combination.refusal = std::move(cause);
  }

  void add(const ScannedFolder::File& scanned, const fs::path& name, PeriodName period) {
    if (!scanned.fault.empty())
      refuse(fmt::format("{} is not served: {}", scanned.file.label, scanned.fault));
    if (scanned.is_link) links.push_back(table.members.size());
    combination.parts.push_back(scanned.file.name);
    table.members.emplace_back(scanned.file).member_name = compose_accents(name.string());
    periods.push_back(std::move(period));
  }
};

// Members of one family are read the same way.
Format family_of(Format format) {
  if (format == Format::kJson || format == Format::kJsonLines) return Format::kJson;
  return format == Format::kParquet ? format : Format::kCsv;
}

const ScannedFolder* subfolder_named(const ScannedFolder& folder, std::string_view name) {
  const auto found = std::ranges::find_if(
      folder.folders, [&](const ScannedFolder& each) { return each.path.filename() == name; });
  return found == folder.folders.end() ? nullptr : &*found;
}

std::optional<Format> log_format(const ScannedFolder& folder) {
  if (subfolder_named(folder, "_delta_log") != nullptr) return Format::kDelta;
  const ScannedFolder* metadata = subfolder_named(folder, "metadata");
  const auto is_state = [](const ScannedFolder::File& each) {
    const std::string name = data_file_stem(each.file.path);
    return name.ends_with(".metadata") && (name.starts_with('v') || is_digit(name.front()));
  };
  if (metadata != nullptr && std::ranges::any_of(metadata->files, is_state))
    return Format::kIceberg;
  return std::nullopt;
}

// Whether a file that assay does not read may hold rows, as an archive or a download does.
bool may_hold_rows(const std::string& name) {
  return !name.starts_with('.') && !name.starts_with('_') && !name.starts_with("~$") &&
         is_one_of(
             to_lower(fs::path(name).extension().string()),
             {"", ".txt", ".dat", ".zip", ".gz", ".bz2", ".xz", ".zst", ".7z", ".rar", ".lz4",
              ".snappy", ".deflate", ".orc", ".avro", ".xlsb", ".numbers", ".crdownload", ".part"});
}

// A month that is there only as an archive would be missing from the table.
void check_unread_files(const ScannedFolder& folder, bool is_data_set, Group& group) {
  for (const std::string& name : folder.others) {
    if (!may_hold_rows(name)) continue;
    const std::string base = compose_accents(name.substr(0, name.find('.')));
    const PeriodName period = read_period_name(base);
    const auto is_sibling = [&](const PeriodName& each) {
      return each.kind != PeriodKind::kWhole &&
             (each.key == period.key || each.key == period.key + period.series);
    };
    const auto is_covered = [&](const PeriodName& each) {
      return is_sibling(each) && each.first <= period.last && period.first <= each.last &&
             (period.part.empty() || each.part == period.part);
    };
    const bool is_missed =
        is_data_set
            ? base.starts_with("part-") || is_partition_name(folder.path.filename().native())
            : period.kind != PeriodKind::kWhole && std::ranges::any_of(group.periods, is_sibling) &&
                  std::ranges::none_of(group.periods, is_covered);
    if (is_missed) {
      group.refuse(fmt::format("{} seems to belong to it, and is in no format that assay reads",
                               (folder.relative / name).string()));
    }
  }
}

void check_duplicates(Group& group) {
  const std::vector<DataFile>& members = group.table.members;
  auto twins = find_overlap(group.periods);
  std::map<Inode, std::size_t> seen;
  for (std::size_t at = 0; at < members.size() && !group.links.empty() && !twins; ++at) {
    const auto stamp = stamp_of(members[at].path);
    if (stamp && !seen.emplace(stamp->inode, at).second) twins = {seen[stamp->inode], at};
  }
  if (!twins) return;
  group.refuse(fmt::format("{} and {} may hold the same rows. Move or rename one of them",
                           members[twins->first].label, members[twins->second].label));
}

// A file that someone has made of the others would count each row twice.
void check_roll_ups(Group& group) {
  const std::vector<DataFile>& members = group.table.members;
  const auto folder_of = [&](std::size_t at) {
    return fs::path(members[at].member_name).parent_path();
  };
  // Jan alone may be a person.
  const bool has_seasons =
      std::ranges::count(group.periods, PeriodKind::kSeason, &PeriodName::kind) > 1;
  std::set<fs::path> split_by_period;
  for (std::size_t at = 0; at < members.size(); ++at) {
    const PeriodKind kind = group.periods[at].kind;
    if (kind == PeriodKind::kDated || (kind == PeriodKind::kSeason && has_seasons))
      split_by_period.insert(folder_of(at));
    // Only subfolders that are named after a period have members.
    if (!folder_of(at).empty()) split_by_period.emplace();
  }
  const bool are_all_roll_ups = std::ranges::all_of(group.periods, &PeriodName::says_all);
  for (std::size_t at = 0; at < members.size(); ++at) {
    const PeriodName& period = group.periods[at];
    const bool lacks_period =
        period.kind == PeriodKind::kWhole && split_by_period.contains(folder_of(at));
    if (!lacks_period && (!period.says_all || are_all_roll_ups)) continue;
    group.refuse(
        fmt::format("{} may hold the same rows as the other files, since {}. Move or rename it",
                    members[at].label,
                    lacks_period ? "they name a period and it does not" : "its name says so"));
  }
}

void check_members(Group& group) {
  const DataFile& first = group.table.members.front();
  group.table.format = first.format;
  for (const DataFile& member : group.table.members) {
    if (family_of(member.format) != family_of(first.format)) {
      group.refuse(fmt::format("{} and {} are different kinds of file, so they are not one table",
                               first.label, member.label));
    } else if (member.format == Format::kParquet && member.gzipped) {
      group.refuse(fmt::format("{} must be unpacked to be read with other files", member.label));
    }
  }
  check_duplicates(group);
}

void check_siblings(std::span<const ScannedFolder* const> folders, Group& group) {
  check_members(group);
  for (const ScannedFolder* folder : folders) {
    if (!folder->fault.empty()) group.refuse("not all of its folder is served: " + folder->fault);
    check_unread_files(*folder, /*is_data_set=*/false, group);
  }
}

// Gathers the files of one folder's table.
class FolderGroup {
 public:
  explicit FolderGroup(const ScannedFolder& top) : top_(top) {}

  Group gather() && {
    group_.table.path = top_.path;
    if (const auto format = log_format(top_)) {
      add_everything(top_,
                     subfolder_named(top_, format == Format::kDelta ? "_delta_log" : "metadata"));
      group_.table.format = *format;
      group_.combination.is_data_set = true;
    } else {
      group_.combination.is_data_set = contains(top_.others, "_SUCCESS") ||
                                       subfolder_named(top_, "_temporary") != nullptr ||
                                       has_partitions(top_);
      add_folder(top_);
      if (!group_.table.members.empty()) check();
    }
    return std::move(group_);
  }

 private:
  static bool has_partitions(const ScannedFolder& folder) {
    return std::ranges::any_of(folder.folders, [](const ScannedFolder& each) {
      return is_partition_name(each.path.filename().native());
    });
  }

  static bool has_files(const ScannedFolder& folder) {
    return !folder.files.empty() || std::ranges::any_of(folder.folders, has_files);
  }

  fs::path below_top(const fs::path& path) const { return path.lexically_relative(top_.path); }

  void check_fault(const ScannedFolder& folder) {
    if (!folder.fault.empty())
      group_.refuse(fmt::format("{} is not served: {}", folder.relative.string(), folder.fault));
  }

  // The log says which files count, and refuses a table that lacks one of them. Nothing but a fault
  // shows that the log itself lacks its last entry.
  void add_everything(const ScannedFolder& folder, const ScannedFolder* log) {
    if (&folder == log) check_fault(folder);
    for (const ScannedFolder::File& each : folder.files) {
      if (each.fault.empty() || &folder == log) group_.add(each, below_top(each.file.path), {});
    }
    for (const ScannedFolder& each : folder.folders) add_everything(each, log);
  }

  void leave_out(const ScannedFolder& folder) {
    for (const ScannedFolder::File& each : folder.files) left_out_.push_back(each.file.name);
    for (const ScannedFolder& each : folder.folders) leave_out(each);
  }

  // 2025/01.csv is of January 2025. Only files of one partition can repeat each other.
  PeriodName period_of(const DataFile& file) const {
    const std::string folder = below_top(file.path).parent_path();
    PeriodName period = read_period_name(data_file_stem(file.path));
    if (folder.empty()) return period;
    if (!group_.combination.is_data_set && period.kind == PeriodKind::kDated) return period;
    if (!group_.combination.is_data_set && period.stem.empty())
      return read_period_name(folder + '/' + data_file_stem(file.path));
    period.key.insert(0, folder + '/');
    return period;
  }

  void add_folder(const ScannedFolder& folder) {
    folders_.push_back(&folder);
    check_fault(folder);
    if (log_format(folder) || contains(folder.others, ".hoodie") ||
        subfolder_named(folder, "_spark_metadata") != nullptr) {
      group_.refuse(fmt::format("a log in {}/ says which of its files count, and is not read here",
                                folder.path.filename().string()));
    }
    for (const ScannedFolder::File& each : folder.files) {
      if (group_.combination.is_data_set && each.file.path.filename().native().starts_with('_')) {
        left_out_.push_back(each.file.name);
      } else {
        group_.add(each, below_top(each.file.path), period_of(each.file));
        group_.table.members.back().may_be_empty = group_.combination.is_data_set;
      }
    }
    for (const ScannedFolder& each : folder.folders) add_subfolder(each);
  }

  void add_subfolder(const ScannedFolder& folder) {
    const std::string name = folder.path.filename();
    const PeriodName period = read_period_name(name);
    if (is_partition_name(name) || (period.kind != PeriodKind::kWhole && period.stem.empty())) {
      add_folder(folder);
    } else if (group_.combination.is_data_set && name.starts_with('_')) {
      leave_out(folder);
      if (name == "_temporary" && has_files(folder) && !contains(top_.others, "_SUCCESS"))
        group_.refuse("the job that writes it has not finished: it has _temporary and no _SUCCESS");
    } else if (has_files(folder)) {
      group_.combination.left_out.push_back(
          {folder.database,
           fmt::format("The files in {}/ are not part of it.", folder.relative.string())});
    }
  }

  void check() {
    check_members(group_);
    if (!group_.combination.is_data_set) check_roll_ups(group_);
    if (std::string cause = add_partitions(group_.table); !cause.empty())
      group_.refuse(std::move(cause));
    for (const ScannedFolder* folder : folders_)
      check_unread_files(*folder, group_.combination.is_data_set, group_);
    std::vector<sql::TableName>& parts = group_.combination.parts;
    parts.insert(parts.end(), left_out_.begin(), left_out_.end());
  }

  const ScannedFolder& top_;
  Group group_;
  std::vector<const ScannedFolder*> folders_;
  std::vector<sql::TableName> left_out_;
};

class Combiner {
 public:
  void add_root(const ScannedFolder& root) {
    if (root.path.empty()) return;
    std::error_code ignored;
    const std::string name = fs::weakly_canonical(root.path, ignored).filename();
    add_folder(root, {root.database, compose_accents(name)});
  }

  // Files such as orders_2025-01.csv, which `folders` of one database hold.
  void add_siblings(std::span<const ScannedFolder* const> folders) {
    std::map<std::string, Group> by_key;
    std::map<std::string, Problem> other_series;  // By the key that they would have without it.
    std::set<fs::path> seen;
    for (const ScannedFolder* folder : folders) {
      for (const ScannedFolder::File& each : folder->files) {
        PeriodName period = read_period_name(data_file_stem(each.file.path));
        if (period.kind == PeriodKind::kWhole || period.stem.empty()) continue;
        if (!seen.insert(each.file.path).second) continue;
        // sales_2025_budget and sales_2025_actual must not be added up.
        if (!period.series.empty()) {
          other_series.try_emplace(
              period.key,
              Problem{folder->database,
                      fmt::format("{} is not part of it, as its name has further words.",
                                  each.file.label)});
          period.key += std::exchange(period.series, {});
          period.stem += '_' + period.written_series;
        }
        Group& group = by_key[period.key];
        group.add(each, each.file.path.filename(), std::move(period));
      }
    }
    for (auto& [key, group] : by_key) {
      const bool is_alone = group.periods.size() == 1;
      if (is_alone && group.periods.front().kind != PeriodKind::kDated) continue;
      group.combination.is_shown = !is_alone;
      group.table.path = group.table.members.front().path.parent_path();
      if (other_series.contains(key)) group.combination.left_out = {other_series.at(key)};
      check_siblings(folders, group);
      add_spellings(std::move(group), *folders.front());
    }
  }

  void finish(const std::set<sql::TableName>& reserved, Listing& listing) {
    for (auto& [name, group] : groups_) {
      if (listing.tables.contains(name) || reserved.contains(name)) continue;
      group.table.name = name;
      if (!group.combination.refusal.empty()) group.combination.is_shown = false;
      for (const sql::TableName& part : group.combination.parts) listing.wholes.emplace(part, name);
      listing.databases.insert(name.database);
      listing.tables.emplace(name, std::move(group.table));
      listing.combinations.emplace(name, std::move(group.combination));
    }
  }

 private:
  // Orders_2025-01 and orders_2025-02 are one table, which answers to either spelling.
  void add_spellings(Group group, const ScannedFolder& folder) {
    std::set<std::string> stems;
    for (const PeriodName& period : group.periods) {
      if (!stems.insert(period.stem).second) continue;
      group.table.label = (folder.relative / period.stem).string() + '*';
      add({folder.database, period.stem}, group);
      group.combination.is_shown = false;
    }
  }

  void add_folder(const ScannedFolder& folder, const sql::TableName& name) {
    const bool is_root = folder.relative.empty();
    Group group = FolderGroup(folder).gather();
    const bool is_data_set = group.combination.is_data_set;
    if (!group.table.members.empty() && !name.table.empty() && is_utf8(name.table)) {
      group.table.label = (is_root ? name.table : folder.relative.string()) + '/';
      group.combination.folder_database = is_root ? "" : folder.database;
      if (is_root) group.rank = Group::Rank::kRoot;
      if (is_data_set) group.rank = Group::Rank::kDataSet;
      // A root is seldom meant as a table, unless its files are named as 2025-01.csv is.
      const auto is_bare = [](const PeriodName& period) { return period.stem.empty(); };
      group.combination.is_shown =
          is_data_set ||
          (group.periods.size() > 1 && (!is_root || std::ranges::all_of(group.periods, is_bare)));
      add(name, std::move(group));
    }
    if (log_format(folder)) return;
    if (!is_root && !is_data_set) add_siblings(std::array{&folder});
    for (const ScannedFolder& each : folder.folders) {
      const std::string own = each.path.filename();
      if (!is_partition_name(own) && !(is_data_set && own.starts_with('_')))
        add_folder(each, {folder.database, compose_accents(own)});
    }
  }

  void add(const sql::TableName& name, Group group) {
    const auto [found, is_new] = groups_.try_emplace(name);
    Group& known = found->second;
    if (is_new || group.rank > known.rank) {
      known = std::move(group);
    } else if (group.rank == known.rank && group.table.members != known.table.members) {
      known.refuse(
          fmt::format("the files beside {} make a table of the same name. Rename one of them",
                      group.table.members.front().label));
      std::ranges::copy(group.combination.parts, std::back_inserter(known.combination.parts));
      known.combination.folder_database.clear();
    }
  }

  std::map<sql::TableName, Group> groups_;
};

}  // namespace

void add_combined_tables(std::span<const ScannedFolder> roots,
                         const std::set<sql::TableName>& reserved, Listing& listing) {
  Combiner combiner;
  std::vector<const ScannedFolder*> tops;
  for (const ScannedFolder& root : roots) {
    combiner.add_root(root);
    if (!log_format(root)) tops.push_back(&root);
  }
  combiner.add_siblings(tops);
  combiner.finish(reserved, listing);
}

}  // namespace assay::files
