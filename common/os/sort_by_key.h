#pragma once

#include <algorithm>
#include <utility>
#include <vector>

namespace gpuvet {

// A stable sort for items that are costly to move or to compare: each key is made once, and each item moves once.
// A key may refer to its item.
template <typename Item, typename KeyOf>
void sort_by_key(std::vector<Item>& items, const KeyOf& key_of) {
  if (items.size() < 2) return;
  std::vector<std::pair<decltype(key_of(items[0])), std::size_t>> order;
  order.reserve(items.size());
  for (const Item& item : items) order.emplace_back(key_of(item), order.size());
  std::sort(order.begin(), order.end());
  for (std::size_t start = 0; start < order.size(); ++start) {
    if (order[start].second == start) continue;
    Item displaced = std::move(items[start]);
    std::size_t place = start;
    for (; order[place].second != start; place = std::exchange(order[place].second, place))
      items[place] = std::move(items[order[place].second]);
    items[place] = std::move(displaced);
    order[place].second = place;
  }
}

}  // namespace gpuvet
