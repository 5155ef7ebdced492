#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>
#include <set>

#include "base/error.h"
#include "base/finally.h"
#include "base/time.h"
#include "platform/journal/journal.h"

namespace assay::journal {
namespace {

std::string name_of(std::int64_t at) {
  constexpr std::size_t kDateLength = 10;
  return fmt::format("security_audit_{}.jsonl", format_instant(at).substr(0, kDateLength));
}

// A crash or a full disk can leave half a line, which must not spoil the next one.
bool ends_in_mid_line(const Descriptor& file, off_t size) {
  char last = '\n';
  return size > 0 && pread(file.get(), &last, 1, size - 1) == 1 && last != '\n';
}

// Returns whether `reader` wants more.
bool read_backwards(const fs::path& path, const Journal::Reader& reader) {
  constexpr off_t kBlockBytes = 1 << 20;
  const Descriptor file = open_file(path, O_RDONLY);
  std::string unread;
  for (off_t end = lseek(file.get(), 0, SEEK_END); end > 0; end -= kBlockBytes) {
    const off_t size = std::min(end, kBlockBytes);
    unread.insert(0, size, '\0');
    if (pread(file.get(), unread.data(), size, end - size) != size)
      throw system_failure("read " + path.string());
    for (std::size_t at = unread.rfind('\n'); at != std::string::npos; at = unread.rfind('\n')) {
      if (at + 1 < unread.size() && !reader(std::string_view(unread).substr(at + 1))) return false;
      unread.resize(at);
    }
  }
  return unread.empty() || reader(unread);
}

class FileJournal final : public Journal {
 public:
  explicit FileJournal(fs::path folder) : folder_(std::move(folder)) {}

  void append(std::int64_t at, std::string_view line) override {
    std::string text = std::string(line) + '\n';
    const fs::path path = folder_ / name_of(at);

    const std::scoped_lock lock(mutex_);
    // A log that is moved away is started again.
    struct stat status{};
    if (!file_ || stat(path.c_str(), &status) != 0 ||
        std::pair(status.st_dev, status.st_ino) != inode_) {
      file_ = open_day(path);
      fstat(file_.get(), &status);
      inode_ = {status.st_dev, status.st_ino};
      own_end_ = 0;
    }
    if (flock(file_.get(), LOCK_EX) != 0) throw system_failure("lock the audit log");
    const Finally unlock([this] { flock(file_.get(), LOCK_UN); });
    const off_t size = lseek(file_.get(), 0, SEEK_END);
    if (size != own_end_ && ends_in_mid_line(file_, size)) text.insert(0, 1, '\n');
    write_all(file_.get(), text, "the audit log");
    own_end_ = size + std::ssize(text);
  }

  void read(std::int64_t since, std::int64_t until, const Reader& reader) override {
    std::set<std::string, std::greater<>> names;
    std::error_code failure;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_, failure)) {
      std::string name = entry.path().filename();
      if (name >= name_of(since) && name <= name_of(until) && name.ends_with(".jsonl"))
        names.insert(std::move(name));
    }
    if (failure && failure != std::errc::no_such_file_or_directory)
      throw Error(ErrorCode::kUnavailable,
                  fmt::format("Cannot list {}: {}.", folder_.string(), failure.message()));
    for (const std::string& name : names) {
      if (!read_backwards(folder_ / name, reader)) return;
    }
  }

  void check() override { open_day(folder_ / name_of(unix_milliseconds())); }

 private:
  Descriptor open_day(const fs::path& file) const {
    make_private_folder(folder_);
    return open_file(file, O_RDWR | O_CREAT | O_APPEND);
  }

  fs::path folder_;
  std::mutex mutex_;
  Descriptor file_;
  std::pair<std::uint64_t, std::uint64_t> inode_;
  std::int64_t own_end_ = 0;  // The file's size after this journal's last line.
};

}  // namespace

std::unique_ptr<Journal> make_file_journal(fs::path folder) {
  return std::make_unique<FileJournal>(std::move(folder));
}

}  // namespace assay::journal
