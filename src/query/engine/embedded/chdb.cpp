#include "query/engine/embedded/chdb.h"

#include <dlfcn.h>

#include <cstdint>

#include "base/error.h"
#include "base/finally.h"

namespace assay::engine::embedded {
namespace {

Error load_failure() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps this message for each thread.
  return {ErrorCode::kUnavailable, std::string("Cannot load ClickHouse: ") + dlerror()};
}

void* open_library(const fs::path& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) throw load_failure();
  return library;
}

template <class Function>
Function* find(void* library, const char* name) {
  void* address = dlsym(library, name);
  if (address == nullptr) throw load_failure();
  return reinterpret_cast<Function*>(address);
}

}  // namespace

// The package has no header. These follow programs/local/chdb.h in chdb-io/chdb-core.
struct Chdb::Api {
  using Run = void*(void*, const char*, std::size_t, const char*, std::size_t, const char* const*,
                    const std::size_t*, const char* const*, const std::size_t*, std::size_t);
  using Result = std::unique_ptr<void, void (*)(void*)>;

  void* library;
  void (*handle_signals)(int) = find<void(int)>(library, "chdb_set_signal_handlers_enabled");
  void** (*connect)(int, char**) = find<void**(int, char**)>(library, "chdb_connect");
  void (*close)(void**) = find<void(void**)>(library, "chdb_close_conn");
  Run* query = find<Run>(library, "chdb_query_with_params_n");
  Run* stream = find<Run>(library, "chdb_stream_query_with_params_n");
  void* (*fetch)(void*, void*) = find<void*(void*, void*)>(library, "chdb_stream_fetch_result");
  void (*cancel)(void*, void*) = find<void(void*, void*)>(library, "chdb_stream_cancel_query");
  char* (*buffer)(void*) = find<char*(void*)>(library, "chdb_result_buffer");
  std::size_t (*length)(void*) = find<std::size_t(void*)>(library, "chdb_result_length");
  std::uint64_t (*rows)(void*) = find<std::uint64_t(void*)>(library, "chdb_result_rows_read");
  std::uint64_t (*storage_bytes)(void*) =
      find<std::uint64_t(void*)>(library, "chdb_result_storage_bytes_read");
  const char* (*error)(void*) = find<const char*(void*)>(library, "chdb_result_error");
  void (*destroy)(void*) = find<void(void*)>(library, "chdb_destroy_query_result");

  Result checked(void* handle) const {
    if (handle == nullptr) throw Error(ErrorCode::kQueryFailed, "ClickHouse gave no result.");
    Result result(handle, destroy);
    if (const char* text = error(handle)) throw Error(ErrorCode::kQueryFailed, text);
    return result;
  }

  std::string_view bytes(const Result& result) const {
    return {buffer(result.get()), length(result.get())};
  }

  Result start(Run* run, void* connection, std::string_view sql, std::string_view format,
               std::span<const Parameter> parameters) const {
    std::vector<const char*> names;
    std::vector<const char*> values;
    std::vector<std::size_t> name_sizes;
    std::vector<std::size_t> value_sizes;
    for (const Parameter& parameter : parameters) {
      names.push_back(parameter.name.data());
      name_sizes.push_back(parameter.name.size());
      values.push_back(parameter.text.data());
      value_sizes.push_back(parameter.text.size());
    }
    return checked(run(connection, sql.data(), sql.size(), format.data(), format.size(),
                       names.data(), name_sizes.data(), values.data(), value_sizes.data(),
                       parameters.size()));
  }
};

Chdb::Chdb(const fs::path& library) : api_(std::make_unique<Api>(Api{open_library(library)})) {
  api_->handle_signals(0);
}

Chdb::~Chdb() = default;

Chdb::Connection::Connection(const Chdb& chdb, std::vector<std::string> arguments) : chdb_(chdb) {
  arguments.insert(arguments.begin(), "clickhouse");
  std::vector<char*> pointers;
  pointers.reserve(arguments.size());
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  handle_ = chdb_.api_->connect(static_cast<int>(pointers.size()), pointers.data());
  if (handle_ == nullptr) throw Error(ErrorCode::kUnavailable, "ClickHouse did not start.");
}

Chdb::Connection::~Connection() {
  chdb_.api_->close(handle_);
}

std::string Chdb::Connection::query(std::string_view sql, std::string_view format,
                                    std::span<const Parameter> parameters) {
  const Api& api = *chdb_.api_;
  const Api::Result result = api.start(api.query, *handle_, sql, format, parameters);
  bytes_read_ = api.storage_bytes(result.get());
  return std::string(api.bytes(result));
}

bool Chdb::Connection::stream(std::string_view sql, std::string_view format,
                              std::span<const Parameter> parameters, const Consumer& consume) {
  const Api& api = *chdb_.api_;
  const Api::Result stream = api.start(api.stream, *handle_, sql, format, parameters);
  bytes_read_ = 0;
  bool has_ended = false;
  const Finally stop([&] {
    if (!has_ended) api.cancel(*handle_, stream.get());
  });
  for (bool wants_more = true; wants_more && !has_ended;) {
    const Api::Result block = api.checked(api.fetch(*handle_, stream.get()));
    bytes_read_ += api.storage_bytes(block.get());
    wants_more = consume(api.bytes(block));
    has_ended = api.rows(block.get()) == 0;
  }
  return has_ended;
}

}  // namespace assay::engine::embedded
