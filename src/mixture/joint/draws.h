// Stored draws of a joint mixture, and the distributions that follow from them.
#ifndef BAYESIEVE_MIXTURE_JOINT_DRAWS_H
#define BAYESIEVE_MIXTURE_JOINT_DRAWS_H

#include <vector>

#include "terms.h"

namespace bayesieve::mixture::joint {

struct WeightedStudent {
  double weight;
  Student student;
};

using Mixture = std::vector<WeightedStudent>;

// A packed component is its weight, its precision weights, its mean, the lower triangle of its
// covariance by columns, and its probabilities. This layout is part of the fit format.
Index compute_packed_size(Index dimension, Index level_count);
void append_component(const WeightedStudent& component, std::vector<double>& packed);
WeightedStudent read_component(const double* packed, Index dimension, Index level_count);

// The density at each row of the table that `terms` holds.
VectorXd evaluate_mixture(const Mixture& mixture, const Terms& terms);

// One row of a Table.
struct Row {
  VectorXd values;
  Eigen::VectorXi levels;
};

// The distribution of the numeric `columns` given the observed entries of `row`. The factors keep
// all their levels.
Mixture condition_mixture(const Mixture& mixture, const Row& row, const std::vector<int>& columns);

std::vector<int> list_missing_values(const Row& row);

// Fills the missing entries of `row`, given the `conditional` distribution of those.
void sample_missing_entries(const Mixture& conditional, const Factors& factors, Row& row,
                            Random& random);

}  // namespace bayesieve::mixture::joint

#endif
