#pragma once

#include <span>
#include <string>

#include "base/error.h"
#include "query/warehouse/source.h"

// What follows when the hook keeps a caller to one source.
namespace assay::warehouse {

// The name of the source that the caller means by `given`: empty for the server's default. Throws
// NOT_ALLOWED for any other than their own. The local source can still be named, since it holds
// their copies and joins the parts of `using`.
std::string routed_source(const std::string& given, const CallContext& context);

// Whether the caller is kept to another source than `name`.
bool is_routed_away(const std::string& name, const CallContext& context);
// The refusal of `name`, which does not tell whether there is such a source.
Error routed_away(const std::string& name, const CallContext& context);

// Whether the lists of sources show `source` to the caller.
bool is_listed_for(const Source& source, const CallContext& context);

// `context`, with the role or routing that read the rows if the hook was not asked for its
// caller's. Throws as routing_of() does.
CallContext routed_as_rows(std::span<const Origin> origins, const CallContext& context);

// Whether the rows were read under the caller's own routing, as far as either has one. Without a
// caller, as for a link, it throws as routing_of() does if their grants cannot be asked about.
bool have_callers_routing(std::span<const Origin> origins, const CallContext& context);

}  // namespace assay::warehouse
