#include "scanner/history/digests.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/store/crypto.h"

namespace gpuvet {

std::string evidence_digest(const Evidence& evidence) {
  Sha256 hash;
  const auto add = [&](std::string_view key, std::string_view content) {
    hash.add(fmt::format("{} {} {}\n", key.size(), content.size(), key));
    hash.add(content);
  };
  for (const auto& [key, content] : evidence.entries) {
    if (key == "SHA256SUMS") continue;
    if (key != "status") add(key, content);
    for (const std::string_view line : key == "status" ? lines(content) : std::vector<std::string_view>{}) {
      if (!line.starts_with("time\t")) add(key, line);
    }
  }
  return hash.finish();
}

std::string combined_digest(Strings digests) {
  std::erase(digests, "");
  std::sort(digests.begin(), digests.end());
  digests.erase(std::unique(digests.begin(), digests.end()), digests.end());
  return sha256(join(digests, "\n"));
}

std::string evidence_digest(const Report& report) {
  Strings digests;
  for (const NodeFacts& node : report.nodes) digests.push_back(node.evidence_sha256);
  return combined_digest(std::move(digests));
}

}  // namespace gpuvet
