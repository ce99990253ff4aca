#include "special_functions.h"

#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>

namespace bayesieve {
namespace {

namespace policies = boost::math::policies;

// Errors give NaN or infinity, not exceptions. Long double is slow, and differs between platforms.
using Policy = policies::policy<
    policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
    policies::pole_error<policies::ignore_error>, policies::overflow_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>>;

}  // namespace

// Boost returns NaN at the pole, where a parameter at its bound needs the limit.
double compute_log_gamma(double x) { return x == 0 ? HUGE_VAL : boost::math::lgamma(x, Policy()); }

double compute_trigamma(double x) { return x == 0 ? HUGE_VAL : boost::math::trigamma(x, Policy()); }

}  // namespace bayesieve
