#include "query/files/listing.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"
#include "query/files/parts.h"

namespace assay::files {
namespace {

constexpr std::size_t kMaxEntries = 200'000;
constexpr int kMaxFolderDepth = 8;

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

class Scanner {
 public:
  explicit Scanner(const std::vector<fs::path>& hidden) {
    std::error_code ignored;
    for (const fs::path& folder : hidden) hidden_.push_back(fs::weakly_canonical(folder, ignored));
  }

  void scan_root(const fs::path& root) {
    std::error_code error;
    const fs::directory_entry entry(root, error);
    const Place top{.database = std::string(kTopDatabase)};
    if (is_hidden(root)) {
      report(top, root.string(), "it holds assay's own state");
    } else if (entry.is_directory(error)) {
      scan_folder(root, top);
    } else {
      listing_.folders.emplace_back(root.parent_path(), stamp_of(root.parent_path()));
      if (!add_file(entry, top)) {
        report(top, root.filename().string(),
               "only Parquet, CSV, TSV, JSON, JSON Lines and workbooks are read");
      }
    }
  }

  void scan_scratch(const fs::path& folder) {
    if (std::error_code ignored; fs::exists(folder, ignored)) {
      scan_folder(folder,
                  {.database = std::string(kScratchDatabase), .relative = kScratchDatabase});
      for (auto& [table, file] : tables_in_parts(folder))
        candidates_[{std::string(kScratchDatabase), table}].push_back(std::move(file));
    } else {
      listing_.folders.emplace_back(folder, std::nullopt);
    }
  }

  Listing finish() {
    for (const auto& [name, files] : candidates_) {
      for (const DataFile& file : files) {
        sql::TableName unique = name;
        // sales.csv and sales.json become sales_csv and sales_json: neither wins silently.
        if (files.size() > 1) {
          unique.table = replace_all(compose_accents(file.path.filename().string()), ".", "_");
        }
        const bool taken = unique != name && candidates_.contains(unique);
        DataFile named = file;
        named.name = unique;
        if (taken || !listing_.tables.emplace(unique, std::move(named)).second) {
          report({.database = name.database}, file.path.string(),
                 fmt::format("another file already makes the table {}", unique.text()));
        }
        listing_.databases.insert(name.database);
      }
    }
    return std::move(listing_);
  }

 private:
  struct Place {
    std::string database;
    fs::path relative;
    std::vector<Inode> ancestors;
  };

  void report(const Place& place, std::string_view label, std::string_view cause) {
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
  bool add_file(const fs::directory_entry& entry, const Place& place) {
    const std::string name = entry.path().filename();
    const std::string label = place.relative / name;
    const std::optional<Format> format = format_of(name);
    if (!format) return false;
    std::error_code error;
    if (!entry.is_regular_file(error)) {
      report(place, label, error ? error.message() : "it is not a regular file");
    } else if (!is_utf8(label)) {
      report(place, label, "its name is not UTF-8");
    } else if (!entry.is_symlink(error) || !is_hidden(entry.path())) {
      auto& files =
          candidates_[{place.database, compose_accents(without_gz(name).stem().string())}];
      const auto same = [&](const DataFile& file) { return file.path == entry.path(); };
      if (std::ranges::none_of(files, same)) {
        files.push_back({entry.path(), label, *format, is_gzipped(name)});
      }
    }
    return true;
  }

  void scan_subfolder(const fs::path& folder, const Place& parent) {
    Place place{.relative = parent.relative / folder.filename(), .ancestors = parent.ancestors};
    place.database = replace_all(compose_accents(place.relative.string()), "/", "_");
    if (folder.filename() == "node_modules" || is_hidden(folder)) return;
    if (is_one_of(to_lower(place.database), {"system", "information_schema", kScratchDatabase})) {
      report(parent, place.relative.string(), "assay keeps that database name for itself");
    } else if (std::ssize(place.ancestors) > kMaxFolderDepth) {
      report(place, place.relative.string(),
             fmt::format("it is more than {} folders deep", kMaxFolderDepth));
    } else {
      scan_folder(folder, std::move(place));
    }
  }

  void scan_folder(const fs::path& folder, Place place) {
    const std::optional<FileStamp> stamp = stamp_of(folder);
    if (entries_ > kMaxEntries || (stamp && contains(place.ancestors, stamp->inode))) return;
    listing_.folders.emplace_back(folder, stamp);
    if (stamp) {
      wait_until_settled(*stamp);
      place.ancestors.push_back(stamp->inode);
    }
    for (const fs::directory_entry& entry : entries_of(folder, place)) {
      const std::string name = entry.path().filename();
      // Hidden files, and the lock files of office programs.
      if (name.starts_with('.') || name.starts_with("~$")) continue;
      std::error_code ignored;
      if (entry.is_directory(ignored)) {
        scan_subfolder(entry.path(), place);
      } else {
        add_file(entry, place);
      }
    }
  }

  std::set<fs::directory_entry> entries_of(const fs::path& folder, const Place& place) {
    std::set<fs::directory_entry> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      if (++entries_ > kMaxEntries) {
        report(place, "Part of " + folder.string(),
               fmt::format("the data folders hold more than {} entries", kMaxEntries));
        break;
      }
      entries.insert(*entry);
    }
    if (error) report(place, folder.string(), error.message());
    return entries;
  }

  std::vector<fs::path> hidden_;
  std::map<sql::TableName, std::vector<DataFile>> candidates_;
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
