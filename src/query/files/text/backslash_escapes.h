#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace assay::files {

// Tells whether backslashes in delimited text are escapes, as MySQL, PostgreSQL and Spark write
// them, or characters. It splits the text both ways, and the way with fewer faults wins.
class EscapeFinder {
 public:
  explicit EscapeFinder(char separator) : separator_(separator) {}

  void read(std::string_view text);
  // After the last text of the file.
  void finish();

  bool has_escapes() const;
  // Whether the text so far shows enough.
  bool is_settled() const { return has_escapes() || ways_[1].faults > ways_[0].faults; }

 private:
  struct Way {
    enum class State : std::uint8_t { kFieldStart, kBare, kQuoted, kAfterQuote };

    State state = State::kFieldStart;
    bool is_escaping = false;
    std::size_t separators = 0;
    std::size_t usual_separators = 0;  // In the last record that had any.
    std::uint64_t faults = 0;          // Text after a closing quote, and changes of width.

    void read(char c, char separator);
  };

  void note_escape(char c);

  char separator_;
  std::array<Way, 2> ways_;  // Without escapes, and with them.
  bool escape_starts_field_ = false;
  bool has_dump_escape_ = false;  // One that only a database's dump is likely to hold.
  bool has_unknown_escape_ = false;
};

}  // namespace assay::files
