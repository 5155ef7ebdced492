#include "query/files/text/record_window.h"

#include <algorithm>

#include "base/error.h"

namespace assay::files {

Records RecordWindow::ahead(std::size_t count) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{4} << 20U;
  constexpr std::size_t kLeastRecords = 3;
  for (CsvRecord place; records_.size() - first_ < count; keep(place)) {
    const bool is_full = records_.size() - first_ >= kLeastRecords &&
                         records_.back().end - records_[first_].begin > kMostBytes;
    if (is_full || !read(place)) break;
  }
  return Records(records_).subspan(first_, std::min(count, records_.size() - first_));
}

void RecordWindow::drop(std::size_t count) {
  first_ += count;
  if (first_ * 2 < records_.size()) return;
  records_.erase(records_.begin(), records_.begin() + static_cast<std::ptrdiff_t>(first_));
  first_ = 0;
}

bool RecordWindow::read(CsvRecord& place) {
  try {
    has_ended_ = has_ended_ || !reader_.next_place(place);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kQueryFailed) throw;
    failure_ = std::current_exception();
    has_ended_ = true;
  }
  return !has_ended_;
}

void RecordWindow::keep(CsvRecord place) {
  place.fields.assign(reader_.current().fields().begin(), reader_.current().fields().end());
  records_.push_back(std::move(place));
}

}  // namespace assay::files
