#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpuvet {

// In Zstandard's format, favouring speed.
std::string compressed(std::string_view bytes);
// From that format or zlib's. Throws unless the result has exactly `size` bytes.
std::string decompressed(std::string_view bytes, std::uint64_t size);

}  // namespace gpuvet
