// With libFuzzer, its entry point. Without, a program that replays the files in a folder.
#include "base/file.h"
#include "fuzz.h"

#ifdef ASSAY_LIBFUZZER
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  assay::fuzz::check({bytes, size});
  return 0;
}
#else
int main(int argc, char** argv) try {
  int count = 0;
  for (const auto& file : assay::fs::directory_iterator(argc == 2 ? argv[1] : "")) {
    assay::log::info(file.path().string());
    assay::fuzz::check(assay::read_file(file.path()));
    ++count;
  }
  return count > 0 ? 0 : 1;
} catch (const std::exception& exception) {
  assay::log::error(exception.what());
  return 1;
}
#endif
