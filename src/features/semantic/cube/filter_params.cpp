#include "features/semantic/cube/filter_params.h"

#include "base/error.h"
#include "base/text.h"

namespace assay::semantic::cube {
namespace {

bool is_filter_params(const Piece& piece) {
  return piece.kind == Piece::Kind::kBraces &&
         (piece.text.starts_with("FILTER_PARAMS") || piece.text.starts_with("FILTER_GROUP"));
}

// Reads the few forms of Python's syntax that Cube documents for them.
class FilterParamsReader {
 public:
  FilterParamsReader(std::string_view text, std::vector<Piece>& pieces)
      : rest_(text), pieces_(pieces) {}

  void read() {
    pieces_.push_back({Piece::Kind::kFilterGroup});
    if (takes("FILTER_GROUP")) {
      expect("(");
      do {
        read_member();
      } while (takes(",") && !trim(rest_).starts_with(')'));
      expect(")");
    } else {
      read_member();
    }
    if (!trim(rest_).empty()) throw misread();
    pieces_.push_back({Piece::Kind::kFilterEnd});
  }

 private:
  static Error misread() {
    return {ErrorCode::kInvalidArgument,
            "FILTER_PARAMS must be written as FILTER_PARAMS.cube.member.filter('column'), or with "
            "lambda x, y: f\"...\" in the brackets."};
  }

  bool takes(std::string_view word) {
    rest_ = trim(rest_);
    return consume(rest_, word);
  }

  bool takes_lambda() {
    rest_ = trim(rest_);
    return (rest_.starts_with("lambda ") || rest_.starts_with("lambda:")) && takes("lambda");
  }

  void expect(std::string_view word) {
    if (!takes(word)) throw misread();
  }

  std::string take_name() {
    rest_ = trim(rest_);
    std::string name(rest_.begin(), std::ranges::find_if_not(rest_, is_word_char));
    if (name.empty()) throw misread();
    rest_.remove_prefix(name.size());
    return name;
  }

  void read_member() {
    expect("FILTER_PARAMS");
    expect(".");
    Piece member{Piece::Kind::kFilterColumn, take_name()};
    expect(".");
    member.text += "." + take_name();
    for (const char* word : {".", "filter", "("}) expect(word);
    std::vector<std::string> parameters;
    if (takes_lambda()) {
      while (!takes(":")) {
        if (!parameters.empty()) expect(",");
        parameters.push_back(take_name());
      }
      member.kind = Piece::Kind::kFilterFunction;
      member.index = parameters.size();
    }
    pieces_.push_back(std::move(member));
    for (Piece& piece : take_sql().pieces) {
      if (is_filter_params(piece)) throw misread();
      const auto parameter = std::ranges::find(parameters, piece.text);
      if (piece.kind == Piece::Kind::kBraces && parameter != parameters.end())
        piece = {.kind = Piece::Kind::kFilterValue,
                 .index = static_cast<std::size_t>(parameter - parameters.begin())};
      pieces_.push_back(std::move(piece));
    }
    expect(")");
  }

  // A string, or a reference without its braces.
  Fragment take_sql() {
    rest_ = trim(rest_);
    const bool is_formatted = (rest_.starts_with("f\"") || rest_.starts_with("f'")) && takes("f");
    for (const std::string_view quote : {R"(""")", "'''", "\"", "'", "`"}) {
      if (!consume(rest_, quote)) continue;
      Fragment sql = Fragment::scan(take_string(quote), is_formatted || quote == "`"
                                                            ? Fragment::Braces::kSingle
                                                            : Fragment::Braces::kNone);
      if (sql.empty()) throw misread();
      return sql;
    }
    std::string reference = take_name();
    while (takes(".")) reference += "." + take_name();
    return {.pieces = {{Piece::Kind::kBraces, reference}}};
  }

  std::string take_string(std::string_view quote) {
    std::string text;
    while (!consume(rest_, quote)) {
      if (rest_.size() < 2) throw misread();
      if (rest_[0] == '\\' && contains(std::string_view("\\\"'`"), rest_[1]))
        rest_.remove_prefix(1);
      text += rest_.front();
      rest_.remove_prefix(1);
    }
    return text;
  }

  std::string_view rest_;
  std::vector<Piece>& pieces_;
};

}  // namespace

void read_filter_params(Fragment& sql) {
  if (std::ranges::none_of(sql.pieces, is_filter_params)) return;
  std::vector<Piece> pieces;
  bool follows_select = false;
  for (Piece& piece : sql.pieces) {
    if (!is_filter_params(piece)) {
      follows_select |= to_lower(piece.text).find("select") != std::string::npos;
      pieces.push_back(std::move(piece));
      continue;
    }
    const std::size_t start = pieces.size();
    FilterParamsReader(piece.text, pieces).read();
    // The names in a SELECT are its own, and no columns of the cube.
    for (Piece& inner : std::span(pieces).subspan(start)) inner.is_column &= !follows_select;
  }
  sql.pieces = std::move(pieces);
}

}  // namespace assay::semantic::cube
