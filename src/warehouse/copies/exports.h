#pragma once

#include "store/store.h"
#include "warehouse/copies/copier.h"

namespace assay::warehouse {

struct Export {
  enum class Format : std::uint8_t { kCsv, kParquet };

  Copied content;
  fs::path path;
  std::uint64_t bytes = 0;
  std::string sha256;
  std::int64_t expires_at = 0;  // Unix milliseconds.
};

// Whole results as files in the store. A file appears only once it is complete. Thread-safe.
class Exports {
 public:
  Exports(store::Store& store, Copier copier, std::int64_t kept_milliseconds)
      : store_(store), copier_(std::move(copier)), kept_milliseconds_(kept_milliseconds) {}

  // `label` starts the file's name.
  Export make(const Admitted& query, Export::Format format, const std::string& label,
              const Caller& owner, const Control& control);

  // Keeps another kind of file in the same way.
  fs::path keep(std::string_view bytes, std::string_view label, std::string_view extension,
                const Caller& owner);
  // The file of that name, on this machine. Nothing once it has expired, or when `owner` is given
  // and it is another's.
  std::optional<fs::path> find(const std::string& name, const Caller* owner);

 private:
  void expire();

  store::Store& store_;
  Copier copier_;
  std::int64_t kept_milliseconds_;
};

}  // namespace assay::warehouse
