#include "query/warehouse/collector.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "query/engine/values.h"

namespace assay::warehouse {
namespace {

// A reply's fixed fields and its warnings about cuts.
constexpr std::size_t kFrameBytes = 780;
// The part of a reply that other warnings may take, and that is kept free for the SQL.
constexpr std::size_t kShare = 8;
// No number, date or time is longer than this, so none is ever cut.
constexpr std::size_t kUncutBytes = 84;
// Rows are hashed as they come, while the database is still making the next ones.
constexpr std::size_t kHashStepBytes = 4096;

std::size_t size_of(const json::Value& value) {
  return json::write(value).size();
}

// Each cell and the comma or bracket after it.
std::size_t line_bytes(std::span<const engine::Cell> cells) {
  std::size_t total = cells.size();
  for (const engine::Cell& cell : cells) total += cell.json.size();
  return total;
}

Error too_wide(std::size_t columns, std::size_t reply_bytes) {
  return {ErrorCode::kTooLarge,
          fmt::format("One row of these {} columns does not fit a reply of {} bytes.", columns,
                      reply_bytes),
          "Select fewer columns, or give them shorter names."};
}

}  // namespace

void Collector::begin(std::vector<engine::Column> columns) {
  Receipt& receipt = result_.receipt;
  receipt.columns = std::move(columns);
  const std::size_t taken = kFrameBytes + warning_bytes_ +
                            size_of(column_fields(receipt.columns, &engine::Column::name)) +
                            size_of(column_fields(receipt.columns, &engine::Column::type)) +
                            size_of(json::strings(receipt.tables)) +
                            std::min(receipt.sql.size(), caps_.reply_bytes / kShare);
  if (taken >= caps_.reply_bytes) throw too_wide(receipt.columns.size(), caps_.reply_bytes);
  row_bytes_ = caps_.reply_bytes - taken;
}

// Finds the greatest length that every cell may keep, and cuts the longer ones to it.
void Collector::fit(std::span<engine::Cell> cells) const {
  std::vector<std::size_t> sizes;
  for (const engine::Cell& cell : cells) sizes.push_back(cell.json.size());
  std::ranges::sort(sizes);
  std::size_t room = row_bytes_ - std::min(row_bytes_, cells.size());
  std::size_t whole = 0;
  while (sizes[whole] * (sizes.size() - whole) <= room) room -= sizes[whole++];
  const std::size_t allowed = room / (sizes.size() - whole);
  if (allowed < kUncutBytes) throw too_wide(cells.size(), caps_.reply_bytes);
  for (engine::Cell& cell : cells) {
    if (cell.json.size() > allowed) engine::cut_cell(cell, allowed);
  }
}

bool Collector::row(std::span<engine::Cell> cells) {
  Receipt& receipt = result_.receipt;
  if (receipt.row_count == caps_.rows) {
    stop(fmt::format("The query has more than these {} rows. {}", caps_.rows,
                     caps_.rows_is_ceiling ? "That is this server's ceiling: aggregate or filter."
                                           : "Aggregate, filter, or raise max_rows or limit."));
    return false;
  }
  if (result_.rows.size() >= caps_.stored_bytes) {
    stop(fmt::format("The query was stopped after {} rows, at the {} limit on a result's size.",
                     receipt.row_count, readable_size(caps_.stored_bytes)));
    return false;
  }
  std::size_t bytes = line_bytes(cells);
  if (bytes > row_bytes_) {
    fit(cells);
    bytes = line_bytes(cells);
  }
  std::string& rows = result_.rows;
  const std::size_t start = rows.size();
  rows.resize(start + std::max<std::size_t>(bytes, 1) + 2, ',');
  char* end = &rows[start];
  *end = '[';
  for (std::size_t index = 0; index < cells.size(); ++index) {
    end = std::ranges::copy(cells[index].json, end + 1).out;
    if (cells[index].is_cut && cut_cells_++ == 0) first_cut_column_ = index;
  }
  rows[rows.size() - 2] = ']';
  rows.back() = '\n';
  ++receipt.row_count;
  if (rows.size() - hashed_bytes_ >= kHashStepBytes) hash_new_rows();
  return true;
}

void Collector::hash_new_rows() {
  std::string part = rows_as_array(std::string_view(result_.rows).substr(hashed_bytes_));
  if (hashed_bytes_ > 0) part.front() = ',';
  part.pop_back();
  hash_.add(part);
  hashed_bytes_ = result_.rows.size();
}

void Collector::stop(std::string warning) {
  result_.receipt.truncated = true;
  result_.receipt.warnings.push_back(std::move(warning));
}

void Collector::warn(std::string warning) {
  if (!seen_warnings_.insert(warning).second) return;
  const std::size_t size = size_of(json::Value(warning)) + 1;
  if (warning_bytes_ + size > caps_.reply_bytes / kShare) {
    ++dropped_warnings_;
    return;
  }
  warning_bytes_ += size;
  result_.receipt.warnings.push_back(std::move(warning));
}

Result Collector::finish() && {
  Receipt& receipt = result_.receipt;
  if (annotate_) annotate_(receipt.columns);
  if (cut_cells_ > 0) {
    stop(fmt::format("Cells cut to fit a reply: {}, the first in column {}. Each ends with …",
                     cut_cells_, abbreviate(receipt.columns.at(first_cut_column_).name, 30)));
  }
  if (dropped_warnings_ > 0) {
    receipt.warnings.push_back(
        fmt::format("{} more warnings did not fit: see describe_table.", dropped_warnings_));
  }
  if (hashed_bytes_ == 0 || hashed_bytes_ < result_.rows.size()) hash_new_rows();
  hash_.add("]");
  receipt.sha256 = std::move(hash_).finish();
  return std::move(result_);
}

}  // namespace assay::warehouse
