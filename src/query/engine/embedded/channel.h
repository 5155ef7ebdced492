#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "query/engine/dialect.h"

// What assay and its engine process say to each other, over socket pairs.
namespace assay::engine::embedded {

// The child finds its channels at consecutive descriptors.
inline constexpr int kFirstDescriptor = 3;
inline constexpr std::size_t kLifeline = 0;  // Carries the set-up. The child exits when it closes.
inline constexpr std::size_t kKiller = 1;    // Stops the others' queries.
inline constexpr std::size_t kAdmin = 2;     // Attaches tables.
inline constexpr std::size_t kFirstReader = 3;  // From here on, connections are read-only.
inline constexpr std::size_t kReaders = 16;
inline constexpr std::size_t kChannels = kFirstReader + kReaders;

inline constexpr std::size_t kMaxDataBytes = std::size_t{1} << 20U;

// A request is answered by any number of Data frames, then End or Failure. If it is metered,
// Progress frames come between, each with the digits of the bytes that have been read so far.
enum class FrameKind : std::uint8_t { kRequest, kStop, kData, kEnd, kFailure, kProgress };

struct Frame {
  FrameKind kind = FrameKind::kEnd;
  std::string payload;
};

// One thread at a time may use a channel.
class Channel {
 public:
  Channel() = default;
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  // Returns false when the other side is gone.
  bool send(FrameKind kind, std::string_view payload = {});
  // Whether a frame, or the end, has arrived.
  bool wait(std::chrono::milliseconds patience);
  // Blocks. Nothing when the other side is gone.
  std::optional<Frame> receive();

 private:
  bool read_exactly(char* target, std::size_t size);

  Descriptor socket_;
};

struct Request {
  std::string sql;
  std::string database;
  bool is_streamed = false;  // chDB streams only SELECT.
  std::vector<Parameter> parameters;
  bool is_metered = false;

  std::string encode() const;
  static Request decode(std::string_view payload);
};

struct Setup {
  fs::path library;
  fs::path work_folder;            // The only place it may write.
  fs::path tables_folder;          // Its current folder.
  std::vector<fs::path> readable;  // Further files and folders.
  std::int64_t memory_bytes = 0;
  fs::path kept_folder;  // A ClickHouse folder of the user's, to open in place of a new one.
  bool allows_table_functions = false;
  std::vector<std::string> hosts;  // Each "host" or "host:port". With none, it has no network.

  std::string encode() const;
  static Setup decode(std::string_view payload);
};

}  // namespace assay::engine::embedded
