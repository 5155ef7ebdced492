// The yardstick of the benchmark: chDB called in this process, with nothing around it.
//
// usage: bare_chdb LIBRARY
// Each input line is "<format> <SQL>". Each output line is the call's milliseconds and its bytes.

#include <fmt/core.h>

#include <iostream>

#include "base/call_context.h"
#include "query/engine/embedded/chdb.h"

int main(int argc, char** argv) {
  using assay::engine::embedded::Chdb;
  if (argc != 2) return 2;
  try {
    const Chdb chdb(argv[1]);
    Chdb::Connection connection(chdb, {});
    for (std::string format, sql; std::cin >> format && std::getline(std::cin, sql);) {
      const assay::Stopwatch stopwatch;
      const std::size_t bytes = connection.query(sql, format).size();
      std::cout << fmt::format("{} {}\n", stopwatch.seconds() * 1000, bytes) << std::flush;
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
