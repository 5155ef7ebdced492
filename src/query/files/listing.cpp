#include "query/files/listing.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"
#include "query/files/combining.h"
#include "query/files/parts.h"
#include "query/files/period_names.h"

namespace assay::files {
namespace {

constexpr std::size_t kMaxEntries = 200'000;
constexpr int kMaxFolderDepth = 8;
// The engine keeps tables of its own in databases whose names start so.
constexpr std::string_view kOwnDatabasePrefix = "_assay";

constexpr auto kExtensions = std::to_array<std::pair<std::string_view, Format>>({
    {".parquet", Format::kParquet},
    {".csv", Format::kCsv},
    {".tsv", Format::kTsv},
    {".tab", Format::kTsv},
    {".json", Format::kJson},
    {".jsonl", Format::kJsonLines},
    {".ndjson", Format::kJsonLines},
    {".xlsx", Format::kXlsx},
    {".xlsm", Format::kXlsx},
    {".xls", Format::kXls},
    {".ods", Format::kOds},
});

bool is_gzipped(std::string_view file_name) {
  return to_lower(file_name).ends_with(".gz");
}

fs::path without_gz(std::string_view file_name) {
  return file_name.substr(0, file_name.size() - (is_gzipped(file_name) ? 3 : 0));
}

// Gives each file its table's name.
class FileNamer {
 public:
  void add(ScannedFolder& folder) {
    for (ScannedFolder::File& each : folder.files) {
      DataFile& file = each.file;
      file.name = {folder.database, data_file_stem(file.path)};
      if (each.fault.empty()) add(file);
    }
    for (ScannedFolder& each : folder.folders) add(each);
  }

  void add(DataFile& file) { candidates_[file.name][file.path].push_back(&file); }

  // Returns the names that files have, or would have but for a clash.
  std::set<sql::TableName> finish(Listing& listing) {
    std::set<sql::TableName> names;
    for (const auto& [name, files] : candidates_) {
      names.insert(name);
      const auto workbooks = std::ranges::count_if(
          files, [](const auto& file) { return is_workbook(file.second.front()->format); });
      for (const auto& [path, mentions] : files) {
        const bool is_book = is_workbook(mentions.front()->format);
        // sales.csv and sales.json become sales_csv and sales_json: neither wins silently. A
        // workbook takes no other file's name away, as it is often what that file was saved from.
        sql::TableName unique = name;
        if (std::ssize(files) - (is_book ? 0 : workbooks) > 1)
          unique.table = replace_all(compose_accents(path.filename().string()), ".", "_");
        for (DataFile* mention : mentions) mention->name = unique;
        if (add_table(*mentions.front(), unique != name, listing) && is_book)
          listing.workbooks.emplace(workbooks == 1 ? name : unique, unique);
      }
    }
    return names;
  }

 private:
  bool add_table(const DataFile& file, bool is_renamed, Listing& listing) const {
    listing.databases.insert(file.name.database);
    const bool is_taken = is_renamed && candidates_.contains(file.name);
    if (!is_taken && listing.tables.emplace(file.name, file).second) return true;
    listing.problems.push_back(
        {file.name.database,
         fmt::format("{} is not served: another file already makes the table {}.",
                     file.path.string(), file.name.text())});
    return false;
  }

  // Two roots may lead to one file.
  std::map<sql::TableName, std::map<fs::path, std::vector<DataFile*>>> candidates_;
};

class Scanner {
 public:
  explicit Scanner(const std::vector<fs::path>& hidden) {
    std::error_code ignored;
    for (const fs::path& folder : hidden) hidden_.push_back(fs::weakly_canonical(folder, ignored));
  }

  void scan_root(const fs::path& root) {
    std::error_code error;
    const fs::directory_entry entry(root, error);
    ScannedFolder& top = roots_.emplace_back(ScannedFolder{.database = std::string(kTopDatabase)});
    if (is_hidden(root)) {
      report(top, root.string(), "it holds assay's own state");
    } else if (entry.is_directory(error)) {
      top.path = root;
      scan_folder(top, {});
    } else {
      listing_.folders.emplace_back(root.parent_path(), stamp_of(root.parent_path()));
      if (!add_file(entry, top)) {
        report(top, root.filename().string(),
               "only Parquet, CSV, TSV, JSON, JSON Lines and workbooks are read");
      }
    }
  }

  void scan_scratch(const fs::path& folder) {
    scratch_ = {folder, kScratchDatabase, std::string(kScratchDatabase)};
    if (std::error_code ignored; fs::exists(folder, ignored)) {
      scan_folder(scratch_, {});
      in_parts_ = tables_in_parts(folder);
    } else {
      listing_.folders.emplace_back(folder, std::nullopt);
    }
  }

  Listing finish() {
    FileNamer namer;
    namer.add(scratch_);
    for (auto& [table, file] : in_parts_) {
      file.name = {std::string(kScratchDatabase), table};
      namer.add(file);
    }
    for (ScannedFolder& root : roots_) namer.add(root);
    add_combined_tables(roots_, namer.finish(listing_), listing_);
    return std::move(listing_);
  }

 private:
  void report(const ScannedFolder& place, std::string_view label, std::string_view cause) {
    listing_.problems.push_back(
        {place.database, fmt::format("{} is not served: {}.", label, cause)});
  }

  bool is_hidden(const fs::path& path) const {
    std::error_code ignored;
    const fs::path real = fs::weakly_canonical(path, ignored);
    return std::ranges::any_of(hidden_,
                               [&](const fs::path& folder) { return is_within(real, folder); });
  }

