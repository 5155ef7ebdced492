#pragma once

#include "platform/store/store.h"
#include "query/warehouse/copies/copier.h"

namespace assay::warehouse {

struct Export {
  enum class Format : std::uint8_t { kCsv, kParquet, kXlsx };

  Copied content;
  fs::path path;
  std::uint64_t bytes = 0;
  std::string sha256;
  std::int64_t expires_at = 0;  // Unix milliseconds.
};

// Whole results as files in the store. A file appears only once it is complete. One caller's files
// may together be twice as large as the largest one. Thread-safe.
class Exports {
 public:
  struct Summary {
    std::string name;
    std::string owner;
    std::int64_t created_at = 0;
    std::int64_t bytes = 0;
  };

  Exports(store::Store& store, Copier copier, std::int64_t kept_milliseconds)
      : store_(store), copier_(std::move(copier)), kept_milliseconds_(kept_milliseconds) {}

  // `label` starts the file's name.
  Export make(const Admitted& query, Export::Format format, const std::string& label,
              const Caller& owner, const CallContext& context);

  // Keeps another kind of file in the same way.
  fs::path keep(std::string_view bytes, std::string_view label, std::string_view extension,
                const Caller& owner, std::span<const Origin> origins = {});
  // The file of that name, on this machine. Nothing once it has expired, or when `owner` is given
  // and it is another's.
  std::optional<fs::path> find(const std::string& name, const Caller* owner);
  // Throws NOT_ALLOWED once an export's rows may no longer be read.
  void check_still_readable(const std::string& name, const Warehouse& warehouse,
                            const CallContext& context);

  // A caller's own exports, or for an admin everyone's, by name.
  std::vector<Summary> list(const Caller& caller);
  // Deletes one of the exports that list() gives. Throws NOT_FOUND.
  void remove(const std::string& name, const Caller& caller);

 private:
  void expire();
  void record(const std::string& key, std::uint64_t bytes, std::string_view request,
              std::span<const Origin> origins, const Caller& owner);

  store::Store& store_;
  Copier copier_;
  std::int64_t kept_milliseconds_;
};

}  // namespace assay::warehouse
