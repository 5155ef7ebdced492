#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace assay::json {

// Receives a document piece by piece. Numbers arrive as written, so that none is rounded.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void begin_object() = 0;
  virtual void end_object(std::size_t members) = 0;
  virtual void begin_array() = 0;
  virtual void end_array(std::size_t items) = 0;
  virtual void key(std::string_view name) = 0;
  virtual void string(std::string_view text) = 0;
  virtual void number(std::string_view text) = 0;
  virtual void boolean(bool value) = 0;
  virtual void null() = 0;
};

// Parses documents that arrive in chunks, one after another, in memory bounded by the longest
// string. Throws TOO_LARGE beyond kMaxDepth and INVALID_ARGUMENT for bad syntax.
class EventParser {
 public:
  enum class Syntax : std::uint8_t { kStrict, kCommentsAndTrailingCommas };

  EventParser(Listener& listener, Syntax syntax);
  ~EventParser();

  // Reads until a document or `chunk` ends, and removes what it read from `chunk`, also when it
  // throws. Returns whether a document ended. With `last`, nothing follows the chunk.
  bool read(std::string_view& chunk, bool last);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay::json
