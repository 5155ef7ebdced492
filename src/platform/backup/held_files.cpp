#include "platform/backup/held_files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/hash.h"
#include "platform/store/blob_files.h"

namespace assay::backup {
namespace {

std::size_t raise_limit_of_open_files() {
  constexpr rlim_t kForOtherUses = 64;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  if (const rlimit raised{limit.rlim_max, limit.rlim_max}; setrlimit(RLIMIT_NOFILE, &raised) == 0)
    limit = raised;
  return limit.rlim_cur - std::min(limit.rlim_cur, kForOtherUses);
}

}  // namespace

HeldFiles::HeldFiles(fs::path folder, WorkFolder& overflow)
    : folder_(std::move(folder)), overflow_(overflow), most_open_(raise_limit_of_open_files()) {}

void HeldFiles::hold() {
  for (const auto& [key, path] : store::BlobFiles(folder_).list()) {
    Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && errno == ENOENT) continue;
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0) throw system_failure("open " + path.string());
    Held found{{status.st_ino, (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec},
               {},
               "/proc/self/fd/" + std::to_string(file.get())};
    Held& held = held_[key];
    if (held.version == found.version) continue;
    if (held_.size() <= most_open_) {
      found.descriptor = std::move(file);
    } else {
      const fs::path opened = std::exchange(found.path, overflow_.path() / random_id("held-"));
      fs::copy_file(opened, found.path);
    }
    held = std::move(found);
  }
}

void HeldFiles::for_each(
    const std::function<void(const std::string&, const fs::path&)>& visit) const {
  for (const auto& [key, held] : held_) visit(key, held.path);
}

}  // namespace assay::backup
