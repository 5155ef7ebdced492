#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "query/files/text/csv_splitter.h"
#include "query/files/text/text_chunks.h"

namespace assay::files {

struct CsvRecord {
  std::vector<std::string> fields;
  std::uint64_t line = 0;  // Where it starts, from 1.
  std::uint64_t last_line = 0;
  std::uint64_t begin = 0;  // In the file's text.
  std::uint64_t end = 0;    // After its line end.
  bool has_backslash = false;

  bool spans_lines() const { return last_line > line; }
  // The number of fields that are not empty.
  std::size_t filled() const;
  // The number of fields up to the last that is not empty.
  std::size_t reach() const;
};

// A file's records one by one, but for those with no value. Throws unreadable(), naming the line.
class CsvReader {
 public:
  CsvReader(DataFile file, char separator, bool has_backslash_escapes, const CallContext& context);

  // Reuses the record's memory. Returns false at the end.
  bool next(CsvRecord& record);
  // As next(), but it leaves the fields to current(), which copies nothing.
  bool next_place(CsvRecord& record);
  const CsvSplitter& current() const { return splitter_; }

 private:
  DataFile file_;
  CsvDialect dialect_;
  ChunkReader chunks_;
  CsvSplitter splitter_;
  TextChunk chunk_;
  std::uint64_t chunk_end_ = 0;  // In the file's text.
};

}  // namespace assay::files
