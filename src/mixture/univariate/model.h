#ifndef BAYESIEVE_MIXTURE_UNIVARIATE_MODEL_H
#define BAYESIEVE_MIXTURE_UNIVARIATE_MODEL_H

#include "../kernels/normal_kernel.h"
#include "../state.h"
#include "../weights/pitman_yor_process.h"
#include "terms.h"

namespace bayesieve::mixture::univariate {

// A Dirichlet process mixture of normals, and its data.
struct Model {
  Terms terms;
  PitmanYorProcess::Prior weight_prior;
  NormalKernel::Prior kernel_prior;
  // The prior is conditioned on at least this much of the mixture lying within the truncation
  // limits.
  double min_observable_fraction;
};

using NormalState = State<PitmanYorProcess, NormalKernel>;
using NormalComponent = Component<NormalKernel>;
using NormalParameters = ComponentParameters<NormalKernel>;

}  // namespace bayesieve::mixture::univariate

#endif
