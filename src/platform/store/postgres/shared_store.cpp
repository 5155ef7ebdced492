#include "platform/store/postgres/shared_store.h"

#include <thread>

#include "base/hash.h"
#include "platform/store/postgres/blobs.h"

namespace assay::store::postgres {
namespace {

constexpr std::size_t kConnections = 10;
constexpr std::size_t kTransfers = 4;

class SharedStore final : public Store {
 public:
  SharedStore(std::string address, const fs::path& home, std::span<const std::string_view> known)
      : database_(address, known, kConnections),
        transfers_(std::move(address), known, kTransfers),
        blobs_(database_, transfers_, home / "cache") {}

  std::vector<Record> run(std::string_view sql, Parameters parameters) override {
    return database_.run(sql, parameters);
  }

  std::vector<Record> run_durably(std::string_view sql, Parameters parameters) override {
    return database_.run(sql, parameters, /*is_durable=*/true);
  }

  void put_blob(std::string_view key, std::string_view bytes) override { blobs_.put(key, bytes); }
  std::optional<std::string> get_blob(std::string_view key) override { return blobs_.get(key); }
  void remove_blob(std::string_view key) override { blobs_.remove(key); }
  void adopt_blob(std::string_view key, const fs::path& file) override { blobs_.adopt(key, file); }
  fs::path blob_file(std::string_view key) const override { return blobs_.file(key); }
  bool fetch_blob(std::string_view key) override { return blobs_.fetch(key); }
  void fetch_blobs(std::string_view kind) override { blobs_.fetch_all(kind); }

  // A lock that the server frees when this process's connection ends.
  std::string presence() override {
    const std::scoped_lock lock(mutex_);
    if (presence_ && presence_->is_ready()) return id_;
    auto made = std::make_unique<Connection>(database_.address(), /*checks_pooler=*/!presence_);
    made->run("SELECT 1 FROM pg_advisory_lock(hashtextextended($1, 0))", {id_});
    presence_ = std::move(made);
    return id_;
  }

  // One that has only lost its connection takes its lock again within these looks.
  bool is_present(const std::string& id) override {
    constexpr int kLooks = 10;
    for (int look = 0; look < kLooks; ++look) {
      if (run("SELECT 1 WHERE pg_try_advisory_xact_lock_shared(hashtextextended($1, 0))", {id})
              .empty())
        return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    return false;
  }

  int version() override {
    int found = 0;
    database_.use([&](Connection& connection) { found = database_.version(connection); });
    return found;
  }

 private:
  Database database_;
  Database transfers_;
  Blobs blobs_;
  const std::string id_ = random_id("p_");
  std::mutex mutex_;
  std::unique_ptr<Connection> presence_;
};

}  // namespace

std::unique_ptr<Store> make_shared_store(std::string address, const fs::path& home,
                                         std::span<const std::string_view> known) {
  return std::make_unique<SharedStore>(std::move(address), home, known);
}

}  // namespace assay::store::postgres
