#include "query/files/text/text_chunks.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::files {
namespace {

constexpr std::size_t kLeastRead = std::size_t{16} << 10U;

std::string encoding_advice(const DataFile& file, const std::string& example) {
  return "save the file with the UTF-8 encoding, or name its `encoding`, as in " +
         options_call(file.name, {.encoding = example});
}

}  // namespace

std::uint64_t count_line_ends(std::string_view text) {
  // The compiler turns a loop of fixed length into vector instructions.
  constexpr std::size_t kStride = 128;
  const auto ends_line = [](char c, char next) {
    return static_cast<unsigned>(c == '\n') |
           (static_cast<unsigned>(c == '\r') & static_cast<unsigned>(next != '\n'));
  };
  std::uint64_t count = 0;
  for (; text.size() > kStride; text.remove_prefix(kStride)) {
    const char* const bytes = text.data();
    std::uint8_t some = 0;
    for (std::size_t i = 0; i < kStride; ++i)
      some = static_cast<std::uint8_t>(some + ends_line(bytes[i], bytes[i + 1]));
    count += some;
  }
  for (std::size_t i = 0; i < text.size(); ++i)
    count += ends_line(text[i], i + 1 < text.size() ? text[i + 1] : '\0');
  return count;
}

Error not_utf8(const DataFile& file, std::uint64_t line) {
  return unreadable(
      fmt::format("line {} is not UTF-8 text; {}", line, encoding_advice(file, "WINDOWS-1252")));
}

std::vector<ByteRange> ranges_after(std::span<const ByteRange> ranges, std::uint64_t bytes,
                                    std::uint64_t next_line) {
  for (; !ranges.empty() && bytes >= ranges.front().end - ranges.front().begin;
       ranges = ranges.subspan(1))
    bytes -= ranges.front().end - ranges.front().begin;
  std::vector<ByteRange> rest(ranges.begin(), ranges.end());
  if (bytes > 0 && !rest.empty())
    rest.front() = {rest.front().begin + bytes, rest.front().end, next_line};
  return rest;
}

ChunkReader::ChunkReader(const DataFile& file, std::vector<ByteRange> ranges,
                         const CallContext& context)
    : file_(file), input_(file.path, context, file.options.encoding), ranges_(std::move(ranges)) {}

bool ChunkReader::next(TextChunk& chunk, std::size_t bytes, const Cutter& cut) {
  begin(chunk);
  std::size_t size = 0;
  for (;; bytes = std::min(bytes * 2, kMaxRecordBytes + 1)) {
    fill(chunk, bytes);
    size = cut({chunk.text.data(), filled_});
    if (size > 0 || filled_ < bytes) break;
    if (filled_ > kMaxRecordBytes) {
      throw unreadable(
          fmt::format("the record at line {} is larger than {}; {}", chunk.marks.front().line,
                      readable_size(kMaxRecordBytes),
                      file_.format == Format::kJson || file_.format == Format::kJsonLines
                          ? "save it as an array or as JSON Lines"
                          : "is a quote left open?"));
    }
  }
  chunk.is_closed = size > 0;
  end(chunk, chunk.is_closed ? size : filled_);
  const TextChunk::Mark& last = chunk.marks.back();
  chunk.next_line = line_ =
      last.line + count_line_ends(std::string_view(chunk.text).substr(last.offset));
  return !chunk.text.empty();
}

void ChunkReader::retake(TextChunk& chunk, std::size_t bytes, std::uint64_t next_line) {
  begin(chunk);
  fill(chunk, bytes);
  end(chunk, std::min(bytes, filled_));
  chunk.next_line = line_ = next_line;
}

void ChunkReader::begin(TextChunk& chunk) {
  filled_ = rest_.text.size();
  if (chunk.text.size() < filled_) chunk.text.resize(filled_);
  rest_.text.copy(chunk.text.data(), filled_);
  chunk.marks = std::exchange(rest_.marks, {});
  if (chunk.marks.empty() || chunk.marks.front().offset > 0)
    chunk.marks.insert(chunk.marks.begin(), {0, line_});
}

void ChunkReader::end(TextChunk& chunk, std::size_t size) {
  rest_.text.assign(chunk.text, size, filled_ - size);
  chunk.text.resize(size);
  const auto later = std::ranges::lower_bound(chunk.marks.begin() + 1, chunk.marks.end(), size, {},
                                              &TextChunk::Mark::offset);
  rest_.marks.assign(later, chunk.marks.end());
  for (TextChunk::Mark& mark : rest_.marks) mark.offset -= size;
  chunk.marks.erase(later, chunk.marks.end());
}

void ChunkReader::fill(TextChunk& chunk, std::size_t bytes) {
  while (filled_ < bytes && range_ < ranges_.size()) {
    // Growing by steps spares a small file the clearing of a whole chunk.
    if (chunk.text.size() == filled_)
      chunk.text.resize(
          std::min(bytes, std::max({filled_ * 4, kLeastRead, chunk.text.capacity()})));
    const ByteRange& range = ranges_[range_];
    if (offset_ <= range.begin) {
      input_.skip(range.begin - offset_);
      offset_ = range.begin;
      if (chunk.marks.back().offset == filled_) chunk.marks.pop_back();
      chunk.marks.push_back({filled_, range.first_line});
    }
    const std::size_t wanted =
        std::min<std::uint64_t>(std::min(bytes, chunk.text.size()) - filled_, range.end - offset_);
    const std::size_t count = read(&chunk.text[filled_], wanted);
    filled_ += count;
    if (count < wanted) {
      range_ = ranges_.size();
    } else if (offset_ == range.end) {
      ++range_;
    }
  }
}

std::size_t ChunkReader::read(char* out, std::size_t size) {
  const std::size_t count = input_.read(out, size);
  if (offset_ == 0 && starts_as_utf16({out, count}))
    throw unreadable("it is UTF-16 or not text at all; " + encoding_advice(file_, "UTF-16"));
  offset_ += count;
  return count;
}

}  // namespace assay::files
