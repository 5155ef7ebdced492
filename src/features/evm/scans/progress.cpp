#include "features/evm/scans/progress.h"

#include <algorithm>

namespace assay::evm {

Progress Progress::decode(std::string_view text) {
  const auto stored = json::Record::parse(text);
  Progress progress{.size = stored.integer("size"),
                    .rows = stored.integer("rows"),
                    .seconds_left = stored.integer("seconds_left")};
  for (const json::Value& range : stored.list("left"))
    progress.left[range.at(0).as_int64()] = range.at(1).as_int64();
  for (const json::Value& skip : stored.list("skipped"))
    progress.skipped.push_back(
        {{skip.at(0).as_int64(), skip.at(1).as_int64()}, skip.at(2).as_object()});
  std::ranges::move(stored.texts("remarks"),
                    std::inserter(progress.remarks, progress.remarks.end()));
  return progress;
}

// Users' stores hold this shape: add to it, and never rename.
std::string Progress::encode() const {
  json::Array ranges;
  for (const auto& [first, end] : left) ranges.push_back(json::Array{first, end});
  json::Array skips;
  for (const Skip& skip : skipped)
    skips.push_back(json::Array{skip.range.first, skip.range.end, skip.what});
  return json::write(json::Object{{"size", size},
                                  {"left", std::move(ranges)},
                                  {"skipped", std::move(skips)},
                                  {"rows", rows},
                                  {"remarks", json::Array(remarks.begin(), remarks.end())},
                                  {"seconds_left", seconds_left}});
}

void Progress::take_off(Range range) {
  const auto holder = std::prev(left.upper_bound(range.first));
  const Range whole{holder->first, holder->second};
  left.erase(holder);
  if (whole.first < range.first) left[whole.first] = range.first;
  if (range.end < whole.end) left[range.end] = whole.end;
}

void Progress::retry_skipped() {
  for (const Skip& skip : skipped) left[skip.range.first] = skip.range.end;
  skipped.clear();
}

std::int64_t Progress::read() const {
  std::int64_t count = size;
  for (const auto& [first, end] : left) count -= end - first;
  for (const Skip& skip : skipped) count -= skip.range.size();
  return count;
}

void Window::succeeded(std::int64_t size, std::size_t items) {
  // Answers of about this many items keep memory flat.
  constexpr std::int64_t kItems = 4000;
  constexpr int kCalmBeforeProbing = 16;
  if (size >= refused_) refused_ = 0;
  std::int64_t next = std::max(size_, size * (has_failed_ ? 2 : 8));
  if (refused_ != 0 && next >= refused_ && ++calm_ < kCalmBeforeProbing) next = size_;
  if (items > 0) next = std::min(next, size * kItems / static_cast<std::int64_t>(items));
  size_ = std::clamp<std::int64_t>(next, 1, most_);
}

void Window::failed(std::int64_t size) {
  size_ = std::clamp<std::int64_t>(size / 2, 1, size_);
  refused_ = size;
  calm_ = 0;
  has_failed_ = true;
}

}  // namespace assay::evm
