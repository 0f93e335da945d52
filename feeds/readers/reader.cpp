#include "feeds/readers/reader.h"

#include <algorithm>

#include "common/format/pattern.h"
#include "common/os/error.h"
#include "common/os/unicode.h"

namespace gpuvet {
namespace {

bool has_a_say(std::string_view source, const Product& product) {
  if (product.authority == Authority::nvidia) return source == "nvidia";
  return product.authority != Authority::amd || source == "amd" || source == "nvd";
}

// Lists of ids are stored with commas between them, and a vendor's own id may hold anything.
void make_listable(std::string& id) {
  if (id.find_first_of(", \t\r\n") != std::string::npos) id = join(words(id, ", \t\r\n"), " ");
  if (id.empty()) throw Error("a vulnerability has no id");
}

}  // namespace

void ReadContext::emit(Advisory advisory) {
  if (advisory.id.empty()) throw Error("a record has no id");
  for (Vulnerability& flaw : advisory.vulnerabilities) make_listable(flaw.id);
  for (Row& row : advisory.rows) std::for_each(row.cves.begin(), row.cves.end(), make_listable);
  ++records;
  if (is_private) advisory.source = kPrivateSource;
  std::erase_if(advisory.rows, [&](const Row& row) {
    return advisory.standing != Standing::current ||
           !(is_private || has_a_say(advisory.source, catalog.at(row.product)));
  });
  // Kubernetes' records also tell which component a CVE is not about.
  if (advisory.standing == Standing::current && advisory.source != "kubernetes") {
    std::erase_if(advisory.vulnerabilities, [&](const Vulnerability& flaw) {
      return std::none_of(advisory.rows.begin(), advisory.rows.end(),
                          [&](const Row& row) { return row.cves.empty() || has(row.cves, flaw.id); });
    });
  }
  for (Row& row : advisory.rows) {
    if (row.cves.size() == advisory.vulnerabilities.size()) row.cves.clear();
  }
  sink.add_advisory(advisory);
}

std::string cve_in(std::string_view text) {
  static const Pattern id(R"((CVE-\d{4}-\d{4,}))");
  return id.extract(text);
}

std::string summarize(std::string_view description) {
  constexpr std::size_t kSummaryLimit = 240;
  constexpr std::string_view kKernelPreamble = "the following vulnerability has been resolved:";
  if (contains(description, kKernelPreamble)) description = before(trim(after(description, kKernelPreamble)), "\n\n");
  return shorten(join(words(description.substr(0, 2 * kSummaryLimit)), " "), kSummaryLimit);
}

std::string english_summary(Json descriptions) {
  for (const Json description : descriptions.items()) {
    if (description["lang"].text().starts_with("en")) return summarize(description["value"].text());
  }
  return "";
}

std::optional<double> cvss_of(Json cvss) {
  const auto stated = cvss["baseScore"].number();
  return stated && *stated >= 0 && *stated <= 10 ? stated : cvss3_score(cvss["vectorString"].text());
}

Row row_not_understood(const Product& product, std::string_view text) {
  return {.product = product.id, .kind = RowKind::not_understood, .note = summarize(text)};
}

Row row_without_versions(const Product& product) {
  return {.product = product.id, .kind = RowKind::unsettled, .note = "the record names the product but no versions"};
}

}  // namespace gpuvet
