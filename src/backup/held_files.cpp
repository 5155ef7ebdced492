#include "backup/held_files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/hash.h"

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

std::vector<std::pair<std::string, fs::path>> blobs_in(const fs::path& folder) {
  std::vector<std::pair<std::string, fs::path>> blobs;
  std::error_code failure;
  for (fs::recursive_directory_iterator entry(
           folder, fs::directory_options::follow_directory_symlink, failure);
       !failure && entry != end(entry); entry.increment(failure)) {
    std::error_code gone;
    std::string key = entry->path().lexically_relative(folder);
    if (!entry->is_directory(gone) && key.find(".part") == std::string::npos)
      blobs.emplace_back(std::move(key), entry->path());
  }
  if (failure && (failure != std::errc::no_such_file_or_directory || fs::exists(folder)))
    throw Error(ErrorCode::kUnavailable,
                "Cannot list all of " + folder.string() + ": " + failure.message() + ".");
  return blobs;
}

HeldFiles::HeldFiles(fs::path folder, WorkFolder& overflow)
    : folder_(std::move(folder)), overflow_(overflow), most_open_(raise_limit_of_open_files()) {}

void HeldFiles::hold() {
  for (const auto& [key, path] : blobs_in(folder_)) {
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
