#include "platform/store/blob_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace assay::store {

fs::path BlobFiles::path_of(std::string_view key) const {
  const bool is_plain =
      std::ranges::all_of(key, [](char c) { return is_word_char(c) || c == '/' || c == '.'; });
  if (!is_plain || key.starts_with('/') || key.find("..") != std::string_view::npos)
    throw Error(ErrorCode::kInternal, "A blob's key holds a character that it may not.");
  return folder_ / key;
}

void BlobFiles::write(std::string_view key, const std::function<void(int)>& fill) const {
  constexpr int kNewFile = O_CREAT | O_EXCL | O_WRONLY;
  const fs::path path = path_of(key);
  make_private_folder(path.parent_path());
  // remove() finds a draft that a crash left under the plain name. A second writer of the same key
  // needs a name of its own, or their bytes would mix.
  fs::path draft = fs::path(path) += ".part";
  Descriptor file(::open(draft.c_str(), kNewFile | O_CLOEXEC, 0600));
  if (!file) file = open_file(draft += random_id("."), kNewFile);
  try {
    fill(file.get());
    if (rename(draft.c_str(), path.c_str()) != 0) throw system_failure("write " + path.string());
  } catch (const Error&) {
    unlink(draft.c_str());
    throw;
  }
}

void BlobFiles::adopt(std::string_view key, const fs::path& file) const {
  const fs::path path = path_of(key);
  make_private_folder(path.parent_path());
  // The engine process may have made it, and a link could lead anywhere.
  const Descriptor content = open_file(file, O_RDONLY | O_NOFOLLOW);
  if (fchmod(content.get(), 0600) != 0 || fsync(content.get()) != 0 ||
      rename(file.c_str(), path.c_str()) != 0 ||
      fsync(open_file(path.parent_path(), O_RDONLY | O_DIRECTORY).get()) != 0) {
    throw system_failure("write " + path.string());
  }
}

std::string BlobFiles::digest_of(const fs::path& file) {
  const Descriptor content = open_file(file, O_RDONLY | O_NOFOLLOW);
  Sha256 hash;
  read_in_chunks("/proc/self/fd/" + std::to_string(content.get()),
                 [&](std::string_view chunk) { hash.add(chunk); });
  return std::move(hash).finish();
}

std::optional<std::string> BlobFiles::read(std::string_view key) const {
  const fs::path path = path_of(key);
  // Asking first whether it exists would race with remove().
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) throw system_failure("open " + path.string());
  return read_all(file.get(), path.string());
}

std::vector<std::pair<std::string, fs::path>> BlobFiles::list() const {
  std::vector<std::pair<std::string, fs::path>> blobs;
  std::error_code failure;
  for (fs::recursive_directory_iterator entry(
           folder_, fs::directory_options::follow_directory_symlink, failure);
       !failure && entry != end(entry); entry.increment(failure)) {
    std::error_code gone;
    std::string key = entry->path().lexically_relative(folder_);
    if (!entry->is_directory(gone) && key.find(".part") == std::string::npos)
      blobs.emplace_back(std::move(key), entry->path());
  }
  if (failure && (failure != std::errc::no_such_file_or_directory || fs::exists(folder_)))
    throw Error(ErrorCode::kUnavailable,
                "Cannot list all of " + folder_.string() + ": " + failure.message() + ".");
  return blobs;
}

void BlobFiles::remove(std::string_view key) const {
  fs::path path = path_of(key);
  unlink(path.c_str());
  unlink((path += ".part").c_str());
}

bool move_unless_taken(const fs::path& draft, const fs::path& file) {
  // NFS can only link, and FAT only rename.
  if (renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, file.c_str(), RENAME_NOREPLACE) != 0 &&
      (errno != EINVAL || link(draft.c_str(), file.c_str()) != 0)) {
    if (errno == EEXIST) return false;
    throw system_failure("write " + file.string());
  }
  fsync(open_file(file.parent_path(), O_RDONLY | O_DIRECTORY).get());
  return true;
}

}  // namespace assay::store