  // Returns whether the name is a data file's.
  bool add_file(const fs::directory_entry& entry, ScannedFolder& folder) {
    const std::string name = entry.path().filename();
    const std::optional<Format> format = format_of(name);
    if (!format) return false;
    std::error_code error;
    ScannedFolder::File found{
        .file = {entry.path(), folder.relative / name, *format, is_gzipped(name)},
        .is_link = entry.is_symlink(error)};
    if (!entry.is_regular_file(error)) {
      found.fault = error ? error.message() : "it is not a regular file";
    } else if (!is_utf8(found.file.label)) {
      found.fault = "its name is not UTF-8";
    } else if (found.is_link && is_hidden(entry.path())) {
      return true;
    }
    if (!found.fault.empty()) report(folder, found.file.label, found.fault);
    folder.files.push_back(std::move(found));
    return true;
  }

  void scan_subfolder(const fs::path& path, ScannedFolder& parent,
                      const std::vector<Inode>& ancestors) {
    if (path.filename() == "node_modules" || is_hidden(path)) return;
    ScannedFolder folder{.path = path, .relative = parent.relative / path.filename()};
    folder.database = replace_all(compose_accents(folder.relative.string()), "/", "_");
    if (is_one_of(to_lower(folder.database), {"system", "information_schema", kScratchDatabase}) ||
        folder.database.starts_with(kOwnDatabasePrefix)) {
      folder.fault = "assay keeps that database name for itself";
      report(parent, folder.relative.string(), folder.fault);
    } else if (std::ssize(ancestors) > kMaxFolderDepth) {
      folder.fault = fmt::format("it is more than {} folders deep", kMaxFolderDepth);
      report(folder, folder.relative.string(), folder.fault);
    } else {
      scan_folder(folder, ancestors);
    }
    parent.folders.push_back(std::move(folder));
  }

  void scan_folder(ScannedFolder& folder, std::vector<Inode> ancestors) {
    if (entries_ > kMaxEntries) {
      folder.fault = too_many_entries();
      return;
    }
    const std::optional<FileStamp> stamp = stamp_of(folder.path);
    if (stamp && contains(ancestors, stamp->inode)) return;
    listing_.folders.emplace_back(folder.path, stamp);
    if (stamp) {
      wait_until_settled(*stamp);
      ancestors.push_back(stamp->inode);
    }
    for (const fs::directory_entry& entry : entries_of(folder)) {
      const std::string name = entry.path().filename();
      // Hidden files, and the lock files of office programs.
      const bool is_skipped = name.starts_with('.') || name.starts_with("~$");
      if (std::error_code ignored; !is_skipped && entry.is_directory(ignored)) {
        scan_subfolder(entry.path(), folder, ancestors);
      } else if (is_skipped || !add_file(entry, folder)) {
        folder.others.push_back(name);
      }
    }
  }

  static std::string too_many_entries() {
    return fmt::format("the data folders hold more than {} entries", kMaxEntries);
  }

  std::set<fs::directory_entry> entries_of(ScannedFolder& folder) {
    std::set<fs::directory_entry> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder.path, error), end; !error && entry != end;
         entry.increment(error)) {
      if (++entries_ > kMaxEntries) {
        folder.fault = too_many_entries();
        report(folder, "Part of " + folder.path.string(), folder.fault);
        break;
      }
      entries.insert(*entry);
    }
    if (error) {
      folder.fault = error.message();
      report(folder, folder.path.string(), folder.fault);
    }
    return entries;
  }

  std::vector<fs::path> hidden_;
  std::vector<ScannedFolder> roots_;
  ScannedFolder scratch_;
  std::map<std::string, DataFile> in_parts_;
  std::size_t entries_ = 0;
  Listing listing_;
};

}  // namespace

std::string_view format_name(Format format) {
  switch (format) {
    case Format::kParquet: return "Parquet";
    case Format::kCsv: return "CSV";
    case Format::kTsv: return "TSV";
    case Format::kJson: return "JSON";
    case Format::kParts: return "Parts";
    case Format::kXlsx: return "XLSX";
    case Format::kXls: return "XLS";
    case Format::kOds: return "ODS";
    case Format::kDelta: return "Delta";
    case Format::kIceberg: return "Iceberg";
    case Format::kJsonLines: break;
  }
  return "JSON Lines";
}

bool is_workbook(Format format) {
  return format == Format::kXlsx || format == Format::kXls || format == Format::kOds;
}

std::optional<Format> format_of(std::string_view file_name) {
  const std::string extension = to_lower(without_gz(file_name).extension().string());
  for (const auto& [known, format] : kExtensions) {
    if (extension == known) return format;
  }
  return std::nullopt;
}

std::string data_file_stem(const fs::path& path) {
  return compose_accents(without_gz(path.filename().string()).stem().string());
}

std::set<sql::TableName> places_of(const DataFile& file) {
  std::set<sql::TableName> places;
  std::string database;
  const auto add = [&](const std::string& name) {
    if (!name.empty())
      places.insert({database.empty() ? std::string(kTopDatabase) : database, name});
  };
  for (const fs::path& folder : fs::path(compose_accents(file.label)).parent_path()) {
    add(folder);
    database += (database.empty() ? "" : "_") + folder.string();
  }
  if (file.is_combined()) return places;
  add(data_file_stem(file.path));
  if (const PeriodName period = read_period_name(data_file_stem(file.path)); period.series.empty())
    add(period.stem);
  return places;
}

bool Listing::is_current() const {
  return std::ranges::all_of(
      folders, [](const auto& folder) { return stamp_of(folder.first) == folder.second; });
}

Listing list_files(const std::vector<fs::path>& roots, const std::vector<fs::path>& hidden,
                   const fs::path& scratch) {
  Scanner scanner(hidden);
  if (!scratch.empty()) scanner.scan_scratch(scratch);
  for (const fs::path& root : roots) scanner.scan_root(root);
  return scanner.finish();
}

}  // namespace assay::files
