#include "rules/catalog.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/format/toml.h"
#include "common/os/error.h"
#include "common/os/unicode.h"

namespace gpuvet {
namespace embedded {
std::string_view products();
}
namespace {

template <typename Enum>
void read_choice(const Toml& value, const Strings& names, Enum& result) {
  if (value.exists()) result = static_cast<Enum>(value.choice(names));
}

void read_product(const Toml& table, Product& product) {
  const std::vector<std::pair<std::string, Strings*>> lists{
      {"aliases", &product.aliases}, {"bulletin_names", &product.bulletin_names},
      {"cpes", &product.cpes},       {"cna_names", &product.cna_names},
      {"modules", &product.modules}, {"unnumbered_modules", &product.unnumbered_modules},
      {"sources", &product.sources}, {"packages", &product.packages}};
  Strings keys{"id", "class", "scheme", "authority", "part_of_os", "workload", "ubuntu_app_since", "releases"};
  for (const auto& [key, list] : lists) {
    keys.push_back(key);
    for (const std::string& name : table[key].texts()) add_once(*list, name);
  }
  table.allow_keys(keys);
  read_choice(table["scheme"],
              {"release", "portable", "dashed", "driver", "cuda", "adapter", "monthly", "paired", "kernel", "label"},
              product.scheme);
  read_choice(table["authority"], {"upstream", "nvidia", "amd", "none"}, product.authority);
  if (table["class"].exists()) product.category = table["class"].text();
  if (table["ubuntu_app_since"].exists()) product.ubuntu_app_since = table["ubuntu_app_since"].text();
  product.part_of_os |= table["part_of_os"].flag();
  product.workload |= table["workload"].flag();
  for (const Toml& release : table["releases"].children()) product.releases[release.key()] = release.text();
}

std::string key_for(NameKind kind, std::string_view name) {
  if (kind == NameKind::everyday) return name_key(name);
  if (kind == NameKind::bulletin) return name_key(replace_all(lower(name), "nvidia", ""));
  return lower(name);
}

}  // namespace

Catalog::Catalog() { extend(Toml::parse(embedded::products(), "products.toml")); }

void Catalog::extend(const Toml& file) {
  for (const Toml& table : file["product"].children()) {
    const std::string id = table["id"].text();
    if (id.empty()) table.fail("a product needs an 'id'");
    auto product =
        std::find_if(products_.begin(), products_.end(), [&](const Product& known) { return known.id == id; });
    if (product == products_.end()) product = products_.emplace(products_.end());
    product->id = id;
    read_product(table, *product);
  }
  index();
}

void Catalog::index() {
  names_.clear();
  for (std::size_t i = 0; i < products_.size(); ++i) {
    const auto add = [&](NameKind kind, const Strings& names) {
      Names& table = names_[kind];
      for (const std::string& name : names) {
        if (name.ends_with('*')) {
          table.prefixes.emplace_back(key_for(kind, before(name, "*")), i);
        } else {
          table.exact.emplace(key_for(kind, name), i);
        }
      }
    };
    const Product& product = products_[i];
    add(NameKind::everyday, {product.id});
    add(NameKind::everyday, product.aliases);
    add(NameKind::bulletin, product.bulletin_names);
    add(NameKind::cpe, product.cpes);
    add(NameKind::cna, product.cna_names);
    add(NameKind::module, product.modules);
    add(NameKind::source, product.sources);
    add(NameKind::package, product.packages);
  }
}

const Product* Catalog::find(std::string_view id) const {
  const auto found =
      std::find_if(products_.begin(), products_.end(), [&](const Product& known) { return known.id == id; });
  return found == products_.end() ? nullptr : &*found;
}

const Product& Catalog::at(std::string_view id) const {
  const Product* product = find(id);
  return product == nullptr ? by_everyday_name(id) : *product;
}

std::vector<const Product*> Catalog::named(NameKind kind, std::string_view name) const {
  const Names& table = names_.at(kind);
  const std::string key = key_for(kind, name);
  std::vector<const Product*> found;
  for (auto [entry, end] = table.exact.equal_range(key); entry != end; ++entry)
    found.push_back(&products_[entry->second]);
  if (!found.empty()) return found;
  for (const auto& [prefix, position] : table.prefixes) {
    if (key.starts_with(prefix)) found.push_back(&products_[position]);
  }
  return found;
}

const Product& Catalog::by_everyday_name(std::string_view name) const {
  std::string key = name_key(name);
  if (key.ends_with("version")) key.resize(key.rfind("version"));
  if (const auto found = named(NameKind::everyday, key); !found.empty()) return *found.front();
  Strings ids;
  for (const Product& product : products_) ids.push_back(product.id);
  throw Error(fmt::format("unknown component '{}'{}; `gpuvet check --list` names them all", shorten(name, 80),
                          suggestion(name, ids)));
}

}  // namespace gpuvet
