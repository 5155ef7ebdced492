#include "query/files/values/balance_names.h"

#include <algorithm>

#include "base/text.h"
#include "query/files/values/column_names.h"

namespace assay::files {
namespace {

bool has_phrase(std::string_view name, std::initializer_list<std::string_view> phrases) {
  const std::string words = ' ' + join(words_of_name(name), " ") + ' ';
  return std::ranges::any_of(phrases, [&](std::string_view phrase) {
    return words.find(' ' + std::string(phrase) + ' ') != std::string::npos;
  });
}

}  // namespace

Accrual accrual_of_column(std::string_view name) {
  // The first line that fits decides: ytd_sales is a balance, and balance_change a flow.
  if (has_phrase(name, {"ytd", "to date", "cumulative", "accumulated", "lifetime", "outstanding",
                        "overdue", "annual revenue"}))
    return Accrual::kBalance;
  if (has_phrase(name, {"change", "movement", "movements", "sold", "received", "shipped", "issued",
                        "purchased", "added", "used", "stock in", "stock out", "new mrr", "new arr",
                        "churned", "expansion", "contraction", "adjustment", "adjustments"}))
    return Accrual::kFlow;
  if (has_phrase(name, {"balance", "saldo", "on hand", "onhand", "stock", "inventory", "headcount",
                        "mrr", "arr", "book value", "credit limit"}))
    return Accrual::kBalance;
  if (has_phrase(name, {"sales", "revenue", "spend", "hours", "paid", "payments", "receipts",
                        "purchases", "returns", "additions", "disposals", "fee", "fees",
                        "depreciation", "deposits", "withdrawals", "hires", "leavers"}))
    return Accrual::kFlow;
  if (has_phrase(name, {"opening", "closing", "beginning", "ending"})) return Accrual::kBalance;
  return has_phrase(name, {"debit", "debits", "credit", "credits"}) ? Accrual::kPosting
                                                                    : Accrual::kUnknown;
}

bool is_name_of_list(std::string_view name) {
  const std::vector<std::string> words = words_of_name(name);
  if (words.empty() ||
      is_one_of(words.back(), {"movements", "transactions", "changes", "sales", "purchases",
                               "receipts", "adjustments", "payments"}))
    return false;
  return words.front() == "open" ||
         has_phrase(name, {"snapshot",      "snapshots",  "inventory",   "stock",     "roster",
                           "balance",       "balances",   "holdings",    "headcount", "backlog",
                           "dump",          "aging",      "ageing",      "aged",      "outstanding",
                           "unpaid",        "overdue",    "receivables", "payables",  "open items",
                           "open invoices", "open orders"}) ||
         is_one_of(words.back(),
                   {"customers", "clients", "users", "members", "subscribers", "contacts", "people",
                    "employees", "staff", "students", "suppliers", "vendors", "list", "crm"});
}

bool is_name_of_transaction_ids(std::string_view name) {
  return is_name_of_identifiers(name) &&
         has_word(name, {"transaction", "txn",    "tx",      "trans",    "order",    "invoice",
                         "inv",         "bill",   "payment", "receipt",  "sale",     "purchase",
                         "po",          "refund", "charge",  "transfer", "booking",  "ticket",
                         "event",       "entry",  "journal", "voucher",  "document", "doc",
                         "shipment",    "claim",  "trade",   "expense",  "session",  "trip",
                         "ride",        "call",   "visit",   "request",  "message"});
}

bool is_name_of_standing_dates(std::string_view name) {
  return has_word(name, {"hire", "hired", "birth", "birthday", "dob", "start", "started", "join",
                         "joined", "signup", "since", "end", "renewal", "expiry", "expires"});
}

}  // namespace assay::files
