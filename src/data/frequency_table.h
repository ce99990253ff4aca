#ifndef BAYESIEVE_DATA_FREQUENCY_TABLE_H
#define BAYESIEVE_DATA_FREQUENCY_TABLE_H

#include <cstddef>
#include <utility>
#include <vector>

#include "../sampling/parallel.h"

namespace bayesieve {

// A non-owning view of distinct values in increasing order, with their total weights.
struct FrequencyTable {
  const double* values;
  const double* weights;
  std::size_t size;
};

// Finite values in increasing order. Values that differ only by rounding error, as 0.1 + 0.2 and
// 0.3 do, count as ties.
class SortedValues {
 public:
  // Null `weights` are all one.
  SortedValues(const double* values, const double* weights, std::size_t size,
               std::size_t thread_count, const Poll& poll);

  std::size_t count_distinct_values() const;

  // Each output has count_distinct_values() elements.
  void aggregate_ties(double* values, double* weights) const;

 private:
  template <typename Visit>
  void visit_distinct_values(Visit visit) const;

  // One of the two is empty.
  std::vector<double> unweighted_;
  std::vector<std::pair<double, double>> weighted_;
};

}  // namespace bayesieve

#endif
