#include "base/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/error.h"

namespace assay {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor open_file(const fs::path& path, int flags) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!file) throw system_failure("open " + path.string());
  return file;
}

bool write_while_wanted(int descriptor, std::string_view bytes, std::string_view what, int stop) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      std::array watched = {pollfd{descriptor, POLLOUT, 0}, pollfd{stop, POLLIN, 0}};
      poll(watched.data(), watched.size(), -1);
      if (watched.back().revents != 0) return false;
    } else if (errno == EPIPE) {
      return false;
    } else if (errno != EINTR) {
      throw system_failure("write " + std::string(what));
    }
  }
  return true;
}

void write_all(int descriptor, std::string_view bytes, std::string_view what) {
  if (!write_while_wanted(descriptor, bytes, what, /*stop=*/-1))
    throw system_failure("write " + std::string(what));
}

namespace {

void read_chunks(int descriptor, std::string_view what,
                 const std::function<void(std::string_view)>& consume) {
  std::array<char, 16384> buffer{};
  while (const ssize_t size = read(descriptor, buffer.data(), buffer.size())) {
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) throw system_failure("read " + std::string(what));
    consume({buffer.data(), static_cast<std::size_t>(size)});
  }
}

}  // namespace

std::string read_all(int descriptor, std::string_view what) {
  std::string content;
  read_chunks(descriptor, what, [&](std::string_view chunk) { content += chunk; });
  return content;
}

void read_in_chunks(const fs::path& path, const std::function<void(std::string_view)>& consume) {
  read_chunks(open_file(path, O_RDONLY).get(), path.string(), consume);
}

std::string read_file(const fs::path& path) {
  return read_all(open_file(path, O_RDONLY).get(), path.string());
}

void make_private_folder(const fs::path& path) {
  if (mkdir(path.c_str(), 0700) == 0 || errno == EEXIST) return;
  if (errno == ENOENT && path.has_relative_path() && path.has_parent_path()) {
    make_private_folder(path.parent_path());
    if (mkdir(path.c_str(), 0700) == 0 || errno == EEXIST) return;
  }
  throw system_failure("make the folder " + path.string());
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

}  // namespace assay
