#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/call_context.h"
#include "query/engine/embedded/loaded_table.h"
#include "query/engine/embedded/parquet_plan.h"

namespace assay::engine::embedded {

// Holds the tables that views read. No folder of the user's can be it.
inline constexpr std::string_view kOwnDatabase = "_assay";

// A table as one engine process was told of it, and what its readers should know.
struct Attachment {
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
  std::vector<files::LostColumn> lost_columns;
  std::vector<HiddenNulls> hidden_nulls;
  std::map<std::string, std::string> explanations;  // By column.
  std::vector<std::string> helper_tables;           // Quoted. They go when the table does.
  std::map<std::string, std::string> labels;        // Of its files, by the engine's paths.
  fs::path links;                                   // A folder that is removed with this object.

  ~Attachment();

  // An error of the engine's, with the user's names for the files.
  std::string relabel(std::string message) const;
};

// The engine process in which a table is made.
struct Attaching {
  Ask ask;          // Gives up when `context` does.
  Ask define;       // Runs to its end, so that it is known whether it took effect.
  fs::path folder;  // The process's current folder.
  const CallContext& context;
};

// Makes `name` read `table`. Throws QUERY_FAILED when that cannot be read, and then leaves in
// `attachment` what there is to drop.
void attach_table(const sql::TableName& name, const LoadedTable& table, const Attaching& engine,
                  Attachment& attachment);

// Makes a File table for Parquet files of one schema, and returns a SELECT of its columns, with
// `further` ones after them.
std::string select_from_parquet(const ParquetPlan& plan, const std::string& pattern,
                                std::string_view further, const Attaching& engine,
                                Attachment& attachment);

}  // namespace assay::engine::embedded
