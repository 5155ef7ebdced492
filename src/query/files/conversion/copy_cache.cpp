#include "query/files/conversion/copy_cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <chrono>
#include <thread>

#include "base/checksum.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"

// An entry is a folder of files named 0, 1 and so on, and an index. The index is written last, and
// has three parts, a line each: its own checksum, the checksums of the files, and the summary.
namespace assay::files {
namespace {

constexpr std::string_view kIndex = "index";
// The copy of a file that has been deleted does not stay for ever.
constexpr std::chrono::days kLongestUnused{30};
constexpr std::size_t kMostTrusted = 10'000;

// The lock dies with its process. One that is only stopped must not hold up the others.
Descriptor lock_cache(const fs::path& folder) {
  constexpr int kTries = 1000;
  make_private_folder(folder);
  Descriptor lock = open_file(folder, O_RDONLY | O_DIRECTORY);
  for (int tries = 0; flock(lock.get(), LOCK_EX | LOCK_NB) != 0; ++tries) {
    if (errno != EWOULDBLOCK || tries == kTries) throw system_failure("lock " + folder.string());
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return lock;
}

void link_or_copy(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::create_hard_link(from, to, error);
  if (error) fs::copy_file(from, to);
}

std::uint64_t size_of_folder(const fs::path& folder) {
  std::uint64_t bytes = 0;
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, error)) {
    const std::uint64_t size = file.file_size(error);
    if (!error) bytes += size;
  }
  return bytes;
}

}  // namespace

std::optional<CopyCache::Entry> CopyCache::read_index(const Key& key) const {
  const fs::path folder = folder_ / key.slot;
  std::error_code ignored;
  if (!is_on() || !fs::exists(folder / kIndex, ignored)) return std::nullopt;
  try {
    const std::vector<std::string> lines = split(read_file(folder / kIndex), '\n');
    if (lines.size() != 3 || lines[0] != checksum(key.version + lines[1] + lines[2]))
      return std::nullopt;
    Entry entry{.summary = lines[2]};
    for (std::string& sum : split(lines[1], ' '))
      entry.files.push_back({folder / std::to_string(entry.files.size()), std::move(sum)});
    return entry;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<CopyCache::Entry> CopyCache::fetch(const Key& key, const fs::path& stem) {
  if (!has(key)) return std::nullopt;
  Entry linked;
  try {
    Descriptor lock = lock_cache(folder_);
    const std::optional<Entry> kept = read_index(key);
    if (!kept) return std::nullopt;
    linked.summary = kept->summary;
    for (const File& file : kept->files) {
      linked.files.push_back(
          {fmt::format("{}.kept-{}", stem.string(), linked.files.size()), file.checksum});
      link_or_copy(file.path, linked.files.back().path);
    }
    fs::last_write_time(folder_ / key.slot, fs::file_time_type::clock::now());
    lock = {};
    if (std::ranges::all_of(linked.files, [this](const File& file) { return is_intact(file); }))
      return linked;
  } catch (const std::exception& error) {
    log::warn(fmt::format("A kept copy of a file cannot be used: {}", error.what()));
  }
  std::error_code ignored;
  for (const File& file : linked.files) fs::remove(file.path, ignored);
  return std::nullopt;
}

// Nothing is flushed to the disk, so a power cut can leave a file of the right size with holes.
bool CopyCache::is_intact(const File& file) {
  {
    const std::scoped_lock lock(mutex_);
    const auto known = trusted_.find(file.checksum);
    if (known != trusted_.end() && known->second == fs::last_write_time(file.path)) return true;
  }
  Checksum sum;
  read_in_chunks(file.path, [&](std::string_view bytes) { sum.add(bytes); });
  if (sum.text() != file.checksum) return false;
  trust(file);
  return true;
}

void CopyCache::trust(const File& file) {
  const std::scoped_lock lock(mutex_);
  if (trusted_.size() == kMostTrusted) trusted_.clear();
  trusted_[file.checksum] = fs::last_write_time(file.path);
}

void CopyCache::keep(const Key& key, const Entry& entry) {
  try {
    std::vector<std::string> sums;
    std::uint64_t bytes = entry.summary.size();
    for (const File& file : entry.files) {
      sums.push_back(file.checksum);
      bytes += fs::file_size(file.path);
      trust(file);
    }
    const fs::path folder = folder_ / key.slot;
    const Descriptor lock = lock_cache(folder_);
    fs::remove_all(folder);
    if (bytes <= max_bytes_) {
      make_private_folder(folder);
      for (std::size_t i = 0; i < entry.files.size(); ++i)
        link_or_copy(entry.files[i].path, folder / std::to_string(i));
      const std::string listed = join(sums, " ");
      write_all(open_file(folder / kIndex, O_WRONLY | O_CREAT | O_EXCL).get(),
                fmt::format("{}\n{}\n{}", checksum(key.version + listed + entry.summary), listed,
                            entry.summary),
                "the index of a copy");
    }
    evict();
  } catch (const std::exception& error) {
    log::warn(fmt::format("The copy of a file cannot be kept: {}", error.what()));
  }
}

void CopyCache::evict() const {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> by_last_use;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_))
    by_last_use.emplace(entry.last_write_time(), entry.path());
  const auto oldest = fs::file_time_type::clock::now() - kLongestUnused;
  std::uint64_t bytes = 0;
  for (const auto& [used, folder] : by_last_use) {
    bytes += size_of_folder(folder);
    if (bytes > max_bytes_ || used < oldest) fs::remove_all(folder);
  }
}

}  // namespace assay::files
