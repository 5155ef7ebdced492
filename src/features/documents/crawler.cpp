#include "features/documents/crawler.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "base/text.h"
#include "features/documents/content.h"

namespace assay::documents {
namespace {

constexpr std::int64_t kMaxFileBytes = std::int64_t{100} << 20U;

Error outside_roots() {
  return Error(ErrorCode::kNotAllowed, "That path is outside the folders that may be crawled.",
               "ASSAY_DOCUMENT_ROOTS names them.")
      .about("path");
}

}  // namespace

std::string normal_folder(std::string_view folder) {
  std::vector<std::string> parts = split(trim(folder), '/');
  std::erase_if(parts, [](const std::string& part) { return part.empty() || part == "."; });
  return "/" + join(parts, "/");
}

bool Crawler::permits(const fs::path& canonical) const {
  const auto holds_it = [&](const fs::path& folder) {
    std::error_code error;
    const fs::path real = fs::canonical(folder, error);
    return !error && is_within(canonical, real);
  };
  return std::ranges::any_of(roots_, holds_it) && std::ranges::none_of(closed_, holds_it);
}

// A relative path starts at a root.
fs::path Crawler::resolve(const std::string& path) const {
  if (contains(path, '\0')) throw outside_roots();
  bool is_inside = false;
  for (const fs::path& root : roots_) {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(root / path, error);
    if (error || !permits(real)) continue;
    is_inside = true;
    if (fs::is_directory(real, error)) return fs::canonical(real);
  }
  if (!is_inside) throw outside_roots();
  throw Error(ErrorCode::kInvalidArgument, fmt::format("{} is no folder.", abbreviate(path, 200)),
              "Give a folder inside ASSAY_DOCUMENT_ROOTS.")
      .about("path");
}

// Sorted. No link is followed: it could lead to what is not meant for this folder's readers.
std::vector<fs::path> Crawler::list(const Crawl& request, Crawled& crawled,
                                    const CallContext& context) const {
  std::vector<fs::path> files;
  for (std::vector<fs::path> open = {crawled.folder}; !open.empty();) {
    const fs::path folder = std::move(open.back());
    open.pop_back();
    std::error_code error;
    for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
         at.increment(error)) {
      context.check();
      const std::string name = at->path().filename();
      std::error_code ignored;
      if (name.starts_with('.') || name == "node_modules") continue;
      if (fs::is_directory(at->symlink_status(ignored))) {
        if (request.is_recursive && permits(at->path())) open.push_back(at->path());
      } else if (type_of(name).empty() || !fs::is_regular_file(at->symlink_status(ignored))) {
        ++crawled.skipped;
      } else {
        files.push_back(at->path());
      }
    }
    if (error)
      crawled.errors.emplace_back(folder.lexically_relative(crawled.folder), error.message() + ".");
  }
  std::ranges::sort(files);
  return files;
}

std::string Crawler::read(const fs::path& file) const {
  const Descriptor opened = open_file(file, O_RDONLY | O_NONBLOCK);
  // What was opened is judged, since a link may have changed after the listing.
  std::error_code ignored;
  struct stat status{};
  if (fs::canonical(fmt::format("/proc/self/fd/{}", opened.get()), ignored) != file ||
      fstat(opened.get(), &status) != 0 || !S_ISREG(status.st_mode))
    throw outside_roots();
  if (status.st_size > kMaxFileBytes)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("It is larger than {}.", readable_size(kMaxFileBytes)));
  return read_all(opened.get(), file.filename().string());
}

void Crawler::ingest(const fs::path& file, const Crawl& request, const Moves& moves,
                     Crawled& crawled, const CallContext& context) {
  if (!is_utf8(file.string())) throw Error(ErrorCode::kInvalidArgument, "Its name is not UTF-8.");
  Content content = read_content(type_of(file.filename().string()), read(file), context);
  const std::string base = request.base_folder.empty() ? crawled.source : request.base_folder;
  const fs::path place =
      normal_folder(base + "/" + file.lexically_relative(crawled.folder).string());
  const auto modified =
      std::chrono::file_clock::to_sys(fs::last_write_time(file)).time_since_epoch();
  const Facts facts{
      .source = crawled.source,
      .title =
          abbreviate(content.title.empty() ? file.stem().string() : content.title, kMaxTitleBytes),
      .folder = place.parent_path(),
      .uri = place,
      .type = content.type,
      .occurred_at = std::chrono::duration_cast<std::chrono::milliseconds>(modified).count(),
      .links = std::move(content.links),
      .added_by = context.caller()->id,
      .file = file};
  // A file is one document under any source, so that no older copy keeps a wider audience.
  bool keeps_roles = false;
  const auto put = library_.put(
      "file\n" + file.string(), facts, content.body, [&](const Document& old, Document& next) {
        // What an admin decided for it, or a crawl of a folder nearer to it, stands.
        const std::string& from = old.facts.roles_from;
        const bool may_replace = request.replaces_roles || from.empty() ||
                                 (from != kByAdmin && is_within(crawled.folder, from));
        if (request.roles && may_replace) {
          next.audience.roles = *request.roles;
          next.facts.roles_from = crawled.folder;
        }
        if (!moves.carry_over(old, next)) return false;
        keeps_roles = request.roles && *request.roles != next.audience.roles;
        return request.replaces_roles || !old.facts.is_withdrawn;
      });
  if (!put) {
    ++crawled.skipped;
    return;
  }
  crawled.documents.push_back({put->id, facts.title, facts.folder});
  crawled.unchanged += put->is_changed ? 0 : 1;
  crawled.without_roles += put->roles.empty() ? 1 : 0;
  crawled.kept_roles += keeps_roles ? 1 : 0;
}

void Crawler::remove_missing(Crawled& crawled, bool has_files) {
  for (const Document& document : library_.all()) {
    const fs::path file = document.facts.file;
    if (file.empty() || !is_within(file, crawled.folder)) continue;
    const std::string name = file.lexically_relative(crawled.folder);
    const auto failure =
        std::ranges::find(crawled.errors, name, [](const auto& each) { return each.first; });
    std::error_code error;
    if (failure != crawled.errors.end() && failure->second != kNoText) {
      failure->second += " Its earlier text is still served.";
      continue;
    }
    if (failure == crawled.errors.end() && (fs::exists(file, error) || error)) continue;
    if (!has_files) {
      crawled.warnings.emplace_back(
          "The folder has no documents, as if it were not mounted, so none was removed. See "
          "brain_remove.");
      return;
    }
    library_.change(document.id, [](Document& gone) { gone.is_removed = true; });
    ++crawled.removed;
  }
}

Crawled Crawler::crawl(const Crawl& request, const CallContext& context) {
  Crawled crawled{.folder = resolve(request.path)};
  crawled.source = request.source.empty() ? crawled.folder.filename().string() : request.source;
  std::vector<fs::path> files = list(request, crawled, context);
  crawled.has_more = files.size() > request.max_files;
  files.resize(std::min(files.size(), request.max_files));
  const Moves moves(library_, crawled.folder, request.replaces_roles);
  for (const fs::path& file : files) {
    context.check();
    try {
      ingest(file, request, moves, crawled, context);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled || error.code() == ErrorCode::kTimeout) throw;
      crawled.errors.emplace_back(file.lexically_relative(crawled.folder), error.with_hint());
    }
  }
  remove_missing(crawled, !files.empty());
  return crawled;
}

}  // namespace assay::documents
