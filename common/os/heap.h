#pragma once

namespace gpuvet {

// Call it before any thread starts.
void tune_heap();
// Gives back to the system what a large step has freed.
void release_free_memory();

}  // namespace gpuvet
