#include "query/engine/embedded/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/binary.h"
#include "query/engine/clickhouse/byte_reader.h"

namespace assay::engine::embedded {
namespace {

constexpr std::size_t kHeaderBytes = 1 + sizeof(std::uint32_t);
constexpr std::size_t kMaxFrameBytes = std::size_t{256} << 20U;

clickhouse::ByteReader reader_of(std::string_view payload) {
  return clickhouse::ByteReader([payload]() mutable { return std::exchange(payload, {}); });
}

}  // namespace

bool Channel::send(FrameKind kind, std::string_view payload) {
  std::string frame(1, static_cast<char>(kind));
  append_fixed(frame, static_cast<std::uint32_t>(payload.size()));
  frame += payload;
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
  }
  return true;
}

bool Channel::wait(std::chrono::milliseconds patience) {
  pollfd watched{.fd = socket_.get(), .events = POLLIN};
  return poll(&watched, 1, static_cast<int>(patience.count())) > 0;
}

bool Channel::read_exactly(char* target, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t got = recv(socket_.get(), target + done, size - done, 0);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    if (got > 0) done += static_cast<std::size_t>(got);
  }
  return true;
}

std::optional<Frame> Channel::receive() {
  std::array<char, kHeaderBytes> header{};
  if (!read_exactly(header.data(), header.size())) return std::nullopt;
  const auto size = load_fixed<std::uint32_t>({&header[1], sizeof(std::uint32_t)});
  if (size > kMaxFrameBytes) return std::nullopt;
  Frame frame{static_cast<FrameKind>(header[0]), std::string(size, '\0')};
  if (!read_exactly(frame.payload.data(), size)) return std::nullopt;
  return frame;
}

std::string Request::encode() const {
  std::string payload;
  append_sized(payload, sql);
  append_sized(payload, database);
  append_varint(payload, is_streamed ? 1 : 0);
  append_varint(payload, is_metered ? 1 : 0);
  for (const Parameter& parameter : parameters) {
    append_sized(payload, parameter.name);
    append_sized(payload, parameter.text);
  }
  return payload;
}

Request Request::decode(std::string_view payload) {
  clickhouse::ByteReader reader = reader_of(payload);
  Request request{reader.sized(), reader.sized(), reader.varint() != 0};
  request.is_metered = reader.varint() != 0;
  while (!reader.at_end()) request.parameters.push_back({reader.sized(), reader.sized()});
  return request;
}

std::string Setup::encode() const {
  std::string payload;
  append_sized(payload, library.native());
  append_sized(payload, work_folder.native());
  append_sized(payload, tables_folder.native());
  append_fixed(payload, memory_bytes);
  append_sized(payload, kept_folder.native());
  append_varint(payload, allows_table_functions ? 1 : 0);
  append_varint(payload, hosts.size());
  for (const std::string& host : hosts) append_sized(payload, host);
  for (const fs::path& path : readable) append_sized(payload, path.native());
  return payload;
}

Setup Setup::decode(std::string_view payload) {
  clickhouse::ByteReader reader = reader_of(payload);
  Setup setup{.library = reader.sized(),
              .work_folder = reader.sized(),
              .tables_folder = reader.sized(),
              .memory_bytes = reader.fixed<std::int64_t>(),
              .kept_folder = reader.sized(),
              .allows_table_functions = reader.varint() != 0};
  for (std::uint64_t left = reader.varint(); left > 0; --left)
    setup.hosts.push_back(reader.sized());
  while (!reader.at_end()) setup.readable.emplace_back(reader.sized());
  return setup;
}

}  // namespace assay::engine::embedded
