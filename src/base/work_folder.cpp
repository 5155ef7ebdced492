#include "base/work_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/hash.h"

namespace assay {
namespace {

Descriptor lock_folder(const fs::path& folder) {
  Descriptor lock = open_file(folder, O_RDONLY | O_DIRECTORY);
  if (flock(lock.get(), LOCK_EX) != 0) throw system_failure("lock " + folder.string());
  return lock;
}

void remove_orphans(const fs::path& parent) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
    if (entry.is_directory(ignored) && !WorkFolder::is_in_use(entry))
      fs::remove_all(entry, ignored);
  }
}

}  // namespace

// A folder's lock dies with its process.
bool WorkFolder::is_in_use(const fs::path& folder) {
  const Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return opened ? flock(opened.get(), LOCK_SH | LOCK_NB) != 0 : errno != ENOENT;
}

fs::path WorkFolder::subfolder(std::string_view name) {
  fs::path folder = path() / name;
  make_private_folder(folder);
  return folder;
}

WorkFolder::~WorkFolder() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
}

fs::path WorkFolder::path() {
  const std::scoped_lock guard(mutex_);
  if (path_.empty()) {
    make_private_folder(parent_);
    // Keeps others from taking the new folder for an orphan before it is locked.
    const Descriptor turn = lock_folder(parent_);
    remove_orphans(parent_);
    const fs::path folder = parent_ / random_id("");
    make_private_folder(folder);
    lock_ = lock_folder(folder);
    path_ = folder;
  }
  return path_;
}

}  // namespace assay
