#pragma once

#include <memory>

#include "platform/store/store.h"
#include "query/engine/postgres/address.h"
#include "query/engine/remote/endpoint.h"
#include "query/warehouse/copies/copier.h"
#include "query/warehouse/copies/growing.h"

namespace assay::warehouse {

// Where scratch tables are kept. Thread-safe.
class ScratchBackend {
 public:
  virtual ~ScratchBackend() = default;

  // Tells one backend from another, across restarts. It holds no secret.
  virtual std::string place() const = 0;

  // Whether a table of that name is there that assay did not make.
  virtual bool has_foreign(const std::string& name, const CallContext& context) = 0;

  // Readers see the old table or the whole new one. Unless it `replaces`, a table that is there is
  // left alone, and this fails.
  virtual Copied put(const std::string& name, const Admitted& query, bool replaces,
                     const CallContext& context) = 0;
  // Makes an empty table, under a name that is free.
  virtual void begin(const GrowingTable& table, const CallContext& context) = 0;
  // Readers see all of `part` or none. A part that is there already is not added again.
  virtual void append(const std::string& name, const Part& part, const CallContext& context) = 0;

  // A table that is not there is no error.
  virtual void drop(const std::string& name, const CallContext& context) = 0;
};

// The comment by which a backend knows its own tables in a database.
inline constexpr std::string_view kScratchMark = "A scratch table, made by assay.";

// The kind of the blobs that make_parquet_backend() writes.
inline constexpr std::string_view kScratchBlobs = "scratch";

std::unique_ptr<ScratchBackend> make_parquet_backend(store::Store& store, Copier copier);
// The ClickHouse and PostgreSQL backends write as an account of their own, and only in `database`.
std::unique_ptr<ScratchBackend> make_clickhouse_backend(engine::remote::Endpoint endpoint,
                                                        std::string database, Copier copier);
std::unique_ptr<ScratchBackend> make_postgres_backend(engine::postgres::Address address,
                                                      std::string database, Copier copier);

}  // namespace assay::warehouse
