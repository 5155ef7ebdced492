#pragma once

#include "toolkit/services.h"

namespace assay::toolkit {

// From now on the rights of each caller over HTTP are noted, for when they are not there.
void note_callers(const Services& services);

// For checking that what is downloaded may still be read: by `caller`, or for a link, which has
// none, by its `maker` with the rights that they have now.
CallContext download_context(const Services& services, const Caller* caller,
                             const std::string& maker);

}  // namespace assay::toolkit
