#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace assay::compat::clickhouse {

// What the table functions file(), url() and s3() may read.
struct OutsideReads {
  std::vector<fs::path> roots;     // Files and folders. A relative path starts at each in turn.
  std::vector<fs::path> hidden;    // Folders never to read.
  std::vector<std::string> hosts;  // Each "host" or "host:port".

  struct Checked {
    std::string sql;  // With each path or pattern replaced by the files that it names.
    std::vector<fs::path> files;
  };
  // Throws NOT_ALLOWED for any other file or host.
  Checked check(std::string_view sql) const;
};

}  // namespace assay::compat::clickhouse
