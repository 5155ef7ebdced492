#pragma once

#include <map>
#include <set>
#include <vector>
#include "base/json_record.h"

namespace assay::evm {

// Positions in a scan, each of which is one block or one address. `end` is not among them.
struct Range {
  std::int64_t size() const { return end - first; }

  std::int64_t first = 0;
  std::int64_t end = 0;
};

// How far a scan has come. Every position is read, left or skipped.
struct Progress {
  struct Skip {
    Range range;
    json::Object what;  // For people: the blocks or the address, and the cause.
  };

  static Progress decode(std::string_view text);
  std::string encode() const;

  // Removes `range` from `left`. It must lie within one range there.
  void take_off(Range range);
  void retry_skipped();
  std::int64_t read() const;

  std::int64_t size = 0;
  std::map<std::int64_t, std::int64_t> left;  // Each unread range's end, by its first position.
  std::vector<Skip> skipped;
  std::int64_t rows = 0;
  std::set<std::string> remarks;   // Remarks on the rows so far.
  std::int64_t seconds_left = -1;  // Negative when it is not known.
};

// How many positions to ask for at once.
class Window {
 public:
  Window(std::int64_t first, std::int64_t most) : size_(std::min(first, most)), most_(most) {}

  std::int64_t size() const { return size_; }
  // `items` is how many the node sent.
  void succeeded(std::int64_t size, std::size_t items);
  void failed(std::int64_t size);

 private:
  std::int64_t size_;
  std::int64_t most_;
  std::int64_t refused_ = 0;  // The size that last failed, until one as large succeeds.
  int calm_ = 0;              // Successes since then.
  bool has_failed_ = false;
};

}  // namespace assay::evm
