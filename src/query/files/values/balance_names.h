#pragma once

#include <cstdint>
#include <string_view>

// What names say of whether the files of several periods add up.
namespace assay::files {

enum class Accrual : std::uint8_t {
  kUnknown,  // As "amount": a balance in a list, and a flow elsewhere.
  kBalance,  // A state at one date.
  kFlow,     // What happened in one period.
  kPosting,  // A debit or a credit: a flow beside a balance, and unknown without one.
};

Accrual accrual_of_column(std::string_view name);

// Whether a table's name tells of a state, such as open_invoices or customers.
bool is_name_of_list(std::string_view name);
// Such as invoice_id, and not customer_id.
bool is_name_of_transaction_ids(std::string_view name);
// Such as hire_date, which comes again with each month's line for a person.
bool is_name_of_standing_dates(std::string_view name);

}  // namespace assay::files
