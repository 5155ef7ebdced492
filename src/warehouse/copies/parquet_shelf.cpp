#include <fmt/core.h>

#include "warehouse/copies/shelf.h"

namespace assay::warehouse {
namespace {

std::string key_of(const std::string& name) {
  return fmt::format("{}/{}.parquet", kScratchBlobs, name);
}

class ParquetShelf final : public Shelf {
 public:
  ParquetShelf(store::Store& store, Copier copier) : store_(store), copier_(std::move(copier)) {}

  std::string place() const override { return {}; }

  bool has_foreign(const std::string& /*name*/, const Control& /*control*/) override {
    return false;
  }

  // Nothing but assay writes here, so its records have already settled `replaces`.
  Copied put(const std::string& name, const Admitted& query, bool /*replaces*/,
             const Control& control) override {
    Copier::Workshop workshop(copier_.launch());
    Copied copied = copier_.to_parquet(query, workshop, "table", control);
    store_.adopt_blob(key_of(name), workshop.file("table"));
    return copied;
  }

  void drop(const std::string& name, const Control& /*control*/) override {
    store_.remove_blob(key_of(name));
  }

 private:
  store::Store& store_;
  Copier copier_;
};

}  // namespace

std::unique_ptr<Shelf> make_parquet_shelf(store::Store& store, Copier copier) {
  return std::make_unique<ParquetShelf>(store, std::move(copier));
}

}  // namespace assay::warehouse
