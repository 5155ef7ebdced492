#include "query/files/text/csv_reader.h"

#include <algorithm>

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

CsvReader::CsvReader(DataFile file, char separator, bool has_backslash_escapes,
                     const CallContext& context)
    : file_(std::move(file)),
      dialect_{separator, has_backslash_escapes, file_.options.quotes != Quotes::kLiteral},
      chunks_(file_, {ByteRange()}, context),
      splitter_(file_, dialect_) {}

bool CsvReader::next(CsvRecord& record) {
  if (!next_place(record)) return false;
  record.fields.assign(splitter_.fields().begin(), splitter_.fields().end());
  return true;
}

bool CsvReader::next_place(CsvRecord& record) {
  constexpr std::size_t kReadBytes = std::size_t{32} << 10U;
  const auto cut = [this](std::string_view text) { return dialect_.whole_records(text); };
  for (bool has_value = false; !has_value;) {
    if (splitter_.rest().empty()) {
      if (!chunks_.next(chunk_, kReadBytes, cut)) return false;
      chunk_end_ += chunk_.text.size();
      splitter_.start(chunk_.text, chunk_.marks.front().line);
    }
    record.begin = chunk_end_ - splitter_.rest().size();
    has_value = splitter_.next() && splitter_.has_value();
  }
  record.end = chunk_end_ - splitter_.rest().size();
  record.line = splitter_.line();
  record.last_line = splitter_.last_line();
  record.has_backslash = splitter_.text().find('\\') != std::string_view::npos;
  return true;
}

}  // namespace assay::files
