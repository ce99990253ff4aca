#include "metric.h"

#include <numeric>
#include <stdexcept>

#include "../math/integrals/adaptive_quadrature.h"
#include "../math/integrals/divergence.h"

namespace bayesieve::nets {
namespace {

constexpr std::size_t kCostPerPoll = 100000;
constexpr std::size_t kMaxCacheSize = 8192;

}  // namespace

using integrals::Values;

Metric::Metric(integrals::ParametricLogDensity log_density, LogAffinity log_affinity,
               SupportTransform support_transform, const simd::Routines& routines, Poll poll)
    : log_density_(std::move(log_density)),
      log_affinity_(log_affinity),
      support_transform_(support_transform),
      routines_(&routines),
      poll_(std::move(poll)) {}

void Metric::poll_periodically(std::size_t cost) {
  cost_since_poll_ += cost;
  if (cost_since_poll_ < kCostPerPoll) return;
  cost_since_poll_ = 0;
  poll_();
}

integrals::LogDensity Metric::bind_log_density(const NetPoint& point) const {
  return [this, &point](const Values& x) { return log_density_(x, point.theta); };
}

const Values& Metric::get_sqrt_terms(const NetPoint& point) {
  const auto [entry, is_new] = sqrt_terms_by_id_.try_emplace(point.id);
  if (!is_new || !rule_) return entry->second;
  poll_periodically(100);
  Values terms = rule_->compute_log_terms(bind_log_density(point));
  terms.resize(simd::pad_size(terms.size()), -HUGE_VAL);
  for (double& term : terms) term = std::max(term / 2, -300.0);
  routines_->apply_exp(terms.data(), terms.size());
  if (std::abs(routines_->compute_dot_product(terms.data(), terms.data(), terms.size()) - 1) < 1e-9)
    entry->second = std::move(terms);
  return entry->second;
}

bool Metric::prepare_rule(const NetPoint& a, const NetPoint& b) {
  const auto integrates_both = [&] {
    return !get_sqrt_terms(a).empty() && !get_sqrt_terms(b).empty();
  };
  if (sqrt_terms_by_id_.size() > kMaxCacheSize) sqrt_terms_by_id_.clear();
  if (integrates_both()) return true;
  if (rule_point_id_ == a.id) return false;
  rule_point_id_ = a.id;
  sqrt_terms_by_id_.clear();
  rule_.reset();
  const integrals::LogDensity log_density = bind_log_density(a);
  integration_transform_ =
      integrals::find_integration_transform(log_density, support_transform_, {});
  if (!integration_transform_) return false;
  const integrals::IntegrationTransform& transform = *integration_transform_;
  const Values edges =
      integrals::trim_edges(transform, integrals::build_initial_edges(transform), log_density);
  rule_.emplace(transform, Values(edges.begin(), edges.end() - 1),
                Values(edges.begin() + 1, edges.end()));
  return integrates_both();
}

double Metric::compute_distance(const NetPoint& a, const NetPoint& b) {
  poll_periodically(1);
  if (log_affinity_ != nullptr)
    return std::sqrt(std::max(-2 * std::expm1(log_affinity_(a.theta, b.theta)), 0.0));
  if (prepare_rule(a, b)) {
    const Values& first = get_sqrt_terms(a);
    const auto square_difference = [](double x, double y) { return (x - y) * (x - y); };
    return std::sqrt(std::transform_reduce(first.begin(), first.end(), get_sqrt_terms(b).begin(),
                                           0.0, std::plus<>(), square_difference));
  }
  poll_periodically(1000);
  const integrals::Divergence divergence = integrals::integrate_divergence(
      bind_log_density(a), bind_log_density(b), 0.5, support_transform_, {});
  if (!(std::abs(divergence.first_mass - 1) < 1e-4 &&
        std::abs(divergence.second_mass - 1) < 1e-4)) {
    throw std::domain_error("A density in the parameter space does not integrate to one.");
  }
  return std::sqrt(2 * divergence.value);
}

double Metric::compute_kl_divergence(const NetPoint& a, const NetPoint& b) {
  poll_periodically(100);
  if (support_transform_.is_discrete || !prepare_rule(a, b)) {
    const integrals::Divergence divergence = integrals::integrate_divergence(
        bind_log_density(a), bind_log_density(b), 1, support_transform_, {});
    return divergence.value;
  }
  const Values& first = get_sqrt_terms(a);
  const Values& second = get_sqrt_terms(b);
  double total = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    total += second[i] * second[i] + first[i] * first[i] * (2 * std::log(first[i] / second[i]) - 1);
  }
  return total;
}

}  // namespace bayesieve::nets
