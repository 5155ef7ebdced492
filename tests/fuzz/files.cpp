#include <fcntl.h>

#include "base/work_folder.h"
#include "fuzz.h"
#include "query/files/conversion/conversion.h"

namespace assay::fuzz {
namespace {

void copy_as(files::Format format, const fs::path& source, std::size_t bytes) {
  const fs::path target = source.parent_path() / "target";
  fs::remove(target);
  const files::TableCopy copy =
      convert_table(files::DataFile{source, "input", format}, target, {.chunk_bytes = 4096}, {});
  std::set<std::string> names;
  for (const auto& column : copy.columns)
    require(!column.name.empty() && names.insert(column.name).second,
            "Each column has a name of its own.");
  require(copy.rows <= bytes, "Rows come from the input.");
}

}  // namespace

void check(std::string_view input) {
  static WorkFolder work(fs::temp_directory_path() / "assay-fuzz");
  const fs::path source = work.path() / "source";
  write_all(open_file(source, O_CREAT | O_TRUNC | O_WRONLY).get(), input, "the input");
  using enum files::Format;
  for (const files::Format format : {kCsv, kTsv, kJson, kJsonLines}) {
    try {
      copy_as(format, source, input.size());
    } catch (const Error& error) {
      const std::string_view message = error.what();
      require(error.code() != ErrorCode::kInternal && error.code() != ErrorCode::kUnavailable,
              message);
      require(!message.starts_with("it changed"),
              "Each value fits the type that was chosen from them all.");
    }
  }
}

}  // namespace assay::fuzz
