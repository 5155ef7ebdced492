#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "query/engine/dialect.h"

namespace assay::engine::embedded {

// libchdb, loaded for the rest of the process's life. It confines nothing, so assay loads it only
// in the engine process. Failures throw Error with ClickHouse's own text.
class Chdb {
 public:
  explicit Chdb(const fs::path& library);
  ~Chdb();

  // Runs one statement at a time.
  class Connection {
   public:
    // Receives one block of output, complete with its header. Returns whether more is wanted.
    using Consumer = std::function<bool(std::string_view)>;

    // `arguments` as for `clickhouse local`.
    Connection(const Chdb& chdb, std::vector<std::string> arguments);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    std::string query(std::string_view sql, std::string_view format,
                      std::span<const Parameter> parameters = {});
    // Returns whether it reached the end. If not, or if it throws, the connection is spoilt.
    bool stream(std::string_view sql, std::string_view format,
                std::span<const Parameter> parameters, const Consumer& consume);
    // What the last statement has read from its tables. Of a stream, chDB leaves out its scalar
    // subqueries, and what it read after its last row.
    std::uint64_t bytes_read() const { return bytes_read_; }

   private:
    const Chdb& chdb_;
    void** handle_;
    std::uint64_t bytes_read_ = 0;
  };

 private:
  struct Api;
  std::unique_ptr<const Api> api_;
};

}  // namespace assay::engine::embedded
