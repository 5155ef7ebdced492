#include "base/json_events.h"

#include <fmt/core.h>

#include <boost/json/basic_parser_impl.hpp>

#include "base/error.h"
#include "base/json.h"

namespace assay::json {

using boost::json::error_code;

// Boost's handler protocol. It joins the parts that a chunk boundary splits a token into.
class EventHandler {
 public:
  // NOLINTBEGIN(readability-identifier-naming): Boost looks these names up.
  static constexpr std::size_t max_object_size = Object::max_size();
  static constexpr std::size_t max_array_size = Array::max_size();
  static constexpr std::size_t max_key_size = boost::json::string::max_size();
  static constexpr std::size_t max_string_size = boost::json::string::max_size();
  // NOLINTEND(readability-identifier-naming)

  explicit EventHandler(Listener& listener) : listener_(listener) {}

  static bool on_document_begin(error_code&) { return true; }
  static bool on_document_end(error_code&) { return true; }
  static bool on_comment_part(std::string_view, error_code&) { return true; }
  static bool on_comment(std::string_view, error_code&) { return true; }

  bool on_object_begin(error_code&) { return tell(&Listener::begin_object); }
  bool on_object_end(std::size_t size, error_code&) { return tell(&Listener::end_object, size); }
  bool on_array_begin(error_code&) { return tell(&Listener::begin_array); }
  bool on_array_end(std::size_t size, error_code&) { return tell(&Listener::end_array, size); }
  bool on_bool(bool value, error_code&) { return tell(&Listener::boolean, value); }
  bool on_null(error_code&) { return tell(&Listener::null); }

  bool on_key_part(std::string_view part, std::size_t, error_code&) { return keep(part); }
  bool on_string_part(std::string_view part, std::size_t, error_code&) { return keep(part); }
  bool on_number_part(std::string_view part, error_code&) { return keep(part); }

  bool on_key(std::string_view end, std::size_t, error_code&) {
    return finish(&Listener::key, end);
  }
  bool on_string(std::string_view end, std::size_t, error_code&) {
    return finish(&Listener::string, end);
  }
  bool on_int64(std::int64_t, std::string_view end, error_code&) {
    return finish(&Listener::number, end);
  }
  bool on_uint64(std::uint64_t, std::string_view end, error_code&) {
    return finish(&Listener::number, end);
  }
  bool on_double(double, std::string_view end, error_code&) {
    return finish(&Listener::number, end);
  }

 private:
  template <class... Arguments>
  bool tell(void (Listener::*event)(Arguments...), Arguments... arguments) {
    (listener_.*event)(arguments...);
    return true;
  }

  bool keep(std::string_view part) {
    parts_ += part;
    return true;
  }

  bool finish(void (Listener::*event)(std::string_view), std::string_view end) {
    if (parts_.empty()) return tell(event, end);
    tell(event, std::string_view(parts_.append(end)));
    parts_.clear();
    return true;
  }

  Listener& listener_;
  std::string parts_;
};

namespace {

boost::json::parse_options options_for(EventParser::Syntax syntax) {
  boost::json::parse_options options;
  options.max_depth = kMaxDepth;
  options.allow_comments = syntax != EventParser::Syntax::kStrict;
  options.allow_trailing_commas = options.allow_comments;
  return options;
}

}  // namespace

struct EventParser::State {
  State(Listener& listener, Syntax syntax) : parser(options_for(syntax), listener) {}
  boost::json::basic_parser<EventHandler> parser;
};

EventParser::EventParser(Listener& listener, Syntax syntax)
    : state_(std::make_unique<State>(listener, syntax)) {}

EventParser::~EventParser() = default;

bool EventParser::read(std::string_view& chunk, bool last) {
  error_code error;
  const std::size_t chunk_bytes = chunk.size();
  const std::size_t taken = state_->parser.write_some(!last, chunk.data(), chunk_bytes, error);
  // After a broken comment, Boost 1.81 can give a count beyond the chunk.
  if (taken <= chunk_bytes) chunk.remove_prefix(taken);
  if (error == boost::json::error::too_deep) {
    throw Error(ErrorCode::kTooLarge,
                fmt::format("JSON is nested more than {} levels deep", kMaxDepth));
  }
  if (error) throw Error(ErrorCode::kInvalidArgument, "not valid JSON (" + error.message() + ")");
  if (taken > chunk_bytes)
    throw Error(ErrorCode::kInvalidArgument, "not valid JSON (a bad comment)");
  const bool done = state_->parser.done();
  if (done) state_->parser.reset();
  return done;
}

}  // namespace assay::json
