#include "query/sql/clickhouse_lexer.h"

#include <array>
#include <unordered_map>

#include "base/text.h"

namespace assay::sql::clickhouse {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

constexpr auto kSymbols = std::to_array<std::string_view>(
    {"<=>", "->", "==", "!=", "<=", "<>", ">=", "::", "||", "@@", "\\G",
     "−",   "(",  ")",  "[",  "]",  "{",  "}",  ",",  ";",  "+",  "-",
     "*",   "/",  "%",  "=",  "<",  ">",  "?",  "^",  ":",  "|",  "@"});

constexpr auto kWideSpaces = std::to_array<std::string_view>(
    {"\u0085", "\u00A0", "\u180E", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004",
     "\u2005", "\u2006", "\u2007", "\u2008", "\u2009", "\u200A", "\u200B", "\u200C",
     "\u200D", "\u2028", "\u2029", "\u202F", "\u205F", "\u2060", "\u3000", "\uFEFF"});

bool is_hex_digit(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F');
}

bool is_binary_digit(char c) {
  return c == '0' || c == '1';
}

class Lexer {
 public:
  explicit Lexer(std::string_view sql) : sql_(sql) {}

  std::vector<Token> run() {
    while (at_ < sql_.size()) {
      const std::size_t start = at_;
      if (const auto kind = next()) tokens_.push_back({*kind, sql_.substr(start, at_ - start)});
    }
    return std::move(tokens_);
  }

 private:
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0';
  }

