#include "query/files/text/csv_splitter.h"

#include <fmt/core.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <bit>

#include "base/binary.h"
#include "base/text.h"
#include "query/files/text/text_chunks.h"

namespace assay::files {
namespace {

constexpr std::ptrdiff_t kLane = 16;

// A bit for each of the kLane bytes at `at` that is one of `wanted`.
template <class... Char>
[[gnu::always_inline]] inline std::uint64_t hits_in_lane(const char* at, Char... wanted) {
#ifdef __SSE2__
  // NOLINTBEGIN(portability-simd-intrinsics): the other branch serves any processor.
  const auto bytes = load_fixed<__m128i>({at, kLane});
  return static_cast<unsigned>(
      _mm_movemask_epi8((_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)) | ...)));
  // NOLINTEND(portability-simd-intrinsics)
#else
  std::uint64_t hits = 0;
  for (unsigned i = 0; i < kLane; ++i) hits |= std::uint64_t{((at[i] == wanted) || ...)} << i;
  return hits;
#endif
}

// The first byte that is one of `wanted`, or `end`.
template <class... Char>
[[gnu::always_inline]] inline const char* find_byte(const char* at, const char* end,
                                                    Char... wanted) {
  for (; end - at >= kLane; at += kLane) {
    if (const std::uint64_t hits = hits_in_lane(at, wanted...)) return at + std::countr_zero(hits);
  }
  while (at != end && ((*at != wanted) && ...)) ++at;
  return at;
}

// A bit for each separator and line end in the 64 bytes at `at`. None near the text's end.
[[gnu::always_inline]] inline std::uint64_t field_ends_ahead(const char* at, const char* end,
                                                             char separator) {
  if (end - at < 4 * kLane) return 0;
  const auto lane = [&](unsigned i) {
    return hits_in_lane(at + (i * kLane), separator, '\n', '\r') << (i * kLane);
  };
  return lane(0) | lane(1) | lane(2) | lane(3);
}

// The quote that closes a field, or `end`. `at` is after the quote that opened it.
const char* find_closing_quote(const char* at, const char* end, bool has_escapes) {
  for (;; at += 2) {
    at = find_byte(at, end, '"', has_escapes ? '\\' : '"');
    if (end - at < 2) return at != end && *at == '"' ? at : end;
    if (*at == '"' && at[1] != '"') return at;
  }
}

// Neither a quote nor a space, which both come before all other printed characters but "!".
bool is_bare(char c) {
  return static_cast<unsigned char>(c) > '"';
}

bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

}  // namespace

std::size_t CsvDialect::whole_records(std::string_view text) const {
  // A line feed may still follow a last carriage return.
  if (text.ends_with('\r')) text.remove_suffix(1);
  const char* const end = text.end();
  const char* whole = text.begin();
  // Each turn takes a stretch without quotes or escapes, and then what ended it.
  for (const char* from = text.begin(); from < end;) {
    const std::string_view rest(from, end);
    const char* const stop = has_backslash_escapes ? find_byte(from, end, '"', '\\')
                                                   : from + std::min(rest.find('"'), rest.size());
    const char* before = stop;
    while (before != from && !is_line_end(before[-1])) --before;
    if (before != from) whole = before;
    if (end - stop < 2) break;
    for (before = stop; before != from && before[-1] == ' ' && separator != ' ';) --before;
    const bool starts_field = before == whole || (before != from && before[-1] == separator);
    if (*stop == '\\') {
      from = stop + 2;
    } else {
      from = starts_field && has_quotes ? find_closing_quote(stop + 1, end, has_backslash_escapes)
                                        : stop;
      if (from != end) ++from;
    }
  }
  return static_cast<std::size_t>(whole - text.begin());
}

CsvSplitter::CsvSplitter(const DataFile& file, CsvDialect dialect)
    : file_(file),
      separator_(dialect.separator == kNoSeparator ? '\n' : dialect.separator),
      has_escapes_(dialect.has_backslash_escapes),
      has_quotes_(dialect.has_quotes) {}

void CsvSplitter::start(std::string_view text, std::uint64_t first_line) {
  at_ = text.begin();
  end_ = text.end();
  last_line_ = first_line - 1;
  is_utf8_ = is_utf8(text);
}

[[gnu::always_inline]] inline const char* CsvSplitter::find_field_end(const char* from) const {
  return find_byte(from, end_, separator_, '\n', '\r');
}

std::string_view CsvSplitter::read_bare() {
  if (has_escapes_) return read_escaped();
  const std::string_view field(at_, find_field_end(at_));
  at_ = field.end();
  return !field.empty() && (is_space(field.front()) || is_space(field.back())) ? trim(field)
                                                                               : field;
}

