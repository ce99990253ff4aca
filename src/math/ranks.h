#ifndef BAYESIEVE_MATH_RANKS_H
#define BAYESIEVE_MATH_RANKS_H

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cstddef>
#include <functional>
#include <vector>

namespace bayesieve {

struct IndexedValue {
  double value;
  std::size_t index;

  bool operator<(const IndexedValue& other) const { return value < other.value; }
};

inline void sort_by_value(std::vector<IndexedValue>& items) {
  boost::sort::pdqsort_branchless(items.begin(), items.end(), std::less<>());
}

// Calls `visit(first, end)` for each range of equal values in the sorted `items`.
template <typename Visit>
void visit_ties(const std::vector<IndexedValue>& items, Visit visit) {
  const std::size_t size = items.size();
  for (std::size_t first = 0, end = 1; first < size; ++end) {
    if (end < size && items[end].value == items[first].value) continue;
    visit(first, end);
    first = end;
  }
}

}  // namespace bayesieve

#endif
