#pragma once

namespace assay::app {

// The whole program. Returns its exit status: 1 for a failure, 2 for a bad command or setting.
int run(int argc, char** argv);

}  // namespace assay::app
