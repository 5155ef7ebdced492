#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace assay::mcp {

// Cuts a stream of bytes into lines, and never holds much more than `limit` bytes.
class LineSplitter {
 public:
  using OnLine = std::function<void(std::string_view line)>;
  // Receives the first and the last bytes of a line beyond the limit.
  using OnOversize = std::function<void(std::string_view start, std::string_view end)>;

  LineSplitter(std::size_t limit, OnLine on_line, OnOversize on_oversize)
      : limit_(limit), on_line_(std::move(on_line)), on_oversize_(std::move(on_oversize)) {}

  void add(std::string_view bytes);
  // Ends a last line that has no line end. Blank lines are dropped.
  void finish_line();

 private:
  std::size_t limit_;
  OnLine on_line_;
  OnOversize on_oversize_;
  std::string line_;
  std::string oversize_start_;  // When set, line_ holds only the latest bytes.
};

}  // namespace assay::mcp
