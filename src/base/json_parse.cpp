#include <boost/json/value_stack.hpp>

#include "base/decimal.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_events.h"
#include "base/text.h"

namespace assay::json {
namespace {

class TreeBuilder final : public Listener {
 public:
  TreeBuilder() { stack_.reset(); }

  void begin_object() override {}
  void end_object(std::size_t members) override { stack_.push_object(members); }
  void begin_array() override {}
  void end_array(std::size_t items) override { stack_.push_array(items); }
  void key(std::string_view name) override { stack_.push_key(name); }
  void string(std::string_view text) override { stack_.push_string(text); }
  void boolean(bool value) override { stack_.push_bool(value); }
  void null() override { stack_.push_null(); }

  void number(std::string_view text) override {
    if (const auto integer = parse_number<std::int64_t>(text)) {
      stack_.push_int64(*integer);
    } else if (const auto natural = parse_number<std::uint64_t>(text)) {
      stack_.push_uint64(*natural);
    } else if (const auto real = parse_number<double>(text); real && keeps_digits(*real, text)) {
      stack_.push_double(*real);
    } else {
      stack_.push_string(text);
    }
  }

  Value release() { return stack_.release(); }

 private:
  static bool keeps_digits(double real, std::string_view text) {
    std::string printed;
    write_float(printed, real);
    return Decimal::parse(printed) == Decimal::parse(text);
  }

  boost::json::value_stack stack_;
};

}  // namespace

Value parse(std::string_view text) {
  TreeBuilder tree;
  EventParser(tree, EventParser::Syntax::kStrict).read(text, /*last=*/true);
  if (!text.empty())
    throw Error(ErrorCode::kInvalidArgument, "not valid JSON (text after its end)");
  return tree.release();
}

}  // namespace assay::json
