#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "query/files/listing.h"

namespace assay::files {

// For a file of one column. UTF-8 text never holds this byte.
inline constexpr char kNoSeparator = '\xFF';

// A record has more than kMaxColumns fields.
class TooManyColumns : public Error {
 public:
  explicit TooManyColumns(const std::string& cause) : Error(ErrorCode::kQueryFailed, cause) {}
};

struct CsvDialect {
  char separator = ',';
  bool has_backslash_escapes = false;
  bool has_quotes = true;

  // The size of the whole records at the front of `text`, whatever follows it.
  std::size_t whole_records(std::string_view text) const;
};

// Splits text into records as RFC 4180 does, with any line ends. Spaces outside quotes are dropped.
// Throws unreadable(), naming the line.
class CsvSplitter {
 public:
  // `file` must outlive the splitter.
  CsvSplitter(const DataFile& file, CsvDialect dialect);

  // `text` holds whole records, and must outlive their reading.
  void start(std::string_view text, std::uint64_t first_line);
  // Moves to the next record, which may have no value. Returns false at the end.
  bool next();

  // Of the current record.
  std::span<const std::string_view> fields() const { return {fields_.data(), count_}; }
  bool has_value() const { return has_value_; }
  std::string_view text() const { return text_; }  // As written, without its line end.
  std::uint64_t line() const { return line_; }
  std::uint64_t last_line() const { return last_line_; }
  bool spans_lines() const { return last_line_ > line_; }
  // The text after the current record.
  std::string_view rest() const { return {at_, end_}; }

 private:
  const char* find_field_end(const char* from) const;
  void add_field();
  std::string_view read_field(const char* from);
  std::string_view read_bare();
  std::string_view read_quoted();
  std::string_view read_escaped();
  std::string_view unescape(std::string_view written, bool is_quoted);
  std::uint64_t line_at(const char* place) const;
  Error stray_quote(const char* opening, std::string_view fault) const;

  const DataFile& file_;
  char separator_;  // A line feed when there is none.
  bool has_escapes_;
  bool has_quotes_;
  bool is_utf8_ = true;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  std::vector<std::string_view> fields_;
  std::size_t count_ = 0;
  std::deque<std::string> rewritten_;  // The fields that are not as written.
  std::string_view text_;
  bool has_value_ = false;
  bool may_span_lines_ = false;
  std::uint64_t line_ = 0;
  std::uint64_t last_line_ = 0;
};

}  // namespace assay::files
