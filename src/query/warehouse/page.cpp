#include "query/warehouse/page.h"

#include <fmt/core.h>

#include "base/page_token.h"
#include "base/text.h"
#include "base/time.h"
#include "query/engine/values.h"

namespace assay::warehouse {
namespace {

// The fields that a reply adds to a page of rows.
struct Extras {
  json::Fields fields;
  std::string warning;  // Says what was cut from them.
};

class Pager {
 public:
  Pager(const Result& result, std::size_t first_row, std::size_t max_bytes)
      : receipt_(result.receipt),
        lines_(result.rows),
        first_row_(first_row),
        max_bytes_(max_bytes) {
    for (std::size_t row = 0; row < first_row; ++row) lines_.remove_prefix(lines_.find('\n') + 1);
  }

  // The least that a reply with `extras` takes.
  std::size_t least_bytes(const Extras& extras) const {
    return frame_bytes(extras, /*has_more=*/rows_left() > 1) + (lines_.find('\n') + 1);
  }

  json::Fields page(const Extras& extras) const {
    if (frame_bytes(extras, /*has_more=*/false) + lines_.size() <= max_bytes_) {
      return reply(extras, lines_, rows_left(), /*has_more=*/false);
    }
    if (least_bytes(extras) > max_bytes_) {
      throw Error(ErrorCode::kTooLarge,
                  fmt::format("The next row does not fit a reply of {} bytes.", max_bytes_),
                  "Run the query again, with fewer columns if need be.");
    }
    const std::size_t room = max_bytes_ - frame_bytes(extras, /*has_more=*/true);
    const std::string_view shown = lines_.substr(0, lines_.rfind('\n', room - 1) + 1);
    return reply(extras, shown, std::ranges::count(shown, '\n'), /*has_more=*/true);
  }

 private:
  std::size_t rows_left() const { return receipt_.row_count - first_row_; }

  // Measured with the greatest numbers that it can hold.
  std::size_t frame_bytes(const Extras& extras, bool has_more) const {
    return reply(extras, {}, rows_left(), has_more).write().size();
  }

  json::Fields reply(const Extras& extras, std::string_view lines, std::size_t rows,
                     bool has_more) const {
    json::Array warnings = json::strings(receipt_.warnings);
    if (!extras.warning.empty()) warnings.emplace_back(extras.warning);
    const std::size_t next_row = first_row_ + rows;
    if (has_more) {
      warnings.emplace_back(
          fmt::format("Only rows {} to {} of {} fit this reply's size limit. Pass "
                      "next_page_token to get_result for more.",
                      first_row_ + 1, next_row, receipt_.row_count));
    }
    json::Fields fields;
    fields.add("columns", column_fields(receipt_.columns, &engine::Column::name))
        .add("types", column_fields(receipt_.columns, &engine::Column::type))
        .add_text("rows", rows_as_array(lines))
        .add("row_count", rows)
        .add("truncated", receipt_.truncated || has_more || !extras.warning.empty())
        .add("elapsed_seconds", receipt_.elapsed_seconds)
        .add("result_id", json::Value(receipt_.id))
        .add("warnings", std::move(warnings))
        .add("next_page_token",
             json::string_or_null(has_more ? make_page_token(receipt_.id, std::to_string(next_row))
                                           : ""));
    fields.append(extras.fields);
    return fields;
  }

  const Receipt& receipt_;
  std::string_view lines_;
  std::size_t first_row_;
  std::size_t max_bytes_;
};

json::Fields provenance(const Receipt& receipt, std::string sql_json, bool is_whole) {
  json::Fields fields;
  fields.add("total_rows", receipt.row_count).add_text("sql", std::move(sql_json));
  if (is_whole && !receipt.inputs.empty()) fields.add("using", receipt.inputs);
  if (is_whole && !receipt.table_options.empty())
    fields.add("table_options", receipt.table_options);
  if (!receipt.rules.empty()) fields.add("rules", json::strings(receipt.rules));
  return fields.append(json::Object{{"params", is_whole ? receipt.params : json::Object()},
                                    {"source", receipt.source},
                                    {"database", receipt.database},
                                    {"tables", json::strings(receipt.tables)},
                                    {"created_at", format_instant(receipt.created_at)},
                                    {"sha256", receipt.sha256}});
}

}  // namespace

json::Fields first_page(const Result& result, std::size_t max_bytes, const json::Object& extras) {
  return Pager(result, 0, max_bytes).page({extras});
}

json::Fields receipt_page(const Result& result, std::string_view page_token,
                          std::size_t max_bytes) {
  const Receipt& receipt = result.receipt;
  const std::size_t first_row =
      parse_number<std::size_t>(read_page_token(receipt.id, page_token)).value_or(0);
  const Pager pager(result, std::min(first_row, receipt.row_count), max_bytes);

  engine::Cell sql;
  json::write_string(sql.json, receipt.sql);
  Extras extras{provenance(receipt, sql.json, /*is_whole=*/true)};
  if (pager.least_bytes(extras) <= max_bytes) return pager.page(extras);

  extras = {provenance(receipt, "", /*is_whole=*/false),
            "sql or params is too long to show whole here."};
  // Half of what is free, so that the pages do not shrink to a row each.
  const std::size_t room = (max_bytes - std::min(max_bytes, pager.least_bytes(extras))) / 2;
  if (sql.json.size() > room) engine::cut_cell(sql, room);
  extras.fields = provenance(receipt, sql.json, /*is_whole=*/false);
  return pager.page(extras);
}

}  // namespace assay::warehouse
