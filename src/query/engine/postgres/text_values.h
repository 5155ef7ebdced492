#pragma once

#include <string>
#include <string_view>

#include "query/engine/postgres/type.h"

namespace assay::engine::postgres {

// Writes the text that PostgreSQL prints for a value as assay's JSON. The session must have
// DateStyle ISO and bytea_output hex.
class ValueDecoder {
 public:
  // `money_scale` is the number of fractional digits that the server's locale gives money.
  ValueDecoder(std::size_t max_cell_bytes, int money_scale)
      : cap_(max_cell_bytes), money_scale_(money_scale) {}

  void read_cell(const Type& type, std::string_view text, Cell& cell) const;

 private:
  void write(const Type& type, std::string_view text, std::string& out) const;
  void write_money(std::string_view text, std::string& out) const;
  void write_array(const Type& item, std::string_view text, std::string& out) const;
  void write_row(const Type& type, std::string_view text, std::string& out) const;
  void write_range(const Type& bound, std::string_view text, std::string& out) const;

  std::size_t cap_;
  int money_scale_;
};

}  // namespace assay::engine::postgres
