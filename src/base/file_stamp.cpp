#include "base/file_stamp.h"

#include <sys/stat.h>

#include <chrono>
#include <thread>

namespace assay {

std::optional<FileStamp> stamp_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStamp{{status.st_dev, status.st_ino},
                   status.st_size,
                   (status.st_ctim.tv_sec * 1'000'000'000) + status.st_ctim.tv_nsec};
}

void wait_until_settled(const FileStamp& stamp) {
  constexpr std::chrono::milliseconds kTick(20);
  const auto age = std::chrono::system_clock::now().time_since_epoch() -
                   std::chrono::nanoseconds(stamp.changed_nanoseconds);
  if (age > -kTick && age < kTick) std::this_thread::sleep_for(kTick - age);
}

}  // namespace assay