  bool accept(std::string_view text) {
    if (peek() != text.front() || !sql_.substr(at_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

  template <class Choices>
  bool accept_any(const Choices& choices) {
    return std::ranges::any_of(choices, [this](std::string_view text) { return accept(text); });
  }

  template <class Predicate>
  void skip_while(Predicate belongs) {
    while (at_ < sql_.size() && belongs(sql_[at_])) ++at_;
  }

  TokenKind give_up() {
    at_ = sql_.size();
    return TokenKind::kInvalid;
  }

  // Nothing for a space or a comment.
  std::optional<TokenKind> next() {
    const char c = peek();
    if (is_space(c)) {
      ++at_;
      return std::nullopt;
    }
    if (is_digit(c)) return number();
    if (peek(1) == '\'' && at_ + 2 < sql_.size() && contains("xXbB", c) && is_letter(c))
      return bit_string();
    if (is_word_char(c)) return word();
    if (c == '\'') return quoted(TokenKind::kString);
    if (c == '"' || c == '`') return quoted(TokenKind::kQuotedName);
    if (c == '.') return dot();
    if (c == '$') return dollar();
    if (accept("--") || accept("//") || accept("# ") || accept("#!")) {
      skip_while([](char in_line) { return in_line != '\n'; });
      return std::nullopt;
    }
    if (accept("/*")) return block_comment();
    if (accept_any(kSymbols)) return TokenKind::kSymbol;
    if (accept("‘")) return until("’", TokenKind::kString);
    if (accept("“")) return until("”", TokenKind::kQuotedName);
    if (accept_any(kWideSpaces)) return std::nullopt;
    ++at_;
    skip_while([](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; });
    return TokenKind::kInvalid;
  }

  TokenKind word() {
    skip_while([](char c) { return is_word_char(c) || c == '$'; });
    return TokenKind::kWord;
  }

  TokenKind until(std::string_view closer, TokenKind kind) {
    const std::size_t end = sql_.find(closer, at_);
    if (end == kNone) return give_up();
    at_ = end + closer.size();
    return kind;
  }

  TokenKind quoted(TokenKind kind) {
    const char quote = sql_[at_++];
    while (at_ < sql_.size()) {
      const char c = sql_[at_++];
      if (c == '\\' || (c == quote && peek() == quote)) {
        ++at_;
      } else if (c == quote) {
        return kind;
      }
    }
    return give_up();
  }

  TokenKind bit_string() {
    const bool is_hex = peek() == 'x' || peek() == 'X';
    at_ += 2;
    skip_while(is_hex ? is_hex_digit : is_binary_digit);
    return accept("'") ? TokenKind::kString : give_up();
  }

  std::optional<TokenKind> block_comment() {
    for (std::size_t depth = 1; depth > 0;) {
      if (accept("/*")) {
        ++depth;
      } else if (accept("*/")) {
        --depth;
      } else if (++at_ >= sql_.size()) {
        return give_up();
      }
    }
    return std::nullopt;
  }

  // "$tag$" at `start`, or nothing.
  std::string_view tag_at(std::size_t start) const {
    std::size_t end = start + 1;
    while (end < sql_.size() && is_word_char(sql_[end])) ++end;
    return end < sql_.size() && sql_[end] == '$' ? sql_.substr(start, end + 1 - start) : "";
  }

  TokenKind dollar() {
    // Searching afresh for each tag's partner would be quadratic.
    if (last_tag_.empty()) {
      for (std::size_t at = at_; at != kNone; at = sql_.find('$', at + 1))
        last_tag_[tag_at(at)] = at;
    }
    const std::string_view tag = tag_at(at_);
    if (!tag.empty() && last_tag_[tag] >= at_ + tag.size()) {
      at_ += tag.size();
      return until(tag, TokenKind::kString);
    }
    if (is_word_char(peek(1))) return word();
    ++at_;
    return TokenKind::kSymbol;
  }

  // A '_' may stand between two digits.
  void digits(bool (*is_one)(char)) {
    for (bool started = false; is_one(peek()) || (started && peek() == '_' && is_one(peek(1)));
         started = true) {
      ++at_;
    }
  }

  void exponent(std::string_view letters) {
    if (at_ + 1 >= sql_.size() || letters.find(peek()) == kNone) return;
    ++at_;
    if (at_ + 1 < sql_.size() && (peek() == '+' || peek() == '-')) ++at_;
    digits(is_digit);
  }

  TokenKind dot() {
    const Token before = tokens_.empty() ? Token() : tokens_.back();
    const bool follows_value =
        before.is_name() || before.kind == TokenKind::kNumber || before.is_any({")", "]"});
    ++at_;
    if (at_ > 1 && (follows_value || !is_digit(peek()))) return TokenKind::kSymbol;
    digits(is_digit);
    exponent("eE");
    return TokenKind::kNumber;
  }

  TokenKind number() {
    const std::size_t start = at_;
    // After a dot a number is a tuple's index, so "t.1.2" holds no fraction.
    if (!tokens_.empty() && tokens_.back().is(".")) {
      digits(is_digit);
    } else {
      const bool is_hex =
          peek() == '0' && (peek(1) == 'x' || peek(1) == 'X') && is_hex_digit(peek(2));
      const bool is_binary =
          peek() == '0' && (peek(1) == 'b' || peek(1) == 'B') && is_binary_digit(peek(2));
      if (is_hex || is_binary) at_ += 2;
      digits(is_hex ? is_hex_digit : is_digit);
      if (accept(".")) digits(is_hex ? is_hex_digit : is_digit);
      exponent(is_hex ? "pP" : "eE");
    }
    if (!is_word_char(peek())) return TokenKind::kNumber;
    skip_while(is_word_char);
    return std::ranges::all_of(sql_.substr(start, at_ - start), is_word_char) ? TokenKind::kWord
                                                                              : TokenKind::kInvalid;
  }

  std::string_view sql_;
  std::size_t at_ = 0;
  std::vector<Token> tokens_;
  std::unordered_map<std::string_view, std::size_t> last_tag_;
};

char byte_from(std::string_view digits, int base) {
  unsigned char byte = 0;
  std::from_chars(digits.begin(), digits.end(), byte, base);
  return static_cast<char>(byte);
}

std::string decode_bits(std::string_view digits, bool is_hex) {
  const std::size_t per_byte = is_hex ? 2 : 8;
  const std::string padded =
      std::string((per_byte - (digits.size() % per_byte)) % per_byte, '0').append(digits);
  std::string bytes;
  for (std::size_t at = 0; at < padded.size(); at += per_byte) {
    bytes += byte_from(std::string_view(padded).substr(at, per_byte), is_hex ? 16 : 2);
  }
  return bytes;
}

// Appends the escape whose backslash stood just before `rest`, and returns its length.
std::size_t decode_escape(std::string& out, std::string_view rest) {
  constexpr std::string_view kLetters = "abefnrtv0";
  constexpr std::string_view kControls("\a\b\x1B\f\n\r\t\v\0", kLetters.size());
  const char c = rest.front();
  if (c == 'x' && rest.size() > 2) {
    out += byte_from(rest.substr(1, 2), 16);
    return 3;
  }
  if (const std::size_t context = kLetters.find(c); context != kNone) {
    out += kControls[context];
  } else if (c != 'N') {
    // An unknown escape keeps its backslash, for LIKE and regular expressions.
    if (std::string_view("\\'\"`/=").find(c) == kNone && static_cast<unsigned char>(c) >= ' ')
      out += '\\';
    out += c;
  }
  return 1;
}

}  // namespace

std::string Token::value() const {
  if (kind != TokenKind::kString && kind != TokenKind::kQuotedName) return std::string(text);
  const char first = text.front();
  if (is_letter(first)) return decode_bits(text.substr(2, text.size() - 3), contains("xX", first));
  if (first == '$' || !is_ascii(first)) {
    const std::size_t edge = first == '$' ? text.find('$', 1) + 1 : std::string_view("‘").size();
    return std::string(text.substr(edge, text.size() - (2 * edge)));
  }
  std::string out;
  for (std::string_view rest = text.substr(1, text.size() - 2); !rest.empty();) {
    const char c = rest.front();
    rest.remove_prefix(1);
    if (c == '\\' && !rest.empty()) {
      rest.remove_prefix(decode_escape(out, rest));
    } else {
      out += c;
      if (c == first && !rest.empty()) rest.remove_prefix(1);
    }
  }
  return out;
}

std::vector<Token> tokenize(std::string_view sql) {
  return Lexer(sql).run();
}

Token Cursor::take() {
  const Token token = peek();
  if (!at_end()) ++position_;
  return token;
}

bool Cursor::accept(std::string_view spelling) {
  return accept_any({spelling});
}

bool Cursor::accept_any(std::initializer_list<std::string_view> spellings) {
  if (!peek().is_any(spellings)) return false;
  ++position_;
  return true;
}

void Cursor::skip_brackets() {
  for (int depth = nesting_change(take()); depth > 0 && !at_end();) depth += nesting_change(take());
}

std::string_view without_inline_data(std::string_view sql) {
  const std::vector<Token> tokens = tokenize(sql);
  Cursor cursor(tokens);
  if (!cursor.accept("INSERT") || !cursor.accept("INTO")) return sql;
  cursor.accept("TABLE");
  if (!cursor.take().is_name() || (cursor.accept(".") && !cursor.take().is_name())) return sql;
  if (cursor.peek().is("(")) cursor.skip_brackets();
  if (!cursor.accept("FORMAT")) return sql;
  // Not Values, which may hold expressions.
  const std::string_view format = cursor.take().text;
  const bool is_inert =
      std::ranges::any_of(std::array{"JSON", "CSV", "TSV", "TabSeparated"},
                          [&](const char* family) { return format.starts_with(family); });
  return is_inert ? std::string_view(sql.begin(), format.end()) : sql;
}

int nesting_change(const Token& token) {
  if (token.kind != TokenKind::kSymbol) return 0;
  switch (token.text.front()) {
    case '(':
    case '[':
    case '{': return 1;
    case ')':
    case ']':
    case '}': return -1;
    default: return 0;
  }
}

std::set<std::string> names_in(std::string_view sql) {
  std::set<std::string> names;
  for (const Token& token : tokenize(sql)) {
    if (token.is_name()) names.insert(token.value());
  }
  return names;
}

std::string_view text_between(const Token& first, const Token& last) {
  return {first.text.begin(), last.text.end()};
}

}  // namespace assay::sql::clickhouse
