// A stored draw is its hyperparameters, and then a weight, a mean and an sd for each component.
#ifndef BAYESIEVE_MIXTURE_UNIVARIATE_DRAWS_H
#define BAYESIEVE_MIXTURE_UNIVARIATE_DRAWS_H

#include <cstddef>
#include <vector>

#include "../../simd/routines.h"
#include "../../summaries/quantity.h"

namespace bayesieve::mixture::univariate {

constexpr std::size_t kStoredHyperparameterCount = 5;
constexpr std::size_t kValuesPerComponent = 3;

struct WeightedNormal {
  double weight;
  simd::Normal normal;
};

inline void append_component(const WeightedNormal& component, std::vector<double>& values) {
  values.insert(values.end(), {component.weight, component.normal.mean, component.normal.sd});
}

struct DrawView {
  const double* values;
  std::size_t size;

  bool has_valid_size() const {
    return size > kStoredHyperparameterCount &&
           (size - kStoredHyperparameterCount) % kValuesPerComponent == 0;
  }
  std::size_t get_component_count() const {
    return (size - kStoredHyperparameterCount) / kValuesPerComponent;
  }
  WeightedNormal get_component(std::size_t index) const {
    const double* start = values + kStoredHyperparameterCount + kValuesPerComponent * index;
    return {start[0], {start[1], start[2]}};
  }
};

// Evaluates `draw` at `points`, whose size is padded, and resizes `values` to hold the result. For
// a tail probability it also adds the density to `densities`, unless that is null.
void evaluate_draw(DrawView draw, Quantity quantity, const std::vector<double>& points,
                   const simd::Routines& routines, std::vector<double>& values,
                   double* densities = nullptr);

}  // namespace bayesieve::mixture::univariate

#endif
