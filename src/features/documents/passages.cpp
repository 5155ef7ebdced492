#include "features/documents/passages.h"

#include <utility>

#include "base/text.h"

namespace assay::documents {
namespace {

class Splitter {
 public:
  explicit Splitter(std::string_view body) : body_(body) {}

  std::vector<Passage> split() && {
    bool is_in_code = false;
    for (std::size_t at = 0; at < body_.size();) {
      const std::size_t end = std::min(body_.find_first_of("\n\f", at), body_.size());
      const std::string_view line = body_.substr(at, end - at);
      if (line.starts_with("```") || line.starts_with("~~~")) is_in_code = !is_in_code;
      if (const std::string_view heading = is_in_code ? "" : heading_in(line); !heading.empty()) {
        // Headings that follow each other stay with the text below them.
        if (std::exchange(has_text_, false)) flush(at);
        heading_ = utf8_prefix(heading, kMaxHeadingBytes);
      } else if (!trim(line).empty()) {
        has_text_ = true;
      }
      while (end - start_ > kMaxPassageBytes) flush(best_cut());
      if (end < body_.size() && body_[end] == '\f') {
        flush(end);
        ++page_;
      }
      at = end + 1;
    }
    flush(body_.size());
    return std::move(passages_);
  }

 private:
  static constexpr std::size_t kMaxHeadingBytes = 200;

  std::size_t best_cut() const {
    const std::string_view window = utf8_prefix(body_.substr(start_), kMaxPassageBytes);
    for (const std::string_view gap : {"\n\n", ". ", "\n", " "}) {
      const std::size_t found = window.rfind(gap);
      if (found != std::string_view::npos && found >= kMaxPassageBytes / 3)
        return start_ + found + gap.size();
    }
    return start_ + std::max<std::size_t>(window.size(), 1);
  }

  void flush(std::size_t end) {
    const std::string_view text = trim(body_.substr(start_, end - start_));
    if (!text.empty()) passages_.push_back({text, heading_, page_});
    start_ = end;
  }

  std::string_view body_;
  std::vector<Passage> passages_;
  std::size_t start_ = 0;
  std::string_view heading_;
  std::size_t page_ = 1;
  bool has_text_ = false;
};

}  // namespace

std::string_view heading_in(std::string_view line) {
  const std::size_t marks = line.find_first_not_of('#');
  constexpr std::size_t kDeepest = 6;
  return marks == 0 || marks > kDeepest || line[marks] != ' ' ? "" : trim(line.substr(marks));
}

std::vector<Passage> split_passages(std::string_view body) {
  return Splitter(body).split();
}

}  // namespace assay::documents