std::string_view CsvSplitter::read_field(const char* from) {
  for (at_ = from; at_ != end_ && *at_ == ' ' && separator_ != ' ';) ++at_;
  return at_ != end_ && *at_ == '"' && has_quotes_ ? read_quoted() : read_bare();
}

void CsvSplitter::add_field() {
  if (fields_.size() == kMaxColumns)
    throw TooManyColumns(fmt::format("line {} has more than {} columns", line_, kMaxColumns));
  fields_.emplace_back();
}

bool CsvSplitter::next() {
  if (at_ == end_) return false;
  line_ = ++last_line_;
  text_ = {at_, at_};
  if (!rewritten_.empty()) rewritten_.clear();
  may_span_lines_ = false;
  std::size_t count = 0;
  std::size_t bytes = 0;
  const char* window = nullptr;
  std::uint64_t ends = 0;  // Those in `window` that are still ahead.
  for (const char* at = at_;; ++at) {
    if (count == fields_.size()) add_field();
    if (ends == 0) ends = field_ends_ahead(window = at, end_, separator_);
    std::string_view field(at, ends == 0 ? find_field_end(at) : window + std::countr_zero(ends));
    ends &= ends - 1;
    // Most fields have no quote, space or escape to take away.
    if (!has_escapes_ && (field.empty() || (is_bare(*at) && is_bare(field.back())))) {
      at = field.end();
    } else {
      const char* const end = field.end();
      field = read_field(at);
      if (at_ != end) ends = 0;
      at = at_;
    }
    fields_[count++] = field;
    bytes += field.size();
    if (at == end_ || is_line_end(*at)) {
      at_ = at;
      break;
    }
  }
  count_ = count;
  has_value_ = bytes > 0;
  text_ = {text_.data(), at_};
  if (may_span_lines_) last_line_ = line_at(at_);
  if (!is_utf8_ && !is_utf8(text_)) throw not_utf8(file_, line_);
  if (at_ != end_ && *at_ == '\r') ++at_;
  if (at_ != end_ && *at_ == '\n') ++at_;
  return true;
}

std::uint64_t CsvSplitter::line_at(const char* place) const {
  return line_ + count_line_ends({text_.data(), place});
}

Error CsvSplitter::stray_quote(const char* opening, std::string_view fault) const {
  return unreadable(fmt::format(
      "a quote opened on line {} {}. If the file's quotes are ordinary characters, call {}",
      line_at(opening), fault, options_call(file_.name, {.quotes = Quotes::kLiteral})));
}

std::string_view CsvSplitter::read_quoted() {
  const char* const opening = at_;
  const char* closing = find_byte(opening + 1, end_, '"', '\n', '\r', '\\');
  const bool is_simple = end_ - closing >= 2 && *closing == '"' && closing[1] != '"';
  if (!is_simple) {
    may_span_lines_ = true;
    closing = find_closing_quote(closing, end_, has_escapes_);
  }
  if (closing == end_) throw stray_quote(opening, "is never closed");
  const std::string_view inner(opening + 1, closing);
  at_ = closing + 1;
  if (at_ == end_ || *at_ == separator_ || is_line_end(*at_) || read_bare().empty())
    return is_simple ? inner : unescape(inner, /*is_quoted=*/true);
  // A stray quote that met another lines later has swallowed the rows between them.
  if (find_byte(inner.begin(), inner.end(), separator_, '\n', '\r') != inner.end())
    throw stray_quote(opening, "is not closed at the end of its field");
  return trim({opening, at_});
}

std::string_view CsvSplitter::read_escaped() {
  const char* const begin = at_;
  const char* escaped_end = begin;
  while ((at_ = find_byte(at_, end_, separator_, '\n', '\r', '\\')) != end_ && *at_ == '\\')
    escaped_end = at_ += std::min<std::ptrdiff_t>(2, end_ - at_);
  const std::string_view trimmed = trim({begin, at_});
  if (escaped_end == begin) return trimmed;
  may_span_lines_ = true;
  return unescape({trimmed.begin(), std::max(trimmed.end(), escaped_end)}, /*is_quoted=*/false);
}

std::string_view CsvSplitter::unescape(std::string_view written, bool is_quoted) {
  constexpr std::string_view kLetters = "tnr0";
  constexpr std::string_view kControls("\t\n\r\0", 4);
  std::string& field = rewritten_.emplace_back();
  field.reserve(written.size());
  for (std::size_t i = 0; i < written.size(); ++i) {
    char c = written[i];
    if (c == '"' && is_quoted) {
      ++i;
    } else if (c == '\\' && has_escapes_ && i + 1 < written.size()) {
      c = written[++i];
      if (const std::size_t letter = kLetters.find(c); letter != std::string_view::npos) {
        c = kControls[letter];
      } else if (c != '"' && c != '\\' && c != separator_ && !is_line_end(c)) {
        field += '\\';
      }
    }
    field += c;
  }
  return field;
}

}  // namespace assay::files
