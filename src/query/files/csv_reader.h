#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/file_input.h"

namespace assay::files {

// For a file of one column. UTF-8 text never holds this byte.
inline constexpr char kNoSeparator = '\xFF';

struct CsvRecord {
  std::vector<std::string> fields;
  std::uint64_t line = 0;  // Where it starts, from 1.
  std::uint64_t last_line = 0;

  // The number of fields that are not empty.
  std::size_t filled() const;
  // The number of fields up to the last that is not empty.
  std::size_t reach() const;
};

// Splits a file into records as RFC 4180 does, with any line ends. Spaces outside quotes are
// dropped, and so are records with no value. Throws unreadable(), naming the line.
class CsvReader {
 public:
  CsvReader(const fs::path& path, char separator, const CallContext& context)
      : input_(path, context), separator_(separator) {}

  // Reuses the record's memory. Returns false at the end.
  bool next(CsvRecord& record);

 private:
  bool has_more();
  bool accept(char c);
  std::string_view take_line_end();
  template <class Predicate>
  void read_until(std::string& field, Predicate stops);
  void read_quoted(std::string& field);
  void read_field(std::string& field);
  void read_record(CsvRecord& record);

  FileInput input_;
  char separator_;
  std::string_view rest_;
  std::uint64_t line_ = 1;
  std::uint64_t record_line_ = 1;
  std::size_t record_bytes_ = 0;
};

}  // namespace assay::files
