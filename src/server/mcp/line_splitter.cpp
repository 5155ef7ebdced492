#include "server/mcp/line_splitter.h"

#include <utility>

#include "base/text.h"

namespace assay::mcp {
namespace {

constexpr std::size_t kKeptBytes = 4096;

}  // namespace

void LineSplitter::add(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t end = bytes.find('\n');
    line_ += bytes.substr(0, end);
    if (oversize_start_.empty() && line_.size() > limit_)
      oversize_start_ = line_.substr(0, kKeptBytes);
    if (!oversize_start_.empty() && line_.size() > kKeptBytes)
      line_ = line_.substr(line_.size() - kKeptBytes);
    if (end == std::string_view::npos) return;
    finish_line();
    bytes.remove_prefix(end + 1);
  }
}

void LineSplitter::finish_line() {
  const std::string line = std::exchange(line_, {});
  if (!oversize_start_.empty()) {
    on_oversize_(std::exchange(oversize_start_, {}), line);
  } else if (!trim(line).empty()) {
    on_line_(line);
  }
}

}  // namespace assay::mcp
