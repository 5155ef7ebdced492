#include "platform/watched_files/load_pass.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include "base/file_input.h"
#include "base/text.h"

namespace assay::watched_files {
namespace {

// Room for the padding that simdjson wants, so that it need not copy the text.
constexpr std::size_t kSpareBytes = 128;

Error too_large() {
  return {ErrorCode::kUnavailable, "it is larger than " + readable_size(LoadPass::kMaxBytes)};
}

// Faulting a large text in a page at a time takes longer than reading it.
void prefer_huge_pages(std::string& buffer) {
  constexpr std::size_t kHugePage = 2 << 20;
  void* start = buffer.data();
  std::size_t size = buffer.capacity();
  if (std::align(kHugePage, kHugePage, start, size) != nullptr)
    madvise(start, size - (size % kHugePage), MADV_HUGEPAGE);
}

// S3 answers 403 for a key that is not there.
bool is_absent(long status) {
  return status == 403 || status == 404 || status == 410;
}

http::Request get(const http::Address& address) {
  http::Request request = address.request();
  request.is_get = true;
  if (!address.path.ends_with(".gz")) request.headers.emplace_back("Accept-Encoding: gzip");
  return request;
}

}  // namespace

Error Artifact::fault(std::string_view cause, std::string hint) const {
  if (cause.ends_with('.')) cause.remove_suffix(1);
  return {ErrorCode::kUnavailable, fmt::format("{} cannot be read: {}.", origin, cause),
          std::move(hint)};
}

bool LoadPass::note(const fs::path& path) {
  const auto stamp = files_.emplace_back(path, stamp_of(path)).second;
  if (stamp) wait_until_settled(*stamp);
  return stamp.has_value();
}

// Into a file in memory, so that one reader unpacks files and downloads alike.
Descriptor LoadPass::download(const http::Address& address) {
  SeenUrl& seen = urls_.emplace_back(address);
  Descriptor file(memfd_create("artifact", MFD_CLOEXEC));
  http::Connection connection(address.server);
  connection.start(get(address));
  std::size_t size = 0;
  for (auto bytes = connection.read(context_); !bytes.empty(); bytes = connection.read(context_)) {
    size += bytes.size();
    if (size > kMaxBytes) throw too_large();
    write_all(file.get(), bytes, "a download");
  }
  seen.status = connection.status();
  if (is_absent(seen.status)) return {};
  if (seen.status != 200) {
    throw Error(ErrorCode::kUnavailable,
                fmt::format("its server answered with HTTP status {}", seen.status),
                seen.status / 100 == 3 ? "assay follows no redirect: give the final URL." : "");
  }
  if (const std::string tag = connection.header("ETag"); !tag.empty()) {
    seen.condition = "If-None-Match: " + tag;
  } else if (const std::string time = connection.header("Last-Modified"); !time.empty()) {
    seen.condition = "If-Modified-Since: " + time;
  }
  return file;
}

void LoadPass::unpack(const fs::path& path, Artifact& artifact) const {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) throw Error(ErrorCode::kUnavailable, "it is not a regular file");
  if (size > kMaxBytes) throw too_large();
  artifact.text.reserve(size + kSpareBytes);
  prefer_huge_pages(artifact.text);
  FileInput input(path, context_);
  for (auto chunk = input.next_chunk(); !chunk.empty(); chunk = input.next_chunk()) {
    if (artifact.text.size() + chunk.size() > kMaxBytes) throw too_large();
    artifact.text += chunk;
  }
}

std::optional<Artifact> LoadPass::find(std::span<const Location> choices) {
  for (const Location& location : choices) {
    Artifact artifact{location.describe()};
    try {
      if (!location.url()) {
        if (!note(location.path())) continue;
        unpack(location.path(), artifact);
        return artifact;
      }
      const Descriptor file = download(*location.url());
      if (!file) continue;
      unpack(fmt::format("/proc/self/fd/{}", file.get()), artifact);
      return artifact;
    } catch (const Error& error) {
      throw artifact.fault(error.what(), error.hint());
    }
  }
  return std::nullopt;
}

Artifact LoadPass::read(std::span<const Location> choices) {
  if (auto artifact = find(choices)) return std::move(*artifact);
  throw Artifact{choices.front().describe()}.fault(
      choices.front().url()
          ? fmt::format("its server answered with HTTP status {}", urls_.back().status)
          : "there is no such file");
}

std::vector<fs::path> LoadPass::list(const fs::path& folder) {
  note(folder);
  std::error_code error;
  std::vector<fs::path> entries(fs::directory_iterator(folder, error), {});
  if (error) throw Artifact{folder}.fault(error.message());
  std::ranges::sort(entries);
  return entries;
}

bool LoadPass::have_files_changed() const {
  return std::ranges::any_of(files_,
                             [](const auto& seen) { return stamp_of(seen.first) != seen.second; });
}

bool LoadPass::have_urls_changed(const CallContext& context) const {
  return std::ranges::any_of(urls_, [&](const SeenUrl& seen) {
    if (seen.condition.empty() && !is_absent(seen.status)) return true;
    http::Request request = get(seen.address);
    if (!seen.condition.empty()) request.headers.push_back(seen.condition);
    http::Connection connection(seen.address.server);
    connection.start(std::move(request));
    try {
      connection.read(context);
    } catch (const Error&) {
      return true;
    }
    return connection.status() != (seen.condition.empty() ? seen.status : 304);
  });
}

}  // namespace assay::watched_files
