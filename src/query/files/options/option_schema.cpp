#include "query/files/options/option_schema.h"

#include "base/config/schema.h"
#include "query/files/values/column_type.h"

namespace assay::files {

json::Object option_schemas() {
  using config::of_type;
  using config::one_of;
  json::Object header_row = of_type("integer", "The header's row, from 1, or 0 for none.");
  header_row["minimum"] = 0;
  return {{"date_order", one_of({"dmy", "mdy"}, "Whether the day or the month comes first.")},
          {"decimal_mark", one_of({".", ","}, "The sign before a number's fraction.")},
          {"time_zone", of_type("string", "The IANA zone of times that name none.")},
          {"separator", of_type("string", "The character between values.")},
          {"header_row", header_row},
          {"sheet", of_type("string", "The workbook's sheet.")},
          {"null_values", config::texts("Texts that mean no value.")},
          {"types", config::mapping_of(of_type("string", kColumnTypeNames), "Types by column.")},
          {"encoding", of_type("string", "Such as windows-1252.")},
          {"total_rows", one_of({"skip", "keep"}, "What to do with rows that total the others.")},
          {"ragged_rows", one_of({"skip", "keep"}, "What to do with rows of another width.")},
          {"quotes", one_of({"enclose", "literal"}, "Whether quotes enclose values.")},
          {"add_across", config::texts("Columns across whose values amounts may be added.")}};
}

}  // namespace assay::files
