#pragma once

#include <span>
#include <string>

#include "query/sql/builder/select.h"

namespace assay::sql::builder {

// Writes a tree as SQL. It writes what all dialects share, and asks its subclass for the rest.
class Renderer {
 public:
  virtual ~Renderer() = default;

  // Whether it writes quicker SQL for a time that is kTyped.
  virtual bool gains_from_types() const { return false; }

  // Makes a statement independent of the session's time zone, where an author's SQL could use that.
  virtual std::string in_utc(std::string statement) const { return statement; }

  std::string statement(std::span<const Step> steps, const Select& result) const;

  std::string write(const Expr& expr) const;

  // Whether it pays to aggregate rows before a join and again after it, and the types stay.
  virtual bool gains_from_partial_totals() const { return false; }

 protected:
  // `expr` as the operand of an operator.
  std::string operand(const Expr& expr) const;
  std::string name(const std::string& name) const;
  // `from` without its alias.
  std::string source(const From& from) const;

  virtual std::string quote_name(const std::string& name) const = 0;
  // Writes the kinds of expression that differ between dialects.
  virtual std::string spell(const Expr& expr) const = 0;
  virtual std::string group_key(const Select& select, std::size_t position) const = 0;
  // As source(), for a side of a join that may have no match.
  virtual std::string optional_source(const From& from, const Select& select) const = 0;
  virtual std::string join_prefix(const Select& select) const = 0;
  // The quickest form of a SELECT that has `ends_in_key`.
  virtual Select distinct_keys(Select select) const = 0;

 private:
  std::string list(std::span<const Expr> parts, std::string_view separator) const;
  std::string from_clause(const Select& select, const std::string& line) const;
  std::string write(const Select& select, const std::string& line) const;
};

const Renderer& clickhouse_renderer();
const Renderer& postgres_renderer();

}  // namespace assay::sql::builder
