#ifndef BAYESIEVE_DATA_LIKELIHOOD_TERM_H
#define BAYESIEVE_DATA_LIKELIHOOD_TERM_H

namespace bayesieve {

// The term weight * log P(lower < X <= upper), or weight * log f(lower) if the endpoints are equal.
struct LikelihoodTerm {
  double lower;
  double upper;
  double weight;

  bool is_point() const { return lower == upper; }
};

}  // namespace bayesieve

#endif
