#include "query/files/conversion/conversion.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <iterator>

#include "base/program.h"
#include "base/text.h"
#include "query/files/conversion/mixed_writers.h"
#include "query/files/conversion/packing_pass.h"
#include "query/files/values/column_saving.h"

namespace assay::files {
namespace {

// Warnings go with every result, and those of many files could crowd out its rows.
constexpr std::size_t kMaxFileRemarks = 5;

// What a cache entry says of itself. Its files are the copy's parts, and then its manifest.
struct CopySummary {
  std::string stamp;
  TableCopy copy;

  static auto saved_members(auto& self) { return std::tie(self.stamp, self.copy); }
};

CopyCache::Key cache_key(const DataFile& table) {
  // Any other build may read a file otherwise.
  static const FileStamp program = stamp_of("/proc/self/exe").value_or(FileStamp());
  return {checksum(fmt::format("{}\n{}\n{}", fs::absolute(table.path).string(), table.name.database,
                               table.name.table)),
          fmt::format("{} {} {} {} {} {} {} {}", program_version(), program.size,
                      program.changed_nanoseconds, format_name(table.format), table.table_index,
                      canonical_text({.header_row = table.first_header_row}), table.label,
                      canonical_text(table.options))};
}

template <class Saved>
Saved parse_saved(std::string_view text) {
  Saved saved;
  saving::restore(json::parse(text), saved);
  return saved;
}

class TableConversion {
 public:
  TableConversion(const DataFile& table, const fs::path& target, const ConversionSettings& settings,
                  const CallContext& context)
      : table_(table), target_(target), input_(table, target, settings, context) {
    if (settings.cache != nullptr && settings.cache->is_on() &&
        input_.bytes >= settings.least_kept_bytes)
      cache_ = settings.cache;
  }

  TableCopy run() && {
    CopySummary summary{.stamp = input_.stamp()};
    std::vector<Part> earlier;
    if (auto kept = cache_ == nullptr ? std::nullopt : cache_->fetch(cache_key(table_), target_)) {
      for (const CopyCache::File& file : kept->files) input_.remove_later(file.path);
      const fs::path manifest = kept->files.back().path;
      kept->files.pop_back();
      if (auto found = parse_saved<CopySummary>(kept->summary); found.stamp == summary.stamp) {
        move_to_target(kept->files);
        return std::move(found.copy);
      }
      earlier = adopt(parse_saved<CopyManifest>(read_file(manifest)), kept->files);
    }
    Draft draft{.path = input_.temporary(), .part = earlier.size()};
    if (earlier_schema_) draft.schema = earlier_schema_;
    const Schema schema = read_and_plan(draft, summary.copy);
    std::vector<CopyCache::File> parts = pack_pieces(input_, schema, earlier, draft);
    summary.copy.has_tail = parts.size() > 1;
    if (cache_ != nullptr) keep(summary, schema, parts);
    move_to_target(parts);
    return std::move(summary.copy);
  }

 private:
  std::vector<Part> adopt(CopyManifest manifest, std::span<const CopyCache::File> files) {
    std::vector<Part> parts;
    for (const CopyCache::File& file : files) parts.push_back({file});
    for (const FileCopy& file : manifest.files) {
      for (const Piece& piece : file.pieces) {
        if (piece.rows > 0) ++parts.at(piece.part).blocks;
      }
    }
    earlier_schema_ = std::make_shared<const Schema>(manifest.schema);
    input_.adopt(std::move(manifest));
    return parts;
  }

  Schema read_and_plan(Draft& draft, TableCopy& copy) {
    const auto is_read = [](const InputFile& file) {
      return file.state == InputFile::State::kRead;
    };
    // A file that is refuted gets its complete layout in the next round, which nothing refutes.
    while (true) {
      const std::optional<CombinedColumns> combined = input_.open_unread();
      SchemaPlanner planner{table_, common_separator(),
                            combined ? constant_columns(table_, combined->partitions) : Schema()};
      const FieldProfile profile = read_opened_files(input_, planner, draft);
      if (!std::ranges::all_of(input_.files, is_read) || separate_habits(input_, profile)) continue;
      describe_files(copy);
      if (combined) {
        std::ranges::copy(combined->notes, std::back_inserter(copy.notes));
        std::ranges::copy(combined->warnings, std::back_inserter(copy.warnings));
        copy.lost_columns = combined->lost;
      }
      check_typed_names(table_, profile);
      TableCopy unheard;
      planner.doubts = check_mixed_writers(input_, profile, planner.plan(profile, unheard));
      Schema schema = planner.plan(profile, copy);
      warn_of_one_object(copy);
      return schema;
    }
  }

