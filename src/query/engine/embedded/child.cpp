#include "query/engine/embedded/child.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/finally.h"
#include "base/log.h"
#include "base/text.h"
#include "query/engine/clickhouse/errors.h"
#include "query/engine/embedded/child_main.h"

namespace assay::engine::embedded {
namespace {

using Clock = CallContext::Clock;
using std::chrono::milliseconds;

// A query that is told to stop gets this long, so that it is gone within a second.
constexpr milliseconds kStopPatience(750);
// Most that are told to stop are about to end anyway.
constexpr milliseconds kFirstKillDelay(5);
constexpr milliseconds kKillInterval(50);
// A process that is found dead this soon was most likely dead before it was asked.
constexpr double kInnocentSeconds = 0.25;

constexpr int kLastDescriptor = kFirstDescriptor + kChannels - 1;

// Returns the child's end, numbered above every descriptor that the child is given.
Descriptor connect_channel(Channel& ours) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw system_failure("make a channel to the engine");
  }
  ours = Channel(Descriptor(ends[0]));
  const Descriptor low(ends[1]);
  Descriptor theirs(fcntl(low.get(), F_DUPFD_CLOEXEC, kLastDescriptor + 1));
  if (!theirs) throw system_failure("make a channel to the engine");
  return theirs;
}

pid_t spawn(const fs::path& program, std::span<const Descriptor> ends) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // ClickHouse echoes queries to its output, secrets included.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
  }
  int target = kFirstDescriptor;
  for (const Descriptor& end : ends)
    posix_spawn_file_actions_adddup2(&actions, end.get(), target++);
  posix_spawn_file_actions_addclosefrom_np(&actions, target);

  std::string name = "assay";
  std::string argument(kChildArgument);
  std::string zone = "TZ=UTC";
  const std::array<char*, 3> arguments = {name.data(), argument.data(), nullptr};
  // The S3 client would otherwise ask a cloud's metadata service for credentials.
  std::string no_metadata = "AWS_EC2_METADATA_DISABLED=true";
  const std::array<char*, 3> environment = {zone.data(), no_metadata.data(), nullptr};
  pid_t process = 0;
  const int error = posix_spawn(&process, program.c_str(), &actions, nullptr, arguments.data(),
                                environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    throw system_failure("start the engine process");
  }
  return process;
}

bool is_last(const std::optional<Frame>& frame) {
  return !frame || (frame->kind != FrameKind::kData && frame->kind != FrameKind::kProgress);
}

std::string caller_of(const CallContext& context) {
  return context.caller() == nullptr ? "" : context.caller()->id;
}

}  // namespace

ChildLost::ChildLost(bool is_innocent, bool was_killed)
    : Error(
          ErrorCode::kUnavailable, "The engine process ended while it ran the query.",
          was_killed
              ? "It was replaced because another query would not stop. Run this one again."
              : "The next call starts a new one. If this query ends it again, it most likely needs "
                "more memory than the machine has."),
      is_innocent_(is_innocent) {}

Child::Child(const fs::path& program, const Setup& setup) : work_folder_(setup.work_folder) {
  make_private_folder(work_folder_);
  {
    std::vector<Descriptor> ends;
    ends.reserve(kChannels);
    for (Channel& channel : channels_) ends.push_back(connect_channel(channel));
    process_ = spawn(program, ends);
  }
  channels_[kLifeline].send(FrameKind::kRequest, setup.encode());
  for (std::size_t index = kChannels; index > kFirstReader;) free_readers_.push_back(--index);
}

Child::~Child() {
  kill();
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) continue;
  std::error_code ignored;
  fs::remove_all(work_folder_, ignored);
}

void Child::kill() {
  was_killed_ = true;
  is_lost_ = true;
  ::kill(process_, SIGKILL);
}

bool Child::is_alive() {
  // Only the destructor reaps it, so its id is never another process's.
  siginfo_t ended{};
  return !is_lost_ && waitid(P_PID, process_, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         ended.si_pid == 0;
}

Confinement Child::confinement(const CallContext& context) {
  const auto lock = lock_or_give_up(starting_, context);
  if (confinement_) return *confinement_;
  while (!channels_[kLifeline].wait(CallContext::kPollInterval)) context.check();
  const auto frame = channels_[kLifeline].receive();
  if (!frame || frame->kind != FrameKind::kEnd) {
    is_lost_ = true;
    throw Error(
        ErrorCode::kUnavailable,
        "The embedded engine did not start. " + (frame ? frame->payload : "It ended at once."),
        "Run `assay doctor`.");
  }
  confinement_ = Confinement::decode(frame->payload);
  if (!confinement_->is_complete()) {
    log::warn("This kernel cannot fully confine the engine: " + confinement_->describe() + ".");
  }
  return *confinement_;
}

void Child::read(const Request& request, RowSink& sink, const clickhouse::Decoding& decoding,
                 const CallContext& context, bool is_long, ScanMeter* meter) {
  std::unique_lock lock(readers_mutex_);
  while (free_readers_.empty()) {
    reader_freed_.wait_for(lock, CallContext::kPollInterval);
    lock.unlock();
    try {
      context.check();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kTimeout) throw;
      throw Error(error.code(),
                  fmt::format("The time limit passed while {} other queries ran.", kReaders),
                  "Try again when they have ended.");
    }
    lock.lock();
  }
  const std::size_t index = free_readers_.back();
  free_readers_.pop_back();
  const auto reading = readings_.insert(readings_.end(), {index, caller_of(context), is_long});
  lock.unlock();
  const Finally release([&] {
    const std::scoped_lock relock(readers_mutex_);
    free_readers_.push_back(index);
    readings_.erase(reading);
    kill_if_doomed();
    reader_freed_.notify_one();
  });
  exchange(index, request, sink, decoding, context, meter);
}

