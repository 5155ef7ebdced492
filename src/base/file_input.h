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

// A file's bytes in chunks, gunzipped if need be, without a leading byte-order mark.
class FileInput {
 public:
  FileInput(const fs::path& path, CallContext context);

  // The next bytes, valid until the next call. Empty at the file's end.
  std::string_view next_chunk();

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  CallContext context_;
  std::string buffer_;
  bool started_ = false;
};

}  // namespace assay
