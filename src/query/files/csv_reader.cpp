#include "query/files/csv_reader.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::files {

std::size_t CsvRecord::filled() const {
  return fields.size() -
         static_cast<std::size_t>(std::ranges::count_if(fields, &std::string::empty));
}

std::size_t CsvRecord::reach() const {
  std::size_t size = fields.size();
  while (size > 0 && fields[size - 1].empty()) --size;
  return size;
}

bool CsvReader::next(CsvRecord& record) {
  while (has_more()) {
    read_record(record);
    if (record.reach() > 0) return true;
  }
  return false;
}

bool CsvReader::has_more() {
  if (rest_.empty()) rest_ = input_.next_chunk();
  return !rest_.empty();
}

bool CsvReader::accept(char c) {
  if (!has_more() || rest_.front() != c) return false;
  rest_.remove_prefix(1);
  return true;
}

std::string_view CsvReader::take_line_end() {
  const bool has_return = accept('\r');
  const bool has_feed = accept('\n');
  if (!has_return && !has_feed) return {};
  ++line_;
  if (!has_return) return "\n";
  return has_feed ? "\r\n" : "\r";
}

template <class Predicate>
void CsvReader::read_until(std::string& field, Predicate stops) {
  while (has_more()) {
    const auto size = static_cast<std::size_t>(std::ranges::find_if(rest_, stops) - rest_.begin());
    field.append(rest_.data(), size);
    rest_.remove_prefix(size);
    record_bytes_ += size + 1;
    if (record_bytes_ > kMaxRecordBytes) {
      throw unreadable(fmt::format("the row at line {} is longer than {}; is a quote left open?",
                                   record_line_, readable_size(kMaxRecordBytes)));
    }
    if (!rest_.empty()) return;
  }
}

void CsvReader::read_quoted(std::string& field) {
  const std::uint64_t opened_at = line_;
  while (true) {
    read_until(field, [](char c) { return c == '"' || c == '\n' || c == '\r'; });
    if (accept('"')) {
      if (!accept('"')) return;
      field += '"';
    } else if (const std::string_view line_end = take_line_end(); !line_end.empty()) {
      field += line_end;
    } else {
      throw unreadable(fmt::format("a quote opened on line {} is never closed", opened_at));
    }
  }
}

void CsvReader::read_field(std::string& field) {
  const auto ends_field = [separator = separator_ == kNoSeparator ? '\n' : separator_](char c) {
    return c == separator || c == '\n' || c == '\r';
  };
  field.clear();
  while (accept(' ')) {
  }
  if (!accept('"')) {
    read_until(field, ends_field);
    if (const std::string_view bare = trim(field); bare.size() != field.size())
      field = std::string(bare);
    return;
  }
  const std::uint64_t opened_at = line_;
  read_quoted(field);
  std::string tail;
  read_until(tail, ends_field);
  if (trim(tail).empty()) return;
  // A stray quote that met another lines later has swallowed the rows between them.
  if (line_ != opened_at || field.find(separator_) != std::string::npos) {
    throw unreadable(
        fmt::format("a quote opened on line {} is not closed at the end of its field", opened_at));
  }
  field = std::string(trim('"' + replace_all(field, "\"", "\"\"") + '"' + tail));
}

void CsvReader::read_record(CsvRecord& record) {
  record.line = record_line_ = line_;
  record_bytes_ = 0;
  std::size_t count = 0;
  for (bool more = true; more; more = accept(separator_)) {
    if (count == kMaxColumns) {
      throw unreadable(fmt::format("line {} has more than {} columns", record.line, kMaxColumns));
    }
    if (count == record.fields.size()) record.fields.emplace_back();
    read_field(record.fields[count]);
    if (!is_utf8(record.fields[count++])) {
      throw unreadable(
          fmt::format("line {} is not UTF-8 text; save the file with the UTF-8 encoding", line_));
    }
  }
  record.fields.resize(count);
  record.last_line = line_;
  take_line_end();
}

}  // namespace assay::files
