#include "query/engine/embedded/file_scans.h"

#include "query/engine/clickhouse/planned_reads.h"
#include "query/engine/scan_meter.h"
#include "query/files/parquet/parquet_file.h"

namespace assay::engine::embedded {
namespace {

double stamped_bytes(std::span<const std::optional<FileStamp>> stamps) {
  double bytes = 0;
  for (const auto& stamp : stamps) bytes += stamp ? static_cast<double>(stamp->size) : 0;
  return bytes;
}

std::vector<fs::path> copies_of(const TableFile& file) {
  std::vector<fs::path> paths = {file.path};
  if (file.copy.has_tail) paths.push_back(files::tail_of(file.path));
  return paths;
}

TableBytes bytes_of_table(const LoadedTable& table) {
  if (table.set) return {stamped_bytes(table.set->stamps)};
  const TableFile& file = *table.file;
  const double own = file.member_stamps.empty() ? static_cast<double>(file.stamp.size)
                                                : stamped_bytes(file.member_stamps);
  if (file.is_link()) return {own};
  double copied = 1;
  for (const fs::path& path : copies_of(file))
    copied += static_cast<double>(stamp_of(path).value_or(FileStamp()).size);
  return {own, std::max(own, 1.0) / copied};
}

// None for a table whose log chooses among its files, or that is not read as Parquet.
std::vector<fs::path> parquet_files_of(const LoadedTable& table) {
  using enum files::Format;
  const files::Format format = table.source().format;
  if (format == kDelta || format == kIceberg || format == kParts) return {};
  if (table.file) return copies_of(*table.file);
  std::vector<fs::path> paths;
  for (const files::DataFile& member : table.source().members) paths.push_back(member.path);
  return paths;
}

}  // namespace

TableBytes bytes_of(const LoadedTables& tables) {
  double counted = 0;
  double stored = 0;
  for (const auto& entry : tables) {
    const TableBytes each = bytes_of_table(entry.second);
    counted += each.counted;
    stored += each.counted / each.scale;
  }
  return {counted, stored > 0 ? counted / stored : 1};
}

std::vector<FileScans::Layout> FileScans::layouts(const LoadedTable& table,
                                                  const CallContext& context) {
  return layouts_.get(table.reading_id(), [&] {
    const double scale = bytes_of_table(table).scale;
    std::map<std::string, Layout> by_schema;
    for (const fs::path& path : parquet_files_of(table)) {
      context.check();
      try {
        const files::ParquetFile file(path);
        const files::ParquetFile::Sizes sizes = file.sizes();
        Layout& layout = by_schema[std::string(file.schema_bytes())];
        layout.rows += sizes.rows;
        for (std::size_t at = 0; at < sizes.bytes.size(); ++at)
          layout.bytes[file.columns()[at].name] += scale * sizes.bytes[at];
      } catch (const Error&) {
        // A damaged file fails only the queries that need it.
        continue;
      }
    }
    std::vector<Layout> found;
    found.reserve(by_schema.size());
    for (auto& entry : by_schema) found.push_back(std::move(entry.second));
    return found;
  });
}

FileScan FileScans::estimate(const Query& query, const LoadedTables& tables,
                             const CallContext& context) {
  if (!query.inputs.empty() || is_far_below_limit(bytes_of(tables).counted, query)) return {};
  // Making the plan would run such subqueries once more.
  if (const auto held = clickhouse::value_subqueries(query.sql); !held || !held->empty()) return {};
  const auto plan = clickhouse::plan_reads(engine_, query, context);
  if (!plan) return {};
  FileScan scan{.is_short = !plan->builds_sets};
  std::vector<Layout> all;
  bool knows_all = true;
  for (const auto& entry : tables) {
    std::vector<Layout> own = layouts(entry.second, context);
    knows_all = knows_all && !own.empty();
    std::ranges::move(own, std::back_inserter(all));
  }
  for (const clickhouse::PlannedRead& read : plan->reads) {
    const bool is_plain = read.step == "ReadFromFile" && !read.is_filtered;
    // The step does not name its files, so it is taken for the smallest that have its columns.
    std::optional<double> least;
    for (const Layout& layout : all) {
      double bytes = 0;
      const bool fits = std::ranges::all_of(read.columns, [&](const auto& column) {
        const auto found = layout.bytes.find(column.name);
        if (found != layout.bytes.end()) bytes += found->second;
        return found != layout.bytes.end() || column.name.starts_with('_');
      });
      if (read.wanted_rows < layout.rows) bytes *= read.wanted_rows / layout.rows;
      if (fits) least = std::min(bytes, least.value_or(bytes));
    }
    if (is_plain && knows_all && !read.is_only_counted) scan.bytes += least.value_or(0);
    constexpr double kBlockRows = 65536;
    scan.is_short = scan.is_short && is_plain && read.wanted_rows <= kBlockRows;
  }
  return scan;
}

}  // namespace assay::engine::embedded