// ClickHouse does not apply max_bytes_to_read to files, so the query is watched from another
// connection.
void Child::ask_progress(std::size_t index, ScanMeter& meter, const CallContext& context) {
  if (const std::scoped_lock lock(readers_mutex_); free_readers_.empty()) return;
  TextRows seen;
  read({.sql = fmt::format("SELECT read_bytes FROM system.processes WHERE "
                           "Settings['log_comment'] = 'channel{}'",
                           index)},
       seen, {kMaxDataBytes}, context);
  for (const auto& row : seen.rows())
    meter.note(parse_number<std::uint64_t>(row.at(0)).value_or(0));
  meter.check();
}

// The next frame but for those of progress.
std::optional<Frame> Child::next_frame(std::size_t index, ScanMeter* meter,
                                       const CallContext& context) {
  Channel& channel = channels_.at(index);
  while (true) {
    context.check();
    if (meter != nullptr && meter->is_due()) ask_progress(index, *meter, context);
    if (!channel.wait(CallContext::kPollInterval)) continue;
    std::optional<Frame> frame = channel.receive();
    if (meter == nullptr || !frame || frame->kind != FrameKind::kProgress) return frame;
    meter->note(parse_number<std::uint64_t>(frame->payload).value_or(0));
    meter->check();
  }
}

TextRows Child::administer(const std::string& sql, const CallContext& context) {
  TextRows rows;
  administer({.sql = sql}, rows, context);
  return rows;
}

void Child::administer(const Request& request, RowSink& sink, const CallContext& context) {
  exchange(kAdmin, request, sink, {kMaxDataBytes}, context);
}

void Child::exchange(std::size_t index, const Request& request, RowSink& sink,
                     const clickhouse::Decoding& decoding, const CallContext& context,
                     ScanMeter* meter) {
  confinement(context);
  context.check();
  if (is_stuck_.at(index)) throw ChildLost(/*is_innocent=*/true, /*was_killed=*/true);
  Channel& channel = channels_.at(index);
  const Stopwatch stopwatch;
  channel.send(FrameKind::kRequest, request.encode());

  bool has_ended = false;
  std::optional<Frame> frame;
  const Finally stop([&] {
    if (!has_ended) abandon(index, context);
  });
  clickhouse::ByteReader reader([&]() -> std::string_view {
    if (has_ended) return {};
    const bool has_delivered = frame.has_value();
    frame = next_frame(index, meter, context);
    has_ended = is_last(frame);
    if (!frame) {
      is_lost_ = true;
      throw ChildLost(!has_delivered && (was_killed_ || stopwatch.seconds() < kInnocentSeconds),
                      was_killed_);
    }
    if (frame->kind != FrameKind::kFailure) return frame->payload;
    if (!clickhouse::is_exhaustion(frame->payload))
      clickhouse::throw_failure(frame->payload, request.sql);
    // It keeps what it was given, so even a small query could be the next to fail.
    is_lost_ = true;
    throw Error(ErrorCode::kUnavailable, "The machine refused the engine more memory or threads.",
                "The next call starts a new engine process. If this query fails again, read less, "
                "or lower ASSAY_MAX_QUERY_MEMORY_GB so that it spills to disk sooner.");
  });
  clickhouse::decode_rows(reader, sink, decoding);
}

void Child::abandon(std::size_t index, const CallContext& context) {
  Channel& channel = channels_.at(index);
  channel.send(FrameKind::kStop);
  const auto deadline = Clock::now() + kStopPatience;
  // Repeated, since a query that is still being planned is not yet there to be killed.
  for (auto next_kill = Clock::now() + kFirstKillDelay; Clock::now() < deadline;) {
    if (channel.wait(milliseconds(1)) && is_last(channel.receive())) return;
    if (Clock::now() < next_kill) continue;
    if (!kill_query(index, deadline)) break;
    next_kill = Clock::now() + kKillInterval;
  }
  log::warn("A query did not stop when told to, so the engine process is being replaced.");
  is_lost_ = true;
  is_stuck_.at(index) = true;
  const std::scoped_lock lock(readers_mutex_);
  if (!culprit_) culprit_ = caller_of(context);
  kill_if_doomed();
}

// The readers' mutex is held.
void Child::kill_if_doomed() {
  if (culprit_ && std::ranges::none_of(readings_, [this](const Reading& each) {
        return !is_stuck_.at(each.channel) && (each.is_long || each.caller != *culprit_);
      }))
    kill();
}

// Returns false when the KILL is left pending, and so could stop the channel's next query.
bool Child::kill_query(std::size_t index, Clock::time_point deadline) {
  const std::unique_lock lock(killing_, deadline);
  if (!lock) return true;
  Channel& killer = channels_[kKiller];
  const Request request{
      .sql = fmt::format("KILL QUERY WHERE Settings['log_comment'] = 'channel{}' ASYNC", index)};
  killer.send(FrameKind::kRequest, request.encode());
  while (Clock::now() < deadline) {
    if (killer.wait(milliseconds(1)) && is_last(killer.receive())) return true;
  }
  return false;
}

}  // namespace assay::engine::embedded
