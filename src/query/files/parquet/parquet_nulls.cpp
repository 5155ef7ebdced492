#include "query/files/parquet/parquet_nulls.h"

#include <lz4.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "base/binary.h"
#include "base/file_input.h"
#include "query/files/parquet/thrift_reader.h"

namespace assay::files {
namespace {

constexpr std::int64_t kMostNullSearchBytes = std::int64_t{2} << 30;
constexpr std::int64_t kMostPageBytes = std::int64_t{512} << 20;
constexpr std::int64_t kMostNullRows = 30'000'000;

enum class PageCodec : std::uint8_t { kNone = 0, kSnappy = 1, kGzip = 2, kZstd = 6, kLz4 = 7 };

struct PageHeader {
  bool has_rows = false;
  bool is_version_2 = false;  // Its levels are not compressed, and their sizes are here.
  std::int64_t plain_bytes = 0;
  std::int64_t stored_bytes = 0;
  std::int64_t values = 0;
  std::int64_t definition_bytes = 0;
  std::int64_t repetition_bytes = 0;
};

PageHeader read_page_header(ThriftReader& reader) {
  constexpr std::int64_t kRunLengthEncoding = 3;
  PageHeader page;
  const auto read_version_1 = [&](int id) {
    if (id == 1) page.values = reader.integer();
    if (id == 3 && reader.integer() != kRunLengthEncoding)
      throw unreadable("it is in a form that Parquet has given up");
  };
  const auto read_version_2 = [&](int id) {
    if (id == 1) page.values = reader.integer();
    if (id == 5) page.definition_bytes = reader.integer();
    if (id == 6) page.repetition_bytes = reader.integer();
  };
  reader.fields([&](int id) {
    if (id == 2) page.plain_bytes = reader.integer();
    if (id == 3) page.stored_bytes = reader.integer();
    if (id == 5) reader.fields(read_version_1);
    if (id == 8) reader.fields(read_version_2);
    page.is_version_2 = page.is_version_2 || id == 8;
    page.has_rows = page.has_rows || id == 5 || id == 8;
  });
  for (const std::int64_t size : {page.plain_bytes, page.stored_bytes, page.values}) {
    if (size < 0 || size > kMostPageBytes) throw unreadable("one of its pages is over 512 MiB");
  }
  return page;
}

bool gunzip_page(std::string& stored, std::string& plain) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(stored.data()),
                  .avail_in = static_cast<uInt>(stored.size()),
                  .next_out = reinterpret_cast<Bytef*>(plain.data()),
                  .avail_out = static_cast<uInt>(plain.size())};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) return false;
  const bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  return is_whole;
}

std::string decompress_page(std::int64_t codec, std::string stored, std::size_t size) {
  if (codec == static_cast<int>(PageCodec::kNone)) return stored;
  std::string plain(size, '\0');
  bool is_whole = false;
  switch (static_cast<PageCodec>(codec)) {
    case PageCodec::kSnappy:
      is_whole = snappy_uncompress(stored.data(), stored.size(), plain.data(), &size) == SNAPPY_OK;
      break;
    case PageCodec::kGzip: is_whole = gunzip_page(stored, plain); break;
    case PageCodec::kZstd:
      is_whole = ZSTD_decompress(plain.data(), size, stored.data(), stored.size()) == size;
      break;
    case PageCodec::kLz4:
      is_whole = LZ4_decompress_safe(stored.data(), plain.data(), static_cast<int>(stored.size()),
                                     static_cast<int>(size)) >= 0;
      break;
    default: throw unreadable("it is not compressed with Snappy, gzip, Zstandard or raw LZ4");
  }
  if (!is_whole) throw unreadable("one of its pages is damaged");
  return plain;
}

