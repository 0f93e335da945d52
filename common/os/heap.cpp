#include "common/os/heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include <memory>

#include "common/os/text.h"

namespace gpuvet {

void tune_heap() {
  // Otherwise a second thread's heap grows by a system call for each page.
  mallopt(M_TOP_PAD, 16 * kMiB);
  mallopt(M_MMAP_THRESHOLD, 512 * kKiB);
  // Small blocks are joined when freed. Joining thousands of them later costs a cache miss each.
  mallopt(M_MXFAST, 0);
}

void prefer_large_pages(std::span<char> block) {
  constexpr std::size_t kLargePage = 2 * kMiB;
  void* start = block.data();
  std::size_t size = block.size();
  if (std::align(kLargePage, kLargePage, start, size) != nullptr)
    madvise(start, size - (size % kLargePage), MADV_HUGEPAGE);
}

void release_free_memory() { malloc_trim(0); }

}  // namespace gpuvet
