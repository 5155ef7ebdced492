#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

// Everything here throws UNAVAILABLE, naming the path and the cause.
namespace assay {

namespace fs = std::filesystem;

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// `flags` as for open(2). A new file is private to the user, and no child inherits it.
Descriptor open_file(const fs::path& path, int flags);

// `what` names the file in an error.
void write_all(int descriptor, std::string_view bytes, std::string_view what);
// As write_all(), but it returns false when the reader has left (errno is then EPIPE), or when the
// descriptor `stop` is readable while there is no room. -1 is never readable.
bool write_while_wanted(int descriptor, std::string_view bytes, std::string_view what, int stop);
std::string read_all(int descriptor, std::string_view what);
std::string read_file(const fs::path& path);

// Gives the file to `consume` piece by piece.
void read_in_chunks(const fs::path& path, const std::function<void(std::string_view)>& consume);

// Makes `path` and its missing parents with mode 0700.
void make_private_folder(const fs::path& path);

// Whether `path` is `folder` or lies below it. Both must be canonical.
bool is_within(const fs::path& path, const fs::path& folder);

}  // namespace assay
