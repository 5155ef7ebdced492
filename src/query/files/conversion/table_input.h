#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>

#include "query/files/conversion/block.h"
#include "query/files/conversion/conversion.h"
#include "query/files/conversion/copy_manifest.h"
#include "query/files/shapes.h"

namespace assay::files {

// A file of the table that is being converted.
struct InputFile {
  enum class State : std::uint8_t {
    kChanged,  // It may differ from its copy, and its layout is not known.
    kOpened,   // Its copy has only the pieces that still hold, and the rest must be read.
    kRefuted,  // It has a row that its sampled layout does not cover.
    kRead,
  };

  const DataFile* source = nullptr;
  TableOptions options;     // Its own, over its table's.
  TableOptions exceptions;  // Those for values in which it differs from its table.
  State state = State::kChanged;
  FileCopy copy;
  std::optional<FileText> text;  // Made on need.

  // A reader of its text after its first `pieces`.
  ChunkReader reader_after(std::size_t pieces, const CallContext& context) const;
  Block convert(TextChunk& chunk, ArrayEdges edges, const Schema& schema,
                FieldProfile* profile) const;
  // Runs `action`. A fault of a member of a combined table gets the member's name.
  void blame(const std::function<void()>& action) const;
};

// Differs when a chunk's text does, or the lines that it is at.
std::string checksum_of(const TextChunk& chunk);

// The files of a table, what has been read of them, and the files that reading them makes.
class TableInput {
 public:
  // Temporary files get names that start with `stem`.
  TableInput(const DataFile& source_table, fs::path stem, const ConversionSettings& given,
             const CallContext& call);
  TableInput(const TableInput&) = delete;
  TableInput& operator=(const TableInput&) = delete;
  ~TableInput();

  const DataFile& table;
  const ConversionSettings& settings;
  const CallContext& context;
  std::vector<InputFile> files;
  std::uint64_t bytes = 0;  // About how much reading them all costs.

  // Differs whenever one of the files does.
  std::string stamp() const;
  // Takes over what an earlier conversion read of the same files.
  void adopt(CopyManifest earlier);
  // Makes `file.text`. Threads may open different files at once.
  void open(InputFile& file, Reach reach);
  // Opens each file that is not read, and keeps of its pieces those that its text still starts
  // with. Sets every file's keys, and returns the columns of a combined table.
  std::optional<CombinedColumns> open_unread();

  // Has `file` read once more, with a date order or a decimal mark that only it goes by.
  static void read_again(InputFile& file, const TableOptions& habits);

  std::size_t threads() const;
  // A new name for a file that is removed with this object.
  fs::path temporary();
  void remove_later(fs::path path);

 private:
  void for_each_file(const std::function<void(InputFile&)>& visit);
  std::optional<CombinedColumns> match_columns();

  fs::path stem_;
  std::mutex mutex_;
  std::vector<fs::path> temporaries_;
};

}  // namespace assay::files
