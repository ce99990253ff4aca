// The Kernel interface: the family of the mixture's components, the base measure on its parameters,
// and the proposals that depend on their geometry.
//
// An object is the kernel at one value of its hyperparameters, and is cheap to copy. State and the
// moves take its type as a template parameter, and need the members below. All densities and
// Jacobians are with respect to the same coordinates of Parameters.
//
// State (state.h):
//   Parameters, Distribution   one component's parameters, and the form in which it is evaluated
//   Terms                      the data, with get_likelihood() and create_column()
//   build_distribution(parameters)
//   is_local(terms)            whether a component may reach only some rows
//   fill_column(distribution, terms, column, ...), which returns the RowRanges that it wrote
//   compute_log_base_density(parameters)
//   compute_log_hyperprior(inverse_temperature)
//
// Moves on one component (component_moves.h):
//   sample_base(random)
//   propose_step(parameters, step_size, random)   symmetric
//   sample_near_data(terms, random), if terms.has_proposal_locations()
//   compute_log_near_data_density(parameters, distribution, terms, column)
//
// Moves on a pair (pair_moves.h):
//   Pair                                          a KernelPair
//   compute_overlap(distribution, distribution)   positive
//   merge_pair(first, second, fractions)
//   propose_split(parameters, fractions, random), and compute_log_split_density(pair)
//   propose_reshape(pair, fractions, step_size, random)   symmetric in the shape
//
// Moves on the hyperparameters (hyperparameter_moves.h):
//   kHyperparameterCount
//   HyperparameterSampler(kernel, parameters), whose update_hyperparameter(index, random) is
//     reversible given those components, and whose get_kernel() gives the result
//   propose_rescaling(effective_size, random)     symmetric; the result has the new `kernel`, the
//     map transform_parameters(parameters), and its `log_jacobian`
#ifndef BAYESIEVE_MIXTURE_KERNELS_KERNEL_H
#define BAYESIEVE_MIXTURE_KERNELS_KERNEL_H

#include <array>

namespace bayesieve::mixture {

// How the weight of a pair is divided. The two sum to one.
struct WeightFractions {
  double first;
  double second;
};

// Two components in two coordinate systems: as `parts`, and as the one component with the same
// moments together with a `shape`.
template <typename Parameters, typename Shape>
struct KernelPair {
  Parameters merged;
  Shape shape;
  std::array<Parameters, 2> parts;
  // Of the map from `merged` and `shape` to `parts`.
  double log_jacobian;
};

}  // namespace bayesieve::mixture

#endif
