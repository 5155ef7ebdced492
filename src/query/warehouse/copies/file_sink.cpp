#include "query/warehouse/copies/file_sink.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/text.h"

namespace assay::warehouse {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{256} << 10U;

}  // namespace

void Copied::inherit(const TextColumns& earlier) {
  for (const engine::Column& column : columns) {
    const auto found = std::ranges::find(earlier, column.name, &TextColumn::name);
    if (found != earlier.end() && column.shape == engine::Shape::kText)
      text_columns.push_back(*found);
  }
}

FileSink::FileSink(const fs::path& file, std::uint64_t max_bytes)
    : file_(open_file(file, O_WRONLY | O_CREAT | O_EXCL)), max_bytes_(max_bytes) {}

void FileSink::begin(std::vector<engine::Column> columns) {
  if (columns.empty())
    throw Error(ErrorCode::kInvalidArgument, "The result has no columns.", "Select at least one.");
  const std::vector<std::string> names = engine::distinct_names(columns);
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] != columns[index].name)
      warn(fmt::format("A second column named {} is named {} here.",
                       abbreviate(columns[index].name), abbreviate(names[index])));
    columns[index].name = names[index];
  }
  copied_.columns = std::move(columns);
}

bool FileSink::row(std::span<engine::Cell> cells) {
  if (std::ranges::any_of(cells, &engine::Cell::is_cut))
    throw Error(ErrorCode::kTooLarge, "A single value is larger than 256 MiB.",
                "Leave that column out, or shorten it.");
  encode(cells, buffer_);
  ++copied_.row_count;
  write({});
  return true;
}

void FileSink::warn(std::string warning) {
  if (!contains(copied_.warnings, warning)) copied_.warnings.push_back(std::move(warning));
}

void FileSink::write(std::string_view bytes) {
  buffer_ += bytes;
  if (buffer_.size() >= kBufferBytes) flush();
}

TextColumn& FileSink::note_text(const engine::Column& column, Copied& copied) {
  TextColumn& noted =
      copied.text_columns.emplace_back(TextColumn::of_type(column.name, column.type));
  if (column.shape == engine::Shape::kNested) noted.allowed = TextColumn::Use::kShow;
  copied.caveats.push_back(noted.caveat());
  return noted;
}

bool FileSink::is_plain_text(const engine::Column& column) {
  const auto has = [&](const char* part) { return column.type.find(part) != std::string::npos; };
  if (has("Variant(") || has("Dynamic") || has("JSON")) return false;
  return is_one_of(column.type, {"text", "character varying", "character", "name", "uuid"}) ||
         has("String") || has("Nothing");
}

void FileSink::flush() {
  written_ += buffer_.size();
  if (written_ > max_bytes_) {
    throw Error(ErrorCode::kTooLarge,
                fmt::format("The result is larger than the limit of {}. Nothing was kept.",
                            readable_size(max_bytes_)),
                "Select fewer rows or columns.");
  }
  write_all(file_.get(), buffer_, "the copy of the result");
  buffer_.clear();
}

Copied FileSink::finish() {
  flush();
  file_ = {};
  copied_.inherit(inherited_);
  return copied_;
}

}  // namespace assay::warehouse
