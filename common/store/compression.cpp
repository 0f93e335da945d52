#include "common/store/compression.h"

#include <zlib.h>
#include <zstd.h>

#include <memory>

#include "common/os/error.h"

namespace gpuvet {
namespace {

bool inflate_into(std::string& plain, std::string_view bytes, std::uint64_t size) {
  constexpr std::uint64_t kBestRatio = 1032;  // Of the deflate format.
  if (size > bytes.size() * kBestRatio) return false;
  plain.resize(size);
  uLongf written = size;
  return uncompress(reinterpret_cast<Bytef*>(plain.data()), &written, reinterpret_cast<const Bytef*>(bytes.data()),
                    bytes.size()) == Z_OK &&
         written == size;
}

bool unzstd_into(std::string& plain, std::string_view bytes, std::uint64_t size) {
  constexpr std::uint64_t kBestRatio = 32768;  // A block of one repeated byte.
  if (size > bytes.size() * kBestRatio || ZSTD_getFrameContentSize(bytes.data(), bytes.size()) != size) return false;
  plain.resize(size);
  return ZSTD_decompress(plain.data(), size, bytes.data(), bytes.size()) == size;
}

}  // namespace

std::string compressed(std::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  // Not filled with zeros, so the part that stays unused costs no memory.
  const std::size_t room = ZSTD_compressBound(bytes.size());
  const std::unique_ptr<char, decltype(&std::free)> packed(static_cast<char*>(std::malloc(room)), std::free);
  if (!packed) throw std::bad_alloc();
  const std::size_t size = ZSTD_compress2(context.get(), packed.get(), room, bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return {packed.get(), size};
}

std::string decompressed(std::string_view bytes, std::uint64_t size) {
  constexpr std::string_view kZstandardMark = "\x28\xb5\x2f\xfd";
  std::string plain;
  if (!(bytes.starts_with(kZstandardMark) ? unzstd_into : inflate_into)(plain, bytes, size))
    throw Error("its compressed data is damaged");
  return plain;
}

}  // namespace gpuvet
