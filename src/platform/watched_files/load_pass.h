#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/file_stamp.h"
#include "platform/watched_files/location.h"

namespace assay::watched_files {

struct Artifact {
  std::string origin;  // For messages.
  std::string text;    // Unpacked.

  // UNAVAILABLE, worded "<origin> cannot be read: <cause>."
  Error fault(std::string_view cause, std::string hint = {}) const;
};

// One pass over some artifacts. It remembers what it looked at, and so can tell when that changes.
class LoadPass {
 public:
  static constexpr std::size_t kMaxBytes = std::size_t{2} << 30U;

  explicit LoadPass(CallContext context = {}) : context_(std::move(context)) {}

  // The first of `choices` that is there, plain or gzipped. Throws UNAVAILABLE.
  std::optional<Artifact> find(std::span<const Location> choices);
  // As find(), but it throws UNAVAILABLE when none is there.
  Artifact read(std::span<const Location> choices);
  // The folder's entries, sorted.
  std::vector<fs::path> list(const fs::path& folder);

  // Notes what failed without failing the whole pass.
  void report(const Error& error) { problems_.push_back(error.with_hint()); }
  const std::vector<std::string>& problems() const { return problems_; }

  bool have_files_changed() const;
  bool has_urls() const { return !urls_.empty(); }
  // Asks the URLs' servers, and says yes when they cannot tell.
  bool have_urls_changed(const CallContext& context) const;

 private:
  struct SeenUrl {
    http::Address address;
    long status = 0;
    std::string condition;  // The header that asks whether it has changed.
  };

  bool note(const fs::path& path);
  Descriptor download(const http::Address& address);
  void unpack(const fs::path& path, Artifact& artifact) const;

  CallContext context_;
  std::vector<std::pair<fs::path, std::optional<FileStamp>>> files_;
  std::vector<SeenUrl> urls_;
  std::vector<std::string> problems_;
};

}  // namespace assay::watched_files
