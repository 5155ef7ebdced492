#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/file.h"
#include "query/engine/engine.h"

namespace assay::engine::embedded {

// Holds the tables of Query::inputs. A statement that names a table in it must be refused.
inline constexpr std::string_view kInputDatabase = "_assay_inputs";

// Makes a query's inputs tables of one engine process, for as long as this object lives.
class InputTables {
 public:
  // Runs assay's own SQL in that process, to its end whatever becomes of the query.
  using Administer = std::function<void(const std::string& sql)>;

  // `folder` is the process's current folder. `inputs` must outlive this object.
  InputTables(std::span<const InputFile> inputs, fs::path folder, Administer administer);
  InputTables(const InputTables&) = delete;
  InputTables& operator=(const InputTables&) = delete;
  ~InputTables();

 private:
  void create(const InputFile& input);
  void drop_all();

  std::span<const InputFile> inputs_;
  fs::path folder_;
  Administer administer_;
};

}  // namespace assay::engine::embedded