// Whether each of `count` levels is `level`. They are runs of one value, or groups of eight
// packed ones.
std::vector<bool> match_levels(std::string_view encoded, unsigned most, std::size_t count,
                               unsigned level) {
  std::vector<bool> matches;
  const auto width = static_cast<std::size_t>(std::bit_width(most));
  ThriftReader reader(encoded);
  while (width > 0 && matches.size() < count) {
    const std::uint64_t head = reader.varint();
    const bool is_packed = (head & 1U) != 0;
    const std::size_t length = std::min<std::uint64_t>(head >> 1U, count);
    const std::size_t wanted = std::min(is_packed ? 8 * length : length, count - matches.size());
    const std::string_view bytes = reader.take(((is_packed ? wanted * width : width) + 7) / 8);
    const auto is_match = [&](std::size_t place) {
      unsigned value = 0;
      for (std::size_t bit = 0, at = place * width; bit < width; ++bit, ++at)
        value |= ((static_cast<unsigned>(bytes[at / 8]) >> (at % 8)) & 1U) << bit;
      return value == level;
    };
    if (!is_packed) matches.insert(matches.end(), wanted, is_match(0));
    for (std::size_t place = 0; is_packed && place < wanted; ++place)
      matches.push_back(is_match(place));
  }
  matches.resize(count, true);
  return matches;
}

// For each row that has values in the page, whether one has the definition level `level`. The first
// is the row that the page before ended with.
std::vector<bool> rows_with_level(const PageHeader& page, std::string_view content,
                                  const ParquetFile::Column& column, unsigned level) {
  ThriftReader reader(content);
  const auto next_levels = [&](unsigned most, std::int64_t bytes, unsigned wanted) {
    if (!page.is_version_2 && most > 0)
      bytes = load_fixed<std::uint32_t>(reader.take(sizeof(std::uint32_t)));
    return match_levels(reader.take(bytes), most, page.values, wanted);
  };
  const auto starts_row = next_levels(column.most_repetition, page.repetition_bytes, 0);
  const auto has_level = next_levels(column.most_definition, page.definition_bytes, level);
  std::vector<bool> rows = {false};
  for (std::size_t at = 0; at < starts_row.size(); ++at) {
    if (starts_row[at]) rows.push_back(false);
    if (has_level[at]) rows.back() = true;
  }
  return rows;
}

// Moves `start` past a page's header, whose size only reading it tells. Statistics can make it
// long.
PageHeader page_header_at(const ParquetFile& file, std::int64_t& start) {
  constexpr std::int64_t kMostHeaderBytes = 4 << 20;
  for (std::int64_t size = 1 << 10;; size *= 64) {
    const std::string bytes = file.read(start, size);
    try {
      ThriftReader reader(bytes);
      const PageHeader page = read_page_header(reader);
      start += std::ssize(bytes) - std::ssize(reader.rest());
      return page;
    } catch (const Error&) {
      if (size >= kMostHeaderBytes) throw;
    }
  }
}

}  // namespace

void NullRowFinder::find(const ParquetFile& file, const ParquetFile::Column& column,
                         const std::function<void(std::int64_t row)>& found) {
  scan(file, column, 0, [&](std::int64_t row) {
    if (++null_rows_ > kMostNullRows) throw unreadable("over 30 million are NULL");
    found(row);
    return true;
  });
}

bool NullRowFinder::has_nulls(const ParquetFile& file, const ParquetFile::Inner& group) {
  bool has_any = false;
  scan(file, group.first_leaf, group.null_level, [&](std::int64_t /*row*/) {
    has_any = true;
    return false;
  });
  return has_any;
}

void NullRowFinder::scan(const ParquetFile& file, const ParquetFile::Column& leaf, unsigned level,
                         const std::function<bool(std::int64_t row)>& found) {
  std::int64_t row = 0;
  for (const ParquetFile::Chunk& chunk : file.chunks(leaf)) {
    if (chunk.rows < 0 || chunk.rows > INT64_MAX - row) throw unreadable("its footer is damaged");
    const std::int64_t end = row + chunk.rows;
    for (std::int64_t start = chunk.start; chunk.may_have_nulls && row < end;) {
      const PageHeader page = page_header_at(file, start);
      const std::int64_t body = std::exchange(start, start + page.stored_bytes);
      bytes_ += std::max(page.plain_bytes, page.stored_bytes) + page.values;
      if (bytes_ > kMostNullSearchBytes) throw unreadable("that would mean reading over 2 GiB");
      if (!page.has_rows) continue;
      std::string content = file.read(body, page.stored_bytes);
      if (!page.is_version_2)
        content = decompress_page(chunk.codec, std::move(content), page.plain_bytes);
      --row;
      for (const bool has_level : rows_with_level(page, content, leaf, level)) {
        if (has_level && !found(row)) return;
        ++row;
      }
    }
    if (row > end) throw unreadable("its pages hold more rows than its footer says");
    row = end;
  }
}

}  // namespace assay::files
