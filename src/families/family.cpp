#include "family.h"

#include <array>
#include <stdexcept>
#include <string>

#include "affinities.h"
#include "continuous.h"
#include "discrete.h"

namespace bayesieve::families {
namespace {

// Adapts a log density that calls no SIMD routine to the signature in Family.
template <void (*ApplyLogDensity)(const Parameters&, Values&)>
void ignore_routines(const Parameters& theta, Values& x, const simd::Routines& /*routines*/) {
  ApplyLogDensity(theta, x);
}

constexpr std::array<Family, 16> kFamilies = {{
    {"norm", ignore_routines<apply_normal_log_density>, compute_normal_information,
     compute_normal_log_affinity},
    {"lnorm", ignore_routines<apply_lognormal_log_density>, compute_normal_information,
     compute_normal_log_affinity},
    {"exp", ignore_routines<apply_exponential_log_density>, compute_exponential_information,
     compute_exponential_log_affinity},
    {"gamma", ignore_routines<apply_gamma_rate_log_density>, compute_gamma_rate_information,
     compute_gamma_rate_log_affinity},
    {"gamma_scale", ignore_routines<apply_gamma_scale_log_density>, compute_gamma_scale_information,
     compute_gamma_scale_log_affinity},
    {"beta", ignore_routines<apply_beta_log_density>, compute_beta_information,
     compute_beta_log_affinity},
    {"weibull", apply_weibull_log_density, compute_weibull_information, nullptr},
    {"cauchy", apply_cauchy_log_density, compute_cauchy_information, nullptr},
    {"logis", apply_logistic_log_density, compute_logistic_information, nullptr},
    {"t", apply_student_log_density, compute_student_information, nullptr},
    {"pois", ignore_routines<apply_poisson_log_density>, compute_poisson_information,
     compute_poisson_log_affinity},
    {"binom", ignore_routines<apply_binomial_log_density>, compute_binomial_information,
     compute_multinomial_log_affinity},
    {"geom", ignore_routines<apply_geometric_log_density>, compute_geometric_information,
     compute_geometric_log_affinity},
    {"nbinom", ignore_routines<apply_nbinom_prob_log_density>, compute_nbinom_prob_information,
     nullptr},
    {"nbinom_mu", ignore_routines<apply_nbinom_mean_log_density>, compute_nbinom_mean_information,
     nullptr},
    {"multinom", ignore_routines<apply_multinomial_log_density>, compute_multinomial_information,
     compute_multinomial_log_affinity},
}};

}  // namespace

const Family& get_family(std::string_view name) {
  for (const Family& family : kFamilies) {
    if (family.name == name) return family;
  }
  throw std::invalid_argument("No built-in family is named \"" + std::string(name) + "\".");
}

}  // namespace bayesieve::families
