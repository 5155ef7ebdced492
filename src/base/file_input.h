#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/call_context.h"
#include "base/error.h"
#include "base/file.h"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name.

namespace assay {

inline constexpr std::size_t kMaxRecordBytes = std::size_t{64} << 20U;
inline constexpr std::size_t kMaxColumns = 4000;

// What is wrong with a file's content, worded to follow "<file> cannot be read: ".
Error unreadable(const std::string& cause);

// Whether a file that starts with these bytes is UTF-16, or no text at all.
bool starts_as_utf16(std::string_view head);

// A file's bytes, gunzipped if need be, without a leading byte-order mark.
class FileInput {
 public:
  // With an `encoding`, as iconv names it, the bytes are converted to UTF-8.
  FileInput(const fs::path& path, CallContext context, std::string encoding = {});

  // The next bytes, valid until the next call. Empty at the file's end. Refuses UTF-16.
  std::string_view next_chunk();
  // Fills `out`, except at the file's end, and returns the number of bytes.
  std::size_t read(char* out, std::size_t size);
  void skip(std::uint64_t size);

 private:
  std::size_t read_raw(char* out, std::size_t size);
  bool refill();

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  CallContext context_;
  std::string encoding_;
  std::unique_ptr<void, int (*)(void*)> converter_;
  std::string unconverted_;  // The start of a character that a read has split.
  std::string ready_;
  std::size_t taken_ = 0;  // Of `ready_`.
  bool has_read_ = false;
  std::string chunk_;
};

}  // namespace assay
