#include "platform/store/postgres/blobs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

namespace assay::store::postgres {
namespace {

constexpr std::size_t kPartBytes = std::size_t{1} << 20U;
constexpr std::int64_t kMicroseconds = 1'000'000;
constexpr double kTidySeconds = 600;

// A cached file carries the time at which its blob was written.
void stamp(int file, std::int64_t version) {
  const timespec time{version / kMicroseconds, version % kMicroseconds * 1000};
  // A power cut must not leave a short file that passes for the blob.
  if (fsync(file) != 0 || futimens(file, std::array{time, time}.data()) != 0)
    throw system_failure("write a cached file");
}

bool has_stamp(const fs::path& file, std::int64_t version) {
  struct stat status{};
  return stat(file.c_str(), &status) == 0 &&
         (status.st_mtim.tv_sec * kMicroseconds) + (status.st_mtim.tv_nsec / 1000) == version;
}

std::int64_t begin_change(Connection& connection, std::string_view key, bool is_durable) {
  connection.set_durable(is_durable);
  connection.run("BEGIN");
  connection.run("SELECT 1 FROM pg_advisory_xact_lock(hashtext('assay blob'), hashtext($1))",
                 {key});
  connection.run("DELETE FROM blobs WHERE key = $1", {key});
  return connection.run("SELECT (EXTRACT(epoch FROM clock_timestamp()) * 1000000)::bigint")
      .at(0)
      .integer(0);
}

}  // namespace

// Returns its version.
std::int64_t Blobs::write(Database& over, std::string_view key, bool is_durable,
                          const std::function<void(const Consumer&)>& produce) {
  files_.path_of(key);
  std::int64_t version = 0;
  over.use([&](Connection& connection) {
    version = begin_change(connection, key, is_durable);
    std::int64_t part = 0;
    std::string pending;
    const auto flush = [&] {
      connection.run("INSERT INTO blobs (key, part, written_at, bytes) VALUES ($1, $2, $3, $4)",
                     {key, part++, version}, pending);
      pending.clear();
    };
    produce([&](std::string_view bytes) {
      while (!bytes.empty()) {
        if (pending.size() == kPartBytes) flush();
        const std::string_view piece = bytes.substr(0, kPartBytes - pending.size());
        pending += piece;
        bytes.remove_prefix(piece.size());
      }
    });
    flush();
    connection.run("COMMIT");
  });
  return version;
}

std::optional<std::int64_t> Blobs::read(Database& over, std::string_view key,
                                        const Consumer& consume) {
  files_.path_of(key);
  std::optional<std::int64_t> version;
  over.use([&](Connection& connection) {
    connection.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    for (std::int64_t part = 0;; ++part) {
      const auto found = connection.run(
          "SELECT written_at, bytes FROM blobs WHERE key = $1 AND part = $2", {key, part});
      if (found.empty()) break;
      version = found.front().integer(0);
      consume(found.front().text(1));
    }
    connection.run("COMMIT");
  });
  return version;
}

void Blobs::put(std::string_view key, std::string_view bytes) {
  write(database_, key, /*is_durable=*/false, [&](const Consumer& consume) { consume(bytes); });
}

void Blobs::adopt(std::string_view key, const fs::path& file) {
  // The engine process may have made it, and a link could lead anywhere.
  const Descriptor content = open_file(file, O_RDONLY | O_NOFOLLOW);
  const fs::path opened = "/proc/self/fd/" + std::to_string(content.get());
  stamp(content.get(), write(transfers_, key, /*is_durable=*/true,
                             [&](const Consumer& consume) { read_in_chunks(opened, consume); }));
  files_.adopt(key, file);
  tidy_if_due(key);
}

std::optional<std::string> Blobs::get(std::string_view key) {
  std::string whole;
  if (!read(database_, key, [&](std::string_view part) { whole += part; })) return std::nullopt;
  return whole;
}

void Blobs::remove(std::string_view key) {
  database_.use([&](Connection& connection) {
    begin_change(connection, key, /*is_durable=*/false);
    connection.run("COMMIT");
  });
  files_.remove(key);
}

bool Blobs::refresh(std::string_view key, std::int64_t version) {
  if (has_stamp(file(key), version)) return true;
  try {
    files_.write(key, [&](int draft) {
      const auto found = read(transfers_, key, [&](std::string_view part) {
        write_all(draft, part, file(key).string());
      });
      if (!found) throw Error(ErrorCode::kNotFound, "The blob was removed meanwhile.");
      stamp(draft, *found);
    });
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    files_.remove(key);
    return false;
  }
}

bool Blobs::fetch(std::string_view key) {
  tidy_if_due(key);
  const auto found =
      database_.run("SELECT written_at FROM blobs WHERE key = $1 AND part = 0", {key});
  if (found.empty()) files_.remove(key);
  return !found.empty() && refresh(key, found.front().integer(0));
}

void Blobs::fetch_all(std::string_view kind) {
  for (const auto& [key, version] : drop_removed_files(kind)) refresh(key, version);
}

// Returns the blobs of that kind.
Blobs::Versions Blobs::drop_removed_files(std::string_view kind) {
  // The files come first: one that appears after the rows were read may be a new blob's.
  std::vector<fs::path> cached;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(file(kind), ignored))
    cached.push_back(entry.path());
  Versions versions;
  // "0" is the character after "/".
  for (const Record& record : database_.run("SELECT key, written_at FROM blobs WHERE key > $1 || "
                                            "'/' AND key < $1 || '0' AND part = 0",
                                            {kind}))
    versions[record.text(0)] = record.integer(1);
  for (const fs::path& path : cached) {
    const std::string name = path.filename();
    if (!versions.contains(fmt::format("{}/{}", kind, name.substr(0, name.find(".part")))))
      fs::remove(path, ignored);
  }
  return versions;
}

// Other replicas remove blobs too.
void Blobs::tidy_if_due(std::string_view key) {
  const std::string kind(key.substr(0, key.find('/')));
  std::unique_lock lock(mutex_);
  const auto [entry, is_first] = since_tidying_.try_emplace(kind);
  if (!is_first && entry->second.seconds() < kTidySeconds) return;
  entry->second = {};
  lock.unlock();
  drop_removed_files(kind);
}

}  // namespace assay::store::postgres