  // A sheet's separator is assay's own, so it counts only where no file has one.
  char common_separator() const {
    std::set<char> of_files;
    std::set<char> of_sheets;
    for (const InputFile& file : input_.files) {
      if (file.copy.header.empty()) continue;
      (is_workbook(file.source->format) ? of_sheets : of_files).insert(file.copy.separator);
    }
    const std::set<char>& separators = of_files.empty() ? of_sheets : of_files;
    return separators.size() == 1 ? *separators.begin() : '\0';
  }

  void describe_files(TableCopy& copy) const {
    gather(&FileCopy::warnings, copy.warnings);
    gather(&FileCopy::notes, copy.notes);
    if (table_.is_combined()) warn_of_later_tables(copy);
    for (const InputFile& file : input_.files) {
      for (const Piece& piece : file.copy.pieces) copy.rows += piece.rows;
    }
    if (table_.is_combined()) return;
    const FileCopy& file = input_.files.front().copy;
    copy.table_count = file.table_count;
    for (std::size_t i = 0; i < file.header.size(); ++i) {
      const std::string written = compose_accents(trim(file.header[i]));
      if (written.empty() || written == file.keys[i]) continue;
      copy.notes.push_back(
          fmt::format("Column {} was renamed: its name stands twice.", abbreviate(file.keys[i])));
    }
  }

  void warn_of_later_tables(TableCopy& copy) const {
    const auto has_several = [](const InputFile& file) { return file.copy.table_count > 1; };
    const auto first = std::ranges::find_if(input_.files, has_several);
    if (first == input_.files.end()) return;
    copy.warnings.push_back(
        fmt::format("{} of its files hold(s) several tables, and only the first of each is part of "
                    "it. describe_table of a file's own table, such as {}, names the others.",
                    std::ranges::count_if(input_.files, has_several), first->source->name.text()));
  }

  void gather(std::vector<std::string> FileCopy::* remarks,
              std::vector<std::string>& gathered) const {
    std::size_t files = 0;
    for (const InputFile& file : input_.files) {
      if ((file.copy.*remarks).empty() || ++files > kMaxFileRemarks) continue;
      for (const std::string& remark : file.copy.*remarks) {
        gathered.push_back(table_.is_combined()
                               ? fmt::format("In {}: {}", file.source->member_name, remark)
                               : remark);
      }
    }
    if (files <= kMaxFileRemarks) return;
    gathered.push_back(
        fmt::format("{} more of its files have such remarks: see describe_table of each.",
                    files - kMaxFileRemarks));
  }

  static void warn_of_one_object(TableCopy& copy) {
    const auto list = std::ranges::find_if(copy.columns, [](const TableCopy::Column& column) {
      return column.type.starts_with("Array(Tuple(");
    });
    if (copy.rows != 1 || list == copy.columns.end()) return;
    copy.warnings.push_back(
        fmt::format("The file is one object, so the table has one row. ARRAY JOIN {} gives a row "
                    "for each item.",
                    abbreviate(list->name)));
  }

  void keep(const CopySummary& summary, const Schema& schema, std::vector<CopyCache::File> files) {
    CopyManifest manifest{.schema = schema};
    for (InputFile& file : input_.files) manifest.files.push_back(std::move(file.copy));
    const std::string text = json::write(saving::save(manifest));
    files.push_back({input_.temporary(), checksum(text)});
    write_all(open_file(files.back().path, O_WRONLY | O_CREAT | O_EXCL).get(), text,
              "its working copy under ASSAY_HOME");
    cache_->keep(cache_key(table_), {json::write(saving::save(summary)), std::move(files)});
  }

  void move_to_target(std::span<const CopyCache::File> parts) const {
    fs::rename(parts.front().path, target_);
    if (parts.size() > 1) fs::rename(parts.back().path, tail_of(target_));
  }

  const DataFile& table_;
  const fs::path& target_;
  TableInput input_;
  CopyCache* cache_ = nullptr;
  std::shared_ptr<const Schema> earlier_schema_;
};

}  // namespace

TableCopy convert_table(const DataFile& table, const fs::path& target,
                        const ConversionSettings& settings, const CallContext& context) {
  return TableConversion(table, target, settings, context).run();
}

bool is_kept(const DataFile& table, const CopyCache& cache) {
  return cache.has(cache_key(table));
}

}  // namespace assay::files
