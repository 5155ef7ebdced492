#include "monitor/cubes/translation.h"

namespace assay::monitor {
namespace {

bool is_type_of_cast(const SqlText& text, std::size_t position) {
  if (text.at(position - 1).is("::")) return true;
  if (!text.at(position - 1).is("as") || !text.at(position + 1).is_any({")", "("})) return false;
  const int depth = text.at(position).depth;
  while (position > 0 && text.at(position).depth >= depth) --position;
  return text.at(position - 1).is("cast");
}

}  // namespace

std::vector<std::string> keep_postgres_precision(const SqlText& text, Edits& edits) {
  bool truncates = false;
  for (std::size_t position = 1; position < text.tokens().size(); ++position) {
    const Token& token = text.at(position);
    // A decimal's quotient would keep its scale, so 3.00 / 1000 would be 0.
    if (token.is("/") && !(text.at(position - 1).is("1.0") && text.at(position - 2).is("*")))
      edits.replace(token.text, "* 1.0 /");
    if (token.kind != Token::Kind::kWord || !is_type_of_cast(text, position)) continue;
    const bool is_decimal = token.is_any({"numeric", "decimal"});
    if (is_decimal && !text.at(position + 1).is("(")) {
      edits.replace(token.text, "Nullable(Decimal(76, 20))");
    } else if (token.is_any({"float", "float8"}) && !text.at(position + 1).is("(")) {
      edits.replace(token.text, "Nullable(Float64)");
    } else {
      if (token.text == "int8" || token.text == "INT8")
        edits.replace(token.text, "Nullable(Int64)");
      truncates =
          truncates || is_decimal || token.is_any({"int", "integer", "bigint", "smallint", "int8"});
    }
  }
  if (!truncates) return {};
  return {
      "ClickHouse reads this cube, and its casts cut digits off where PostgreSQL's round. Call "
      "round() first."};
}

}  // namespace assay::monitor
