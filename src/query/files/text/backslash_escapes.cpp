#include "query/files/text/backslash_escapes.h"

#include "base/text.h"

namespace assay::files {

void EscapeFinder::Way::read(char c, char separator) {
  if (state == State::kQuoted) {
    if (c == '"') state = State::kAfterQuote;
  } else if (c == separator) {
    ++separators;
    state = State::kFieldStart;
  } else if (c == '\n' || c == '\r') {
    if (separators > 0 && usual_separators > 0 && separators != usual_separators) ++faults;
    if (separators == 0 && usual_separators > 0 && state != State::kFieldStart) ++faults;
    if (separators > 0) usual_separators = separators;
    separators = 0;
    state = State::kFieldStart;
  } else if (c == '"' && state != State::kBare) {
    state = State::kQuoted;
  } else if (c != ' ') {
    if (state == State::kAfterQuote) ++faults;
    state = State::kBare;
  }
}

void EscapeFinder::note_escape(char c) {
  if (c != separator_ && !contains(std::string_view("tnr0N\"'\\\n\r"), c))
    has_unknown_escape_ = true;
  const bool is_in_bare_tsv = separator_ == '\t' && ways_[1].state != Way::State::kQuoted;
  if ((c == 'N' && escape_starts_field_) || (c == '\\' && is_in_bare_tsv)) has_dump_escape_ = true;
}

void EscapeFinder::read(std::string_view text) {
  Way& escaped = ways_[1];
  for (const char c : text) {
    ways_[0].read(c, separator_);
    if (escaped.is_escaping) {
      escaped.is_escaping = false;
      note_escape(c);
      continue;
    }
    escaped.is_escaping = c == '\\';
    escape_starts_field_ = escaped.state == Way::State::kFieldStart;
    escaped.read(c, separator_);
  }
}

void EscapeFinder::finish() {
  for (Way& way : ways_) {
    if (way.state == Way::State::kQuoted) ++way.faults;
    way.read('\n', separator_);
  }
}

bool EscapeFinder::has_escapes() const {
  if (ways_[0].faults != ways_[1].faults) return ways_[1].faults < ways_[0].faults;
  return has_dump_escape_ && !has_unknown_escape_;
}

}  // namespace assay::files
