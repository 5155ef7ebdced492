#include "engine/embedded/child_main.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "engine/clickhouse/byte_reader.h"
#include "engine/clickhouse/row_binary.h"
#include "engine/embedded/channel.h"
#include "engine/embedded/chdb.h"
#include "engine/embedded/confinement.h"
#include "sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

using clickhouse::kResultFormat;

std::vector<std::string> arguments_for(const Setup& setup, std::size_t channel) {
  std::vector<std::string> arguments = {
      "--path=" + setup.work_folder.string(),
      // The killer finds a connection's query by this.
      fmt::format("--log_comment=channel{}", channel),
      // Answers that standard SQL would give, where ClickHouse's defaults give 0, '' or a wrapped
      // date.
      "--join_use_nulls=1",
      "--enable_extended_results_for_datetime_functions=1",
      "--date_time_overflow_behavior=throw",
      "--union_default_mode=DISTINCT",
      "--except_default_mode=DISTINCT",
      "--intersect_default_mode=DISTINCT",
      // With it, a window function over a limited GROUP BY sees only some of the groups.
      "--optimize_trivial_group_by_limit_query=0",
      // Parsed JSON loses nulls, dotted keys and long numbers.
      "--input_format_parquet_enable_json_parsing=0",
      "--input_format_parquet_local_time_as_utc=0",
      // A mapped file that shrinks would kill the process.
      "--storage_file_read_method=pread",
      "--use_hive_partitioning=0",
      "--implicit_select=0",
      "--allow_introspection_functions=0",
      "--print_pretty_type_names=0",
      "--fsync_metadata=0",
      // Each of these costs more than a small query does.
      "--output_format_parallel_formatting=0",
      "--query_profiler_real_time_period_ns=0",
      "--query_profiler_cpu_time_period_ns=0",
      // Room for all that the guard admits, and for its own probes of that.
      "--max_query_size=4194304",
      "--max_ast_elements=1000000",
      "--max_expanded_ast_elements=5000000",
      "--max_parser_depth=3000",
      fmt::format("--max_memory_usage={}", setup.memory_bytes),
      fmt::format("--max_bytes_before_external_group_by={}", setup.memory_bytes / 2),
      fmt::format("--max_bytes_before_external_sort={}", setup.memory_bytes / 2),
  };
  if (channel >= kFirstReader) arguments.emplace_back("--readonly=1");
  return arguments;
}

Channel channel_at(std::size_t index) {
  return Channel(Descriptor(kFirstDescriptor + static_cast<int>(index)));
}

std::string_view without_header(std::string_view block) {
  if (block.empty()) return block;
  clickhouse::ByteReader reader([rest = block]() mutable { return std::exchange(rest, {}); });
  for (std::uint64_t texts = 2 * reader.varint(); texts > 0; --texts) reader.skip(reader.varint());
  return {reader.take(0).begin(), block.end()};
}

class Host {
 public:
  explicit Host(Setup setup) : setup_(std::move(setup)), chdb_(setup_.library) {
    // The first connection starts ClickHouse, which stops when the last one closes.
    first_ = connect(kLifeline);
    // The built-in default database takes an unknown table for the name of a file.
    first_->query("DROP DATABASE default", kResultFormat);
    first_->query("CREATE DATABASE default ENGINE = Atomic", kResultFormat);
  }

  void serve(std::size_t index) {
    Channel channel = channel_at(index);
    std::unique_ptr<Chdb::Connection> connection;
    std::string database;
    while (const auto frame = channel.receive()) {
      // A Stop may cross the End of its query.
      if (frame->kind != FrameKind::kRequest) continue;
      std::optional<std::string> failure;
      bool has_finished = false;
      try {
        const Request request = Request::decode(frame->payload);
        if (!connection) connection = connect(index);
        if (!request.database.empty() && request.database != database) {
          connection->query("USE " + sql::clickhouse::quote_name(request.database), kResultFormat);
          database = request.database;
        }
        has_finished = answer(*connection, request, channel);
      } catch (const std::exception& error) {
        failure = std::string_view(error.what()).substr(0, kMaxDataBytes);
      }
      // chDB keeps what an unfinished query wrote, and would put it in front of the next one's
      // rows.
      if (!has_finished) {
        disconnect(connection);
        database.clear();
      }
      channel.send(failure ? FrameKind::kFailure : FrameKind::kEnd, failure.value_or(""));
    }
  }

 private:
  std::unique_ptr<Chdb::Connection> connect(std::size_t index) {
    const std::scoped_lock lock(connecting_);
    return std::make_unique<Chdb::Connection>(chdb_, arguments_for(setup_, index));
  }

  void disconnect(std::unique_ptr<Chdb::Connection>& connection) {
    const std::scoped_lock lock(connecting_);
    connection.reset();
  }

  static bool send_data(Channel& channel, std::string_view bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += kMaxDataBytes) {
      const bool is_stopped = channel.wait(std::chrono::milliseconds(0));
      if (is_stopped || !channel.send(FrameKind::kData, bytes.substr(at, kMaxDataBytes)))
        return false;
    }
    return true;
  }

  // Returns whether the query ran to its end.
  static bool answer(Chdb::Connection& connection, const Request& request, Channel& channel) {
    if (!request.is_streamed) {
      send_data(channel, connection.query(request.sql, kResultFormat, request.parameters));
      return true;
    }
    bool is_first = true;
    return connection.stream(
        request.sql, kResultFormat, request.parameters, [&](std::string_view block) {
          return send_data(channel, std::exchange(is_first, false) ? block : without_header(block));
        });
  }

  Setup setup_;
  Chdb chdb_;
  std::mutex connecting_;
  std::unique_ptr<Chdb::Connection> first_;
};

// Expendable: first in line when memory runs out, and no core file full of users' data.
void become_expendable() {
  prctl(PR_SET_NAME, "assay-engine");
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  sigset_t unblocked;
  sigemptyset(&unblocked);
  pthread_sigmask(SIG_SETMASK, &unblocked, nullptr);
}

}  // namespace

void run_child() {
  Channel lifeline = channel_at(kLifeline);
  try {
    const auto frame = lifeline.receive();
    if (!frame) _exit(1);
    Setup setup = Setup::decode(frame->payload);
    become_expendable();
    fs::current_path(setup.tables_folder);
    setup.readable.push_back(setup.tables_folder);
    setup.readable.push_back(setup.library);
    const Confinement confinement = confine(setup.readable, setup.work_folder);
    Host host(std::move(setup));
    for (std::size_t index = kKiller; index < kChannels; ++index) {
      std::thread([&host, index] { host.serve(index); }).detach();
    }
    lifeline.send(FrameKind::kEnd, confinement.encode());
    // The kernel closes the other end however the parent dies.
    lifeline.receive();
    _exit(0);
  } catch (const std::exception& error) {
    lifeline.send(FrameKind::kFailure, error.what());
    _exit(1);
  }
}

}  // namespace assay::engine::embedded
