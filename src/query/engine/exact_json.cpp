#include "query/engine/exact_json.h"

#include <utility>
#include "base/decimal.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_events.h"
#include "base/text.h"
#include "query/engine/values.h"

namespace assay::engine {
namespace {

// Leaves room for the reply around it.
constexpr std::size_t kMaxDepth = json::kMaxDepth - 16;
// Beyond this, a number's text is kept as it was written.
constexpr int kMaxSpelledDigits = 400;

class Rewriter final : public json::Listener {
 public:
  explicit Rewriter(std::string& out) : out_(out) {}

  void begin_object() override { open('{'); }
  void end_object(std::size_t /*members*/) override { close('}'); }
  void begin_array() override { open('['); }
  void end_array(std::size_t /*items*/) override { close(']'); }
  void key(std::string_view name) override {
    string(name);
    out_ += ':';
    needs_comma_ = false;
  }
  void string(std::string_view text) override { json::write_string(next(), text); }
  void boolean(bool value) override { next() += value ? "true" : "false"; }
  void null() override { next() += "null"; }

  void number(std::string_view text) override {
    const auto exact = Decimal::parse(text);
    const bool is_whole = text.find_first_of(".eE") == std::string_view::npos;
    if (const auto whole = parse_number<std::int64_t>(text)) {
      write_integer(next(), *whole);
    } else if (const auto near = exact ? exact->to_double() : std::nullopt;
               near && !is_whole && reads_back(*near, *exact)) {
      json::write_float(next(), *near);
    } else {
      string(exact && std::abs(exact->exponent) <= kMaxSpelledDigits ? exact->text()
                                                                     : std::string(text));
    }
  }

 private:
  static bool reads_back(double near, const Decimal& exact) {
    std::string printed;
    json::write_float(printed, near);
    return Decimal::parse(printed) == exact;
  }

  std::string& next() {
    if (std::exchange(needs_comma_, true)) out_ += ',';
    return out_;
  }
  void open(char bracket) {
    if (++depth_ > kMaxDepth) throw Error(ErrorCode::kTooLarge, "The document is too deep.");
    next() += bracket;
    needs_comma_ = false;
  }
  void close(char bracket) {
    --depth_;
    out_ += bracket;
    needs_comma_ = true;
  }

  std::string& out_;
  std::size_t depth_ = 0;
  bool needs_comma_ = false;
};

}  // namespace

void write_exact_json(std::string& out, std::string_view document) {
  const std::size_t start = out.size();
  try {
    Rewriter rewriter(out);
    std::string_view rest = document;
    json::EventParser(rewriter, json::EventParser::Syntax::kStrict).read(rest, /*last=*/true);
  } catch (const Error&) {
    out.resize(start);
    write_bytes(out, document);
  }
}

}  // namespace assay::engine
