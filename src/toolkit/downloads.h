#pragma once

#include "toolkit/services.h"

namespace assay::toolkit {

// From now on the rights of each caller over HTTP are noted, for when they are not there.
void note_callers(const Services& services);

// Has `check` throw unless `caller` may still read a download of `maker`. Through a link, the
// maker must still have the right, and a policy must hide none of it from the caller.
void check_download(const Services& services, const Caller& caller, const std::string& maker,
                    const std::function<void(const CallContext&)>& check);

}  // namespace assay::toolkit
