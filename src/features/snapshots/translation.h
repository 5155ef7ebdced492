#pragma once

#include "features/snapshots/snapshots.h"
#include "query/sql/text/edits.h"
#include "query/sql/text/sql_text.h"
#include "query/sql/translation/translation.h"

// SQL that ClickHouse runs over copies of PostgreSQL's rows.
namespace assay::snapshots {

// There is one translation, from PostgreSQL's dialect to ClickHouse's.
bool is_translation_source(const sql::Dialect& dialect);
bool is_translation_target(const sql::Dialect& dialect);

// Whether the text alone leaves open that it is a PostgreSQL query. It may have placeholders.
// If not, `rejection` says why, in a clause that follows "since".
bool may_be_postgres(std::string_view sql, std::string& rejection);
bool may_be_postgres(std::string_view sql);

// `sql` names the snapshots' tables in `database`.
// Gives nothing for a statement that is only ClickHouse's, with a `rejection`, and throws for one
// that has no translation.
std::optional<sql::translation::Translation> translate(std::string_view sql,
                                                       const json::Object& params,
                                                       std::span<const Snapshot> snapshots,
                                                       const std::string& database,
                                                       std::string& rejection);

// Whether translate() would give a translation or refuse, whatever the placeholders' values.
bool takes_translation(std::string_view sql, std::span<const Snapshot> snapshots,
                       const std::string& database);

// For a statement that is only ClickHouse's: mends the forms that it would answer with less
// precision than PostgreSQL. Returns warnings of those that cannot be mended.
std::vector<std::string> keep_postgres_precision(const sql::SqlText& text, sql::Edits& edits);

}  // namespace assay::snapshots
