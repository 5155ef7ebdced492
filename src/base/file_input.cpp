#include "base/file_input.h"

#include <zlib.h>

#include <cerrno>

#include "base/text.h"

namespace assay {
namespace {

constexpr unsigned kChunkBytes = 1U << 17U;

}  // namespace

Error unreadable(const std::string& cause) {
  return {ErrorCode::kQueryFailed, cause};
}

FileInput::FileInput(const fs::path& path, CallContext context)
    : file_(gzopen(path.c_str(), "rbe"), gzclose), context_(std::move(context)) {
  if (!file_) throw unreadable(std::generic_category().message(errno));
  buffer_.resize(kChunkBytes);
}

std::string_view FileInput::next_chunk() {
  context_.check();
  const int size = gzread(file_.get(), buffer_.data(), kChunkBytes);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw unreadable(std::generic_category().message(errno));
  if (status != Z_OK) throw unreadable("its gzip data is damaged or cut short");
  std::string_view chunk(buffer_.data(), static_cast<std::size_t>(size));
  if (std::exchange(started_, true)) return chunk;
  // UTF-16 without its mark would pass for UTF-8 with a zero byte after each letter.
  if (contains(chunk.substr(0, 4), '\0') || chunk.starts_with("\xFF\xFE")) {
    throw unreadable("it is UTF-16 or not text at all; save the file with the UTF-8 encoding");
  }
  consume(chunk, "\uFEFF");
  return chunk;
}

}  // namespace assay
