#include "app/command_line.h"

int main(int argc, char** argv) {
  return assay::app::run(argc, argv);
}
