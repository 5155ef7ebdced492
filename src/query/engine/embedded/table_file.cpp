#include "query/engine/embedded/table_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "base/file_input.h"
#include "base/hash.h"
#include "query/files/parquet/parquet_file.h"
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

void fill(TableFile& file, const files::ConversionSettings& settings, const CallContext& context) {
  if (!file.is_parquet()) {
    file.copy = file.source.format == files::Format::kParts
                    ? copy_parts(file.source, file.path, context)
                    : convert_table(file.source, file.path, settings, context);
    return;
  }
  if (file.source.gzipped) {
    gunzip(file.source.path, file.path, context);
  } else if (symlink(fs::absolute(file.source.path).c_str(), file.path.c_str()) != 0) {
    throw system_failure("make " + file.path.string());
  }
  files::check_parquet_ends(file.path);
}

// The files that have changed since `file` took their stamps, if they are all plain text and have
// only grown.
std::set<fs::path> growing_files(const TableFile& file) {
  std::set<fs::path> growing;
  const auto is_same_or_growing = [&](const files::DataFile& each,
                                      const std::optional<FileStamp>& stamp) {
    const auto latest = stamp_of(each.path);
    if (latest == stamp) return true;
    growing.insert(each.path);
    return latest && stamp && latest->inode == stamp->inode && latest->size > stamp->size &&
           !each.gzipped && !is_workbook(each.format) && !file.is_parquet() && each.parts.empty();
  };
  if (!file.source.is_combined() && !is_same_or_growing(file.source, file.stamp)) return {};
  for (std::size_t i = 0; i < file.member_stamps.size(); ++i) {
    if (!is_same_or_growing(file.source.members[i], file.member_stamps[i])) return {};
  }
  return growing;
}

}  // namespace

TableFile::~TableFile() {
  std::error_code ignored;
  fs::remove(path, ignored);
  if (copy.has_tail) fs::remove(files::tail_of(path), ignored);
}

bool TableFile::is_current() const {
  // A folder's stamp moves with files that are no members. The listing tells of new members.
  if (member_stamps.empty()) return stamp_of(source.path) == stamp;
  return std::ranges::equal(source.members, member_stamps, {},
                            [](const files::DataFile& member) { return stamp_of(member.path); });
}

std::string TableFile::engine_clause() const {
  using sql::clickhouse::quote_string;
  if (source.format == files::Format::kParts) {
    return fmt::format(
        fmt::runtime(copy.rows > 0 ? "File(TabSeparated, {}, 'zstd')" : "File(Native, {})"),
        quote_string(engine_path()));
  }
  const std::string pattern = fmt::format("/proc/self/cwd/{{{},{}}}", path.filename().string(),
                                          files::tail_of(path.filename()).string());
  return fmt::format("File(Parquet, {})", quote_string(copy.has_tail ? pattern : engine_path()));
}

std::string unreadable_sentence(const files::DataFile& source, std::string_view cause) {
  return fmt::format("{} cannot be read: {}{}", source.label, cause,
                     cause.ends_with('.') ? "" : ".");
}

std::shared_ptr<const TableFile> prepare_table_file(const files::DataFile& source,
                                                    const fs::path& folder,
                                                    files::ConversionSettings settings,
                                                    const CallContext& context) {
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
    if (!source.is_combined()) wait_until_settled(*stamp);
    for (const files::DataFile& member : source.members)
      file->member_stamps.push_back(stamp_of(member.path));
    try {
      fill(*file, settings, context);
    } catch (const Error& error) {
      // A full disk or a cancellation says nothing about the file.
      if (error.code() == ErrorCode::kUnavailable || error.code() == ErrorCode::kCancelled) throw;
      file->problem = unreadable_sentence(source, error.what());
    }
    if (file->is_current()) return file;
    std::set<fs::path> growing = growing_files(*file);
    if (!growing.empty() && std::ranges::includes(settings.growing, growing) &&
        file->problem.empty())
      return file;
    // A log never stands still, so the last try reads it only as far as it is whole.
    if (tries + 2 == kTries) settings.growing = std::move(growing);
  }
  throw Error(ErrorCode::kUnavailable, source.label + " keeps changing while it is read.",
              "Try again when it has been written.");
}

}  // namespace assay::engine::embedded
