// The likelihood of a step density on [0, 1], as a function of the masses of its cells.
#ifndef BAYESIEVE_PARTITIONS_STEP_LIKELIHOOD_H
#define BAYESIEVE_PARTITIONS_STEP_LIKELIHOOD_H

#include <cstddef>
#include <vector>

#include "../data/likelihood_term.h"

namespace bayesieve::partitions {

// Tempered terms on [0, 1]. Those of truncation have negative weights.
using Terms = std::vector<LikelihoodTerm>;

class StepLikelihood {
 public:
  StepLikelihood(const Terms& terms, const std::vector<double>& edges);

  // Relative to the uniform density. NaN if the probability of a term underflows, so that a move to
  // or from that state is rejected.
  double compute_log_likelihood(const std::vector<double>& log_masses);
  // The gradient with respect to the log masses, which is the expected weight in each cell.
  const std::vector<double>& compute_expected_counts(const std::vector<double>& masses);

 private:
  // A term that covers these fractions of two different cells, and all cells between them.
  struct Span {
    std::size_t first;
    std::size_t last;
    double first_fraction;
    double last_fraction;
    double weight;
  };

  void accumulate_masses(const std::vector<double>& masses);
  double compute_probability(const Span& span, const std::vector<double>& masses) const;

  // The total weight of the terms that lie within each cell.
  std::vector<double> counts_;
  double log_constant_ = 0;
  std::vector<Span> spans_;
  // By edge.
  std::vector<double> masses_below_;
  std::vector<double> masses_above_;
  std::vector<double> expected_counts_;
};

}  // namespace bayesieve::partitions

#endif
