#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/http/address.h"

namespace assay::watched_files {

// Where a file that another program makes can be had: a path or a URL.
class Location {
 public:
  // Throws as http::Address::parse() does.
  explicit Location(std::string_view text);

  const std::optional<http::Address>& url() const { return url_; }
  const fs::path& path() const { return path_; }
  bool is_folder() const;
  // The location for a message, without any secret.
  std::string describe() const;

  Location child(std::string_view name) const;
  Location sibling(std::string_view name) const;

 private:
  std::optional<http::Address> url_;
  fs::path path_;
};

}  // namespace assay::watched_files
