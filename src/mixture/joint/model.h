#ifndef BAYESIEVE_MIXTURE_JOINT_MODEL_H
#define BAYESIEVE_MIXTURE_JOINT_MODEL_H

#include "../kernels/student_kernel.h"
#include "../state.h"
#include "../weights/pitman_yor_process.h"
#include "terms.h"

namespace bayesieve::mixture::joint {

// A Pitman-Yor mixture of Student kernels, and its data.
struct Model {
  Terms terms;
  PitmanYorProcess::Prior weight_prior;
  StudentKernel::Prior kernel_prior;
};

using JointState = State<PitmanYorProcess, StudentKernel>;
using JointComponent = Component<StudentKernel>;
using JointParameters = ComponentParameters<StudentKernel>;

inline Statistics compute_statistics(const JointState& state, const JointComponent& component,
                                     const Column& mixture) {
  return state.get_terms().compute_statistics(component.distribution, component.weight,
                                              component.column, mixture);
}

}  // namespace bayesieve::mixture::joint

#endif
