// Rank-normalised split R-hat and bulk effective sample size (Vehtari, Gelman, Simpson, Carpenter
// and Buerkner, 2021). They match the posterior package, whose versions take longer than a small
// fit.
#ifndef BAYESIEVE_SAMPLING_DIAGNOSTICS_H
#define BAYESIEVE_SAMPLING_DIAGNOSTICS_H

#include <cstddef>
#include <vector>

#include "../math/ranks.h"

namespace bayesieve {

struct Diagnosis {
  double ess;
  double rhat;
};

class Diagnostics {
 public:
  Diagnostics(std::size_t chain_count, std::size_t chain_length);

  // `values` holds the chains consecutively. Fewer than 12 draws a chain, or constant ones, give
  // NaN.
  Diagnosis operator()(const std::vector<double>& values) const;

 private:
  std::vector<double> compute_normal_scores(const std::vector<IndexedValue>& items) const;

  std::size_t chain_count_;
  std::size_t chain_length_;
  std::vector<double> scores_by_rank_;
};

}  // namespace bayesieve

#endif
