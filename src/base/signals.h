#pragma once

#include "base/file.h"

namespace assay {

// From now on SIGINT, SIGTERM and SIGHUP only make the result readable. This holds for the calling
// thread and those that it starts.
Descriptor catch_ending_signals();

// For a thread that can start before the server has taken over the ending signals.
void block_signals_in_thread();

}  // namespace assay
