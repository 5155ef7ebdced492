#include "base/file_input.h"

#include <fmt/core.h>
#include <iconv.h>
#include <zlib.h>

#include <bit>
#include <cerrno>
#include <cstdint>

#include "base/text.h"

namespace assay {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{1} << 17U;
constexpr std::string_view kByteOrderMark = "\uFEFF";

}  // namespace

Error unreadable(const std::string& cause) {
  return {ErrorCode::kQueryFailed, cause};
}

// UTF-16 without its mark would pass for UTF-8 with a zero byte after each letter.
bool starts_as_utf16(std::string_view head) {
  return contains(head.substr(0, 4), '\0') || head.starts_with("\xFF\xFE");
}

FileInput::FileInput(const fs::path& path, CallContext context, std::string encoding)
    : file_(gzopen(path.c_str(), "rbe"), gzclose),
      context_(std::move(context)),
      encoding_(std::move(encoding)),
      converter_(nullptr, iconv_close) {
  if (!file_) throw unreadable(std::generic_category().message(errno));
  if (encoding_.empty()) return;
  iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
  if (std::bit_cast<std::intptr_t>(converter) == -1)
    throw unreadable(fmt::format("the encoding '{}' is not known", encoding_));
  converter_.reset(converter);
}

std::string_view FileInput::next_chunk() {
  const bool is_first = !has_read_;
  chunk_.resize(kChunkBytes);
  const std::string_view chunk(chunk_.data(), read(chunk_.data(), kChunkBytes));
  if (is_first && starts_as_utf16(chunk))
    throw unreadable("it is UTF-16 or not text at all; save the file with the UTF-8 encoding");
  return chunk;
}

std::size_t FileInput::read(char* out, std::size_t size) {
  context_.check();
  std::size_t done = 0;
  while (done < size) {
    if (taken_ == ready_.size()) {
      if (has_read_ && !converter_) return done + read_raw(out + done, size - done);
      if (!refill()) break;
    }
    const std::size_t count = ready_.copy(out + done, size - done, taken_);
    taken_ += count;
    done += count;
  }
  return done;
}

void FileInput::skip(std::uint64_t size) {
  constexpr std::uint64_t kStep = 4096;
  chunk_.resize(kStep);
  // A seek is a system call, and discards what zlib has read ahead.
  while (size > 0 && (converter_ || !has_read_ || taken_ < ready_.size() || size < kChunkBytes)) {
    const std::size_t count = read(chunk_.data(), std::min(size, kStep));
    size = count == 0 ? 0 : size - count;
  }
  if (size > 0 && gzseek(file_.get(), static_cast<z_off_t>(size), SEEK_CUR) < 0)
    throw unreadable(std::generic_category().message(errno));
}

std::size_t FileInput::read_raw(char* out, std::size_t size) {
  const std::size_t count = gzfread(out, 1, size, file_.get());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw unreadable(std::generic_category().message(errno));
  if (status != Z_OK) throw unreadable("its gzip data is damaged or cut short");
  return count;
}

bool FileInput::refill() {
  const std::size_t kept = unconverted_.size();
  unconverted_.resize(converter_ ? kChunkBytes : kByteOrderMark.size());
  const std::size_t count = read_raw(&unconverted_[kept], unconverted_.size() - kept);
  unconverted_.resize(kept + count);
  if (converter_) {
    ready_.resize(kChunkBytes * 4);
    // Without input, iconv gives the letter that it held back for a possible accent.
    char* in = unconverted_.empty() ? nullptr : unconverted_.data();
    std::size_t in_left = unconverted_.size();
    char* out = ready_.data();
    std::size_t room = ready_.size();
    const bool has_failed = iconv(converter_.get(), &in, &in_left, &out, &room) == SIZE_MAX;
    if (has_failed && errno != E2BIG && (errno != EINVAL || count == 0)) {
      throw unreadable(fmt::format("it is not {} text, as its option `encoding` says", encoding_));
    }
    ready_.resize(ready_.size() - room);
    unconverted_.erase(0, unconverted_.size() - in_left);
  } else {
    ready_ = std::exchange(unconverted_, {});
  }
  const bool has_mark = !std::exchange(has_read_, true) && ready_.starts_with(kByteOrderMark);
  taken_ = has_mark ? kByteOrderMark.size() : 0;
  return count > 0 || !ready_.empty();
}

}  // namespace assay
