// Rcpp gives the R condition the qualified name of the exception's class, which R code catches.
#ifndef BAYESIEVE_MIXTURE_ERRORS_H
#define BAYESIEVE_MIXTURE_ERRORS_H

#include <cstddef>
#include <stdexcept>

namespace bayesieve::mixture {

class ComponentLimitError : public std::runtime_error {
 public:
  ComponentLimitError()
      : std::runtime_error("The data need more mixture components than the limit allows.") {}
};

// Each component has a column of all the rows, and together they may take 256 MiB.
inline void check_component_count(std::size_t component_count, std::size_t row_count) {
  if (component_count * row_count > 1U << 25U) throw ComponentLimitError();
}

class NegligibleMassError : public std::runtime_error {
 public:
  NegligibleMassError()
      : std::runtime_error("The prior puts negligible mass near some of the observations.") {}
};

}  // namespace bayesieve::mixture

#endif
