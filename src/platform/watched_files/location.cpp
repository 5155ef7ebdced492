#include "platform/watched_files/location.h"

namespace assay::watched_files {

Location::Location(std::string_view text) {
  if (http::Address::is_one(text)) {
    url_ = http::Address::parse(text);
  } else {
    path_ = fs::absolute(text).lexically_normal();
  }
}

bool Location::is_folder() const {
  std::error_code ignored;
  return url_ ? url_->path.ends_with('/') : fs::is_directory(path_, ignored);
}

std::string Location::describe() const {
  return url_ ? url_->describe() : path_.string();
}

Location Location::child(std::string_view name) const {
  Location made = *this;
  if (made.url_) {
    made.url_->path += name;
  } else {
    made.path_ /= name;
  }
  return made;
}

Location Location::sibling(std::string_view name) const {
  Location folder = *this;
  if (folder.url_) folder.url_->path.resize(folder.url_->path.rfind('/') + 1);
  folder.path_ = path_.parent_path();
  return folder.child(name);
}

}  // namespace assay::watched_files
