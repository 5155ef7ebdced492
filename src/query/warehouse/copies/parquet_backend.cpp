#include <fmt/core.h>

#include <fcntl.h>
#include "base/hash.h"
#include "query/files/parquet/parquet_zones.h"
#include "query/files/parts.h"
#include "query/warehouse/copies/scratch_backend.h"
#include "query/warehouse/copies/spool.h"

namespace assay::warehouse {
namespace {

std::string key_of(const std::string& name) {
  return fmt::format("{}/{}.parquet", kScratchBlobs, name);
}

// So that the copy cuts days, sorts and adds as its source does.
void keep_types(const fs::path& file, Copied& copied) {
  files::Annotations annotations;
  for (const engine::Column& column : copied.columns) {
    if (is_restorable(column)) annotations.types[column.name] = column.type;
    check_zone(column);
    const std::optional<std::string> zone = clickhouse_zone_of(column);
    if (!zone) continue;
    annotations.zones[column.name] = *zone;
    std::erase_if(copied.caveats, [&](const std::string& caveat) {
      return caveat.starts_with(zone_caveat_start(column));
    });
  }
  files::annotate(file, annotations);
}

class ParquetBackend final : public ScratchBackend {
 public:
  ParquetBackend(store::Store& store, Copier copier) : store_(store), copier_(std::move(copier)) {}

  std::string place() const override { return {}; }

  bool has_foreign(const std::string& /*name*/, const CallContext& /*context*/) override {
    return false;
  }

  // Nothing but assay writes here, so its records have already settled `replaces`.
  Copied put(const std::string& name, const Admitted& query, bool /*replaces*/,
             const CallContext& context) override {
    Copier::TemporaryEngine temporary(copier_.launch());
    Copied copied = copier_.to_parquet(query, temporary, "table", context);
    keep_types(temporary.file("table"), copied);
    copied.stored_bytes = fs::file_size(temporary.file("table"));
    store_.adopt_blob(key_of(name), temporary.file("table"));
    return copied;
  }

  void drop(const std::string& name, const CallContext& /*context*/) override {
    store_.remove_blob(key_of(name));
    store_.fetch_blobs(kScratchBlobs);
    // The layout comes first, so no reader sees the table shrink.
    for (const std::string& file : files::part_files(store_.blob_file(kScratchBlobs), name))
      store_.remove_blob(fmt::format("{}/{}", kScratchBlobs, file));
  }

  void begin(const GrowingTable& table, const CallContext& /*context*/) override {
    std::string layout;
    for (const GrowingTable::Column& column : table.columns)
      layout += fmt::format("{}\t{}\n", column.name, column.clickhouse_type());
    keep(files::layout_file(table.name), layout);
  }

  void append(const std::string& name, const Part& part, const CallContext& /*context*/) override {
    keep(files::part_file(name, part.first_row, part.end_row), part.packed);
  }

 private:
  void keep(const std::string& file, std::string_view bytes) {
    const fs::path draft = drafts_.path() / random_id("part-");
    write_all(open_file(draft, O_WRONLY | O_CREAT | O_EXCL).get(), bytes, "a scratch table");
    store_.adopt_blob(fmt::format("{}/{}", kScratchBlobs, file), draft);
  }

  store::Store& store_;
  Copier copier_;
  WorkFolder drafts_{copier_.launch().work_root};
};

}  // namespace

std::unique_ptr<ScratchBackend> make_parquet_backend(store::Store& store, Copier copier) {
  return std::make_unique<ParquetBackend>(store, std::move(copier));
}

}  // namespace assay::warehouse
