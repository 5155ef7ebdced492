#include "query/engine/embedded/table_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

#include "base/file_input.h"
#include "base/hash.h"
#include "query/files/parts.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

constexpr int kTries = 3;

void gunzip(const fs::path& source, const fs::path& target, const CallContext& context) {
  FileInput input(source, context);
  const Descriptor output = open_file(target, O_WRONLY | O_CREAT | O_EXCL);
  for (auto chunk = input.next_chunk(); !chunk.empty(); chunk = input.next_chunk()) {
    write_all(output.get(), chunk, target.string());
  }
}

void check_parquet_ends(const fs::path& path) {
  constexpr std::string_view kMagic = "PAR1";
  std::ifstream file(path, std::ios::binary);
  if (!file) throw unreadable(std::generic_category().message(errno));
  std::string first(kMagic.size(), '\0');
  std::string last = first;
  file.read(first.data(), std::ssize(first));
  file.seekg(-std::ssize(last), std::ios::end).read(last.data(), std::ssize(last));
  if (first != kMagic) throw unreadable("it is not a Parquet file, or it is encrypted");
  if (last != kMagic) throw unreadable("it is cut short, or still being written");
}

void fill(TableFile& file, const CallContext& context) {
  switch (file.source.format) {
    case files::Format::kCsv:
    case files::Format::kTsv: file.copy = copy_delimited(file.source, file.path, context); return;
    case files::Format::kJson:
    case files::Format::kJsonLines: file.copy = copy_json(file.source, file.path, context); return;
    case files::Format::kParts: file.copy = copy_parts(file.source, file.path, context); return;
    default: break;
  }
  if (file.source.gzipped) {
    gunzip(file.source.path, file.path, context);
  } else if (symlink(fs::absolute(file.source.path).c_str(), file.path.c_str()) != 0) {
    throw system_failure("make " + file.path.string());
  }
  check_parquet_ends(file.path);
}

// A log that is being added to never stands still, and its last line may end within a value. This
// reads a copy of the lines that were whole at `file.stamp`.
void fill_from_whole_lines(TableFile& file, const CallContext& context) {
  TableFile lines;
  lines.path = file.path.string() + ".lines";
  const Descriptor output = open_file(lines.path, O_WRONLY | O_CREAT | O_EXCL);
  FileInput input(file.source.path, context);
  std::int64_t size = 0;
  std::int64_t whole = 0;
  while (size < file.stamp.size) {
    const std::string_view chunk = input.next_chunk();
    if (chunk.empty()) break;
    write_all(output.get(), chunk, lines.path.string());
    if (const std::size_t end = chunk.find_last_of("\r\n"); end != std::string_view::npos)
      whole = size + static_cast<std::int64_t>(end) + 1;
    size += std::ssize(chunk);
  }
  if (ftruncate(output.get(), whole) != 0) throw system_failure("cut " + lines.path.string());
  const fs::path original = std::exchange(file.source.path, lines.path);
  fill(file, context);
  file.source.path = original;
  file.copy.warnings.emplace_back("It was growing, so it was read up to its last whole line.");
}

}  // namespace

TableFile::~TableFile() {
  std::error_code ignored;
  fs::remove(path, ignored);
}

std::string TableFile::engine_clause() const {
  const std::string quoted = sql::clickhouse::quote_string(engine_path());
  if (source.format == files::Format::kParts && copy.rows > 0)
    return fmt::format("File(TabSeparated, {}, 'zstd')", quoted);
  return fmt::format("File({}, {})", is_parquet() ? "Parquet" : "Native", quoted);
}

std::string unreadable_sentence(const files::DataFile& source, std::string_view cause) {
  return fmt::format("{} cannot be read: {}{}", source.label, cause,
                     cause.ends_with('.') ? "" : ".");
}

std::shared_ptr<const TableFile> prepare_table_file(const files::DataFile& source,
                                                    const fs::path& folder,
                                                    const CallContext& context) {
  bool has_grown = false;
  for (int tries = 0; tries < kTries; ++tries) {
    const auto file = std::make_shared<TableFile>();
    file->source = source;
    file->path = folder / random_id("");
    const auto stamp = stamp_of(source.path);
    if (!stamp) {
      file->problem = unreadable_sentence(source, std::generic_category().message(errno));
      return file;
    }
    file->stamp = *stamp;
    wait_until_settled(*stamp);
    const bool is_log = has_grown && tries + 1 == kTries && !file->is_parquet() &&
                        !source.gzipped && source.parts.empty();
    try {
      (is_log ? fill_from_whole_lines : fill)(*file, context);
    } catch (const Error& error) {
      // A full disk or a cancellation says nothing about the file.
      if (error.code() == ErrorCode::kUnavailable || error.code() == ErrorCode::kCancelled) throw;
      file->source = source;
      file->problem = unreadable_sentence(source, error.what());
    }
    const auto latest = stamp_of(source.path);
    has_grown = latest && latest->inode == stamp->inode && latest->size > stamp->size;
    if (is_log ? (has_grown || latest == stamp) && file->problem.empty() : latest == stamp)
      return file;
  }
  throw Error(ErrorCode::kUnavailable, source.label + " keeps changing while it is read.",
              "Try again when it has been written.");
}

}  // namespace assay::engine::embedded
