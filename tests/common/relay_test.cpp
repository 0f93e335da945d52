#include "common/os/relay.h"

#include <numeric>
#include <thread>

#include "common/os/error.h"
#include "tests/support/catch.h"
#include "tests/support/harness.h"

namespace gpuvet::test {

TEST_CASE("a relay uses every batch once and in order, and none while it is being filled") {
  std::vector<int> used;
  Relay<int> relay([&](int batch) {
    std::this_thread::yield();
    used.push_back(batch);
  });
  std::vector<int> wanted(5000);
  std::iota(wanted.begin(), wanted.end(), 1);
  for (const int number : wanted) {
    relay.batch() = number;
    if (number != wanted.back()) relay.pass_on();
  }
  relay.finish();
  CHECK(used == wanted);
}

TEST_CASE("a relay passes on an error of its second thread") {
  const auto run = [] {
    Relay<int> relay([](int batch) {
      if (batch == 7) throw Error("the seventh");
    });
    for (int number = 0; number < 100; ++number) {
      relay.batch() = number;
      relay.pass_on();
    }
    relay.finish();
  };
  CHECK(error_of(run) == "the seventh");
}

}  // namespace gpuvet::test
