#include "features/semantic/plan/sql.h"

#include "base/text.h"
#include "query/sql/names.h"

namespace assay::semantic {

Expr written(const Fragment& fragment, const std::string& table, bool quotes_name) {
  const std::string word = to_lower(fragment.text);
  const bool is_constant =
      is_one_of(word, {"true", "false", "null", "current_date", "current_timestamp"});
  if (fragment.is_name() && !is_constant) {
    const std::string& name = fragment.pieces[0].text;
    const bool is_quoted = quotes_name || sql::unquoted(name) != name;
    return {is_quoted ? Expr::Kind::kColumn : Expr::Kind::kOwnColumn,
            std::string(sql::unquoted(name)),
            {},
            table};
  }
  std::vector<Expr> parts;
  parts.reserve(fragment.pieces.size());
  for (const Piece& piece : fragment.pieces) parts.push_back(as_written(piece));
  return sequence(std::move(parts));
}

const Expr* wall_time(const Expr& time) {
  if (time.kind == Expr::Kind::kFromZone) return &time.parts.front();
  return time.kind == Expr::Kind::kTruncate || time.kind == Expr::Kind::kAdd ? &time : nullptr;
}

Expr on_clock(Expr time, const Zone& zone) {
  if (const Expr* wall = wall_time(time)) return *wall;
  return wrap(Expr::Kind::kInZone, std::move(time), zone.name());
}

Expr as_written(const Piece& piece) {
  switch (piece.kind) {
    case Piece::Kind::kDivide: return verbatim("/");
    case Piece::Kind::kLiteral: return text_value(piece.text);
    case Piece::Kind::kType: return {Expr::Kind::kType, piece.text};
    default: return verbatim(piece.text);
  }
}

}  // namespace assay::semantic
