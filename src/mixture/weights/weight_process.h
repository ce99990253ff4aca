// The WeightProcess interface: the prior on the mixture's weights.
//
// The mixture is sum_k J_k kernel_k / T. The unnormalised weights J_k above a threshold e are a
// Poisson process whose distribution is tilted by a function h of their total (Poisson-Kingman):
//
//   p(J_1, ..., J_K) = Z(e) h(T) prod_k rho(J_k),   T = residual mass + sum_k J_k,
//
// with respect to prod_k d log J_k. So K has no cap, and a move on one component does not rescale
// the others. The residual mass stands for the weights below e, which are not stored.
//
// An object is the process at one value of its hyperparameters, and is cheap to copy. State and the
// moves take its type as a template parameter, and need these members:
//
//   kHyperparameterCount
//   get_min_log_weight()                 log e
//   compute_log_intensity(log_weight)    log rho(J)
//   compute_log_tilt(total_weight)       log h(T)
//   compute_residual_mass()              the part of T below e
//   compute_log_density(large_weights)   log p, at their threshold and with their sum as T
//   sample_log_weight(previous, random)  the next point of the Poisson process below `previous`
//   HyperparameterSampler(process, large_weights), whose update_hyperparameter(index, random) is
//     reversible for the hyperprior times that density, and whose get_process() gives the result
#ifndef BAYESIEVE_MIXTURE_WEIGHTS_WEIGHT_PROCESS_H
#define BAYESIEVE_MIXTURE_WEIGHTS_WEIGHT_PROCESS_H

#include <vector>

namespace bayesieve::mixture {

// All the weights above a threshold.
struct LargeWeights {
  double log_threshold;
  std::vector<double> log_weights;
  double total_weight;
};

}  // namespace bayesieve::mixture

#endif
