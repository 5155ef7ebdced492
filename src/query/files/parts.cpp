#include "query/files/parts.h"

#include <fcntl.h>
#include <fmt/format.h>
#include "base/text.h"

namespace assay::files {

namespace {

constexpr std::string_view kLayout = "layout";

// Each name in `folder`, split at its dots.
std::vector<std::vector<std::string>> names_in(const fs::path& folder) {
  std::vector<std::vector<std::string>> names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
    names.push_back(split(entry.path().filename().string(), '.'));
  return names;
}

bool is_part(const std::vector<std::string>& name) {
  return name.size() == 4 && name.back() == "zst";
}

}  // namespace

std::string layout_file(std::string_view table) {
  return fmt::format("{}.{}", table, kLayout);
}

std::string part_file(std::string_view table, std::int64_t first_row, std::int64_t end_row) {
  return fmt::format("{}.{}.{}.zst", table, first_row, end_row);
}

std::vector<std::string> part_files(const fs::path& folder, std::string_view table) {
  std::vector<std::string> files = {layout_file(table)};
  for (const std::vector<std::string>& name : names_in(folder)) {
    if (is_part(name) && name.front() == table) files.push_back(join(name, "."));
  }
  return files;
}

std::map<std::string, DataFile> tables_in_parts(const fs::path& folder) {
  std::map<std::string, DataFile> tables;
  std::map<std::pair<std::string, std::int64_t>, std::int64_t> ends;
  for (const std::vector<std::string>& name : names_in(folder)) {
    if (name.size() == 2 && name.back() == kLayout)
      tables[name.front()].parts = {folder / layout_file(name.front())};
    if (is_part(name))
      ends[{name[0], parse_number<std::int64_t>(name[1]).value_or(-1)}] =
          parse_number<std::int64_t>(name[2]).value_or(0);
  }
  for (auto& [table, file] : tables) {
    for (auto next = ends.find({table, 0}); next != ends.end() && next->second > file.part_rows;
         next = ends.find({table, file.part_rows})) {
      file.parts.push_back(folder / part_file(table, file.part_rows, next->second));
      file.part_rows = next->second;
    }
    file.path = file.parts.back();
    file.label = fmt::format("{}/{}", kScratchDatabase, table);
    file.format = Format::kParts;
  }
  return tables;
}

TableCopy copy_parts(const DataFile& file, const fs::path& target, const CallContext& context) {
  TableCopy copy{.rows = static_cast<std::uint64_t>(file.part_rows)};
  for (const std::string& line : split(trim(read_file(file.parts.front())), '\n')) {
    const std::size_t tab = line.find('\t');
    copy.columns.push_back({line.substr(0, tab), line.substr(tab + 1)});
  }
  const Descriptor output = open_file(target, O_WRONLY | O_CREAT | O_EXCL);
  for (std::size_t part = 1; part < file.parts.size(); ++part) {
    context.check();
    write_all(output.get(), read_file(file.parts[part]), target.string());
  }
  return copy;
}

}  // namespace assay::files
