#pragma once

#include <fcntl.h>

#include <string_view>

#include "base/file.h"
#include "base/hash.h"

namespace assay::test {

// A new, empty folder that is removed with its owner.
class TemporaryFolder {
 public:
  TemporaryFolder() { make_private_folder(path_); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

  // Makes or replaces a file, with its missing folders, and returns its path.
  fs::path write(const fs::path& relative, std::string_view content) const {
    fs::path file = path_ / relative;
    make_private_folder(file.parent_path());
    write_all(open_file(file, O_CREAT | O_TRUNC | O_WRONLY).get(), content, file.string());
    return file;
  }

 private:
  fs::path path_ = fs::canonical(fs::temp_directory_path()) / random_id("assay-test-");
};

}  // namespace assay::test
