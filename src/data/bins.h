#ifndef BAYESIEVE_DATA_BINS_H
#define BAYESIEVE_DATA_BINS_H

#include <cstddef>
#include <vector>

#include "frequency_table.h"

namespace bayesieve {

// The values first to end - 1 of a frequency table. A bin of one value has lower == upper.
struct Bin {
  std::size_t first;
  std::size_t end;
  double lower;
  double upper;
  double weight;
};

// Bisects the range of `table` until each bin is nearly uniform and holds at most
// `max_bin_fraction` of the weight, or less in the tails. Values too sparse for that get a bin
// each. No edge cuts the interval of a rounded value; `rounding_width` is zero for unrounded data.
std::vector<Bin> bin_frequency_table(const FrequencyTable& table, double rounding_width,
                                     double max_bin_fraction);

}  // namespace bayesieve

#endif
