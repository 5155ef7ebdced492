#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/file_input.h"
#include "query/files/text/table_layout.h"

namespace assay::files {

// Whole records of a file, which can be read without the text before them.
struct TextChunk {
  // Where a range of the file begins in `text`. The first mark is at 0.
  struct Mark {
    std::size_t offset = 0;
    std::uint64_t line = 1;
  };

  std::string text;
  std::vector<Mark> marks;
  std::uint64_t next_line = 1;  // Of the text that follows.
  bool is_closed = true;        // False for a last record that appended text could lengthen.
};

// Counts LF, CR and CRLF.
std::uint64_t count_line_ends(std::string_view text);

// Says that a line is not UTF-8, and how to name the file's encoding.
Error not_utf8(const DataFile& file, std::uint64_t line);

// What is left of `ranges` after chunks of `bytes` in all, the last of which gave `next_line`.
std::vector<ByteRange> ranges_after(std::span<const ByteRange> ranges, std::uint64_t bytes,
                                    std::uint64_t next_line);

// Cuts some ranges of a file's text into chunks. Throws unreadable().
class ChunkReader {
 public:
  // The size of the whole records at the front of a text, whatever follows it. May be 0.
  using Cutter = std::function<std::size_t(std::string_view)>;

  // `file` must outlive the reader.
  ChunkReader(const DataFile& file, std::vector<ByteRange> ranges, const CallContext& context);

  // Takes about `bytes`, or more for a longer record. Returns false at the end.
  bool next(TextChunk& chunk, std::size_t bytes, const Cutter& cut);
  // Takes a chunk that next() once gave, or less at the end.
  void retake(TextChunk& chunk, std::size_t bytes, std::uint64_t next_line);

 private:
  void fill(TextChunk& chunk, std::size_t bytes);
  std::size_t read(char* out, std::size_t size);
  void begin(TextChunk& chunk);
  void end(TextChunk& chunk, std::size_t size);

  const DataFile& file_;
  FileInput input_;
  std::vector<ByteRange> ranges_;
  std::size_t range_ = 0;
  std::uint64_t offset_ = 0;  // In the file's text.
  std::size_t filled_ = 0;    // Of the chunk being made, whose text keeps its size until the end.
  std::uint64_t line_ = 1;
  TextChunk rest_;  // Read, and not yet handed out.
};

}  // namespace assay::files
