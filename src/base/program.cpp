#include "base/program.h"

namespace assay {

std::string_view program_version() {
  return ASSAY_VERSION;
}

fs::path program_path() {
  return fs::read_symlink("/proc/self/exe");
}

}  // namespace assay
