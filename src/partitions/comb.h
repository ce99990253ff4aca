// A random comb of level N: of the 2 N^2 equal cells of [0, 1], the density is 2 on N^2 (the
// teeth), which include all that contain data. The cells may be too many to store, so the number of
// teeth in an interval is found by bisection, from random streams keyed by the interval.
#ifndef BAYESIEVE_PARTITIONS_COMB_H
#define BAYESIEVE_PARTITIONS_COMB_H

#include <cstdint>
#include <vector>

#include "../summaries/quantity.h"

namespace bayesieve::partitions {

class Comb {
 public:
  // `data` must be sorted.
  Comb(const std::vector<double>& data, double level, std::uint64_t key);

  double evaluate_quantity(Quantity quantity, double point) const;

 private:
  struct ToothCounts {
    double before;
    double within;
  };

  double find_cell(double point) const;
  // The number of teeth before `cell`, and within it (zero or one).
  ToothCounts count_teeth(double cell) const;

  double tooth_count_;
  std::uint64_t key_;
  std::vector<double> occupied_cells_;
};

}  // namespace bayesieve::partitions

#endif
