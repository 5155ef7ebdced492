#include "query/engine/embedded/child_main.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "base/url.h"
#include "query/engine/clickhouse/byte_reader.h"
#include "query/engine/clickhouse/row_binary.h"
#include "query/engine/clickhouse/settings.h"
#include "query/engine/embedded/channel.h"
#include "query/engine/embedded/chdb.h"
#include "query/engine/embedded/confinement.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

using clickhouse::kResultFormat;

fs::path config_file(const Setup& setup) {
  return setup.work_folder / "config.xml";
}

// Returns the ports that the hosts may be reached on.
std::vector<std::uint16_t> allow_hosts(const Setup& setup) {
  std::vector<std::uint16_t> ports;
  if (setup.hosts.empty()) return ports;
  std::ofstream config(config_file(setup));
  config << "<clickhouse><s3><use_environment_credentials>false</use_environment_credentials></"
            "s3><remote_url_allow_hosts>";
  for (const std::string& host : setup.hosts) {
    config << "<host>" << host << "</host>";
    const std::uint16_t port = Url::parse("http://" + host).value_or(Url()).port;
    ports.push_back(port == 0 ? 443 : port);
    if (port == 0) ports.push_back(80);
  }
  config << "</remote_url_allow_hosts></clickhouse>";
  return ports;
}

std::vector<std::string> arguments_for(const Setup& setup, std::size_t channel) {
  std::vector<std::string> arguments = {
      "--path=" + (setup.kept_folder.empty() ? setup.work_folder : setup.kept_folder).string(),
      // The killer finds a connection's query by this.
      fmt::format("--log_comment=channel{}", channel),
      // For the forms that the guard does not spell out.
      "--union_default_mode=DISTINCT",
      "--except_default_mode=DISTINCT",
      "--intersect_default_mode=DISTINCT",
      // Parsed JSON loses nulls, dotted keys and long numbers.
      "--input_format_parquet_enable_json_parsing=0",
      "--input_format_parquet_local_time_as_utc=0",
      // With it, a filter on a list or a tuple in Parquet loses that column's fields.
      "--optimize_move_to_prewhere=0",
      // A Parquet list that has NULLs is a Variant of one type.
      "--allow_suspicious_types_in_group_by=1",
      "--allow_suspicious_types_in_order_by=1",
      // A mapped file that shrinks would kill the process.
      "--storage_file_read_method=pread",
      "--use_hive_partitioning=0",
      "--implicit_select=0",
      "--allow_introspection_functions=0",

      "--fsync_metadata=0",
      // Each of these costs more than a small query does.

      "--query_profiler_real_time_period_ns=0",
      "--query_profiler_cpu_time_period_ns=0",
      fmt::format("--max_memory_usage={}", setup.memory_bytes),
      fmt::format("--max_bytes_before_external_group_by={}", setup.memory_bytes / 2),
      fmt::format("--max_bytes_before_external_sort={}", setup.memory_bytes / 2),
  };
  const auto add = [&](std::span<const clickhouse::Setting> group) {
    for (const auto& [name, value] : group)
      arguments.push_back(fmt::format("--{}={}", name, value));
  };
  add(clickhouse::kStandardAnswers);
  add(clickhouse::kTuning);
  if (!setup.hosts.empty()) arguments.push_back("--config-file=" + config_file(setup).string());
  if (channel >= kFirstReader) {
    arguments.emplace_back(setup.allows_table_functions ? "--readonly=2" : "--readonly=1");
  } else {
    // For the tables and views of Parquet files.
    add(std::to_array<clickhouse::Setting>(
        {{"enable_nullable_tuple_type", "1"}, {"allow_suspicious_fixed_string_types", "1"}}));
  }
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
    if (!setup_.kept_folder.empty()) return;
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
    const auto send = [&](std::string_view bytes) {
      if (request.is_metered)
        channel.send(FrameKind::kProgress, std::to_string(connection.bytes_read()));
      return send_data(channel, bytes);
    };
    if (!request.is_streamed) {
      send(connection.query(request.sql, kResultFormat, request.parameters));
      return true;
    }
    bool is_first = true;
    return connection.stream(
        request.sql, kResultFormat, request.parameters, [&](std::string_view block) {
          return send(std::exchange(is_first, false) ? block : without_header(block));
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
    const Confinement confinement =
        confine({setup.readable, {setup.work_folder, setup.kept_folder}, allow_hosts(setup)});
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
