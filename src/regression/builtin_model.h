// Rows of any built-in family, with a predictor for each free parameter.
#ifndef BAYESIEVE_REGRESSION_BUILTIN_MODEL_H
#define BAYESIEVE_REGRESSION_BUILTIN_MODEL_H

#include "../families/family.h"
#include "row_model.h"

namespace bayesieve::regression {

// The link is the identity on the line, the log on a half line that has a `lower` bound, and the
// logit between two bounds.
struct ParameterLink {
  int parameter_index;
  double lower;
  double upper;
};

// `theta` holds the fixed parameters. Each response must be a complete value.
std::unique_ptr<RowModel> create_builtin_model(const families::Family& family,
                                               families::Parameters theta,
                                               std::vector<ParameterLink> links,
                                               std::vector<Response> responses, VectorXd steps,
                                               const simd::Routines& routines);

}  // namespace bayesieve::regression

#endif
