#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "query/files/conversion/parquet_writer.h"

namespace assay::files {

// One chunk of a file's text, and the block that was made of it.
struct Piece {
  std::uint64_t bytes = 0;
  std::string checksum;
  std::uint64_t next_line = 1;
  bool is_closed = true;  // See TextChunk.
  bool ends_in_array = false;
  bool ends_with_gap = false;
  std::uint64_t rows = 0;

  std::shared_ptr<const Schema> schema;  // Null without a block. It is saved once, for all pieces.
  std::size_t part = 0;                  // Which Parquet file has the block.
  std::size_t block = 0;                 // Its number there.
  std::vector<PagePlace> pages;
  std::string given;  // See Block.

  static auto saved_members(auto& self) {
    return std::tie(self.bytes, self.checksum, self.next_line, self.is_closed, self.ends_in_array,
                    self.ends_with_gap, self.rows, self.part, self.block, self.pages, self.given);
  }
};

// What reading one file gave, with all that it takes to go on after its last closed piece.
struct FileCopy {
  std::string identity;  // Which file, read with which options.
  std::string stamp;
  bool has_own_habits = false;  // See TableInput::read_again().

  // Of its TableLayout.
  char separator = 0;
  bool has_backslash_escapes = false;
  bool is_complete = false;
  std::string row_rules;  // What is_plain() goes by.
  std::vector<std::string> header;
  std::size_t table_count = 1;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;

  std::vector<std::string> keys;  // See FileText.
  std::vector<Piece> pieces;
  std::string profile;         // A saved FieldProfile, of all the pieces.
  std::string closed_profile;  // Without the last piece, if that is not closed.

  static auto saved_members(auto& self) {
    return std::tie(self.identity, self.stamp, self.has_own_habits, self.separator,
                    self.has_backslash_escapes, self.is_complete, self.row_rules, self.header,
                    self.table_count, self.warnings, self.notes, self.keys, self.pieces,
                    self.profile, self.closed_profile);
  }
};

// How a table's copy was made. The next copy of the table takes from it what still holds.
struct CopyManifest {
  Schema schema;
  std::vector<FileCopy> files;

  static auto saved_members(auto& self) { return std::tie(self.schema, self.files); }
};

}  // namespace assay::files
