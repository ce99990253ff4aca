#include <chrono>

#include "families/family.h"
#include "glue.h"
#include "nets/local_search.h"
#include "nets/packing.h"
#include "nets/triangle_inequality.h"

namespace families = bayesieve::families;
namespace glue = bayesieve::glue;
namespace nets = bayesieve::nets;
using bayesieve::integrals::Values;

namespace {

nets::Region read_region(const Rcpp::List& geometry) {
  const Rcpp::NumericMatrix limits = geometry["bounds"];
  const Rcpp::NumericMatrix supports = geometry["ranges"];
  const Rcpp::IntegerVector parameter_indices = geometry["positions"];
  std::vector<nets::Coordinate> coordinates;
  coordinates.reserve(limits.ncol());
  for (int j = 0; j < limits.ncol(); ++j) {
    coordinates.push_back({static_cast<std::size_t>(parameter_indices[j] - 1),
                           {limits(0, j), limits(1, j)},
                           {{supports(0, j), supports(1, j)}, false},
                           limits(0, j) == supports(0, j) || limits(1, j) == supports(1, j)});
  }
  nets::Region::SubsetPredicate predicate;
  if (Rf_isFunction(geometry["contains"]) != 0) {
    predicate = [callback = Rcpp::as<Rcpp::Function>(geometry["contains"])](
                    const nets::Parameters& theta) { return Rcpp::as<bool>(callback(theta)); };
  }
  return {coordinates, Rcpp::as<Values>(geometry["theta"]), geometry["simplex_total"], predicate};
}

// The field `density` is an R function or the name of a built-in family.
nets::Metric read_metric(const Rcpp::List& geometry) {
  const bayesieve::SupportTransform transform = {glue::read_interval(geometry["support"]),
                                                 geometry["is_integer"]};
  const bayesieve::simd::Routines& routines = glue::select_routines(geometry["portable"]);
  if (Rf_isFunction(geometry["density"]) != 0) {
    const auto log_density = [callback = Rcpp::as<Rcpp::Function>(geometry["density"])](
                                 const Values& x, const nets::Parameters& theta) {
      return glue::read_log_densities(callback(x, theta), x.size());
    };
    return {log_density, nullptr, transform, routines, Rcpp::checkUserInterrupt};
  }
  const families::Family& family = families::get_family(Rcpp::as<std::string>(geometry["density"]));
  const auto log_density = [&family, &routines](Values x, const nets::Parameters& theta) {
    family.apply_log_density(theta, x, routines);
    return x;
  };
  return {log_density, family.compute_log_affinity, transform, routines, Rcpp::checkUserInterrupt};
}

struct ParameterSpace {
  explicit ParameterSpace(const Rcpp::List& geometry)
      : region(read_region(geometry)),
        metric(read_metric(geometry)),
        points(region, metric, geometry["non_monotone_distance"]) {}

  // One point for each row of `theta`.
  std::vector<nets::NetPoint> read_points(const Rcpp::NumericMatrix& theta) {
    const auto read_row = glue::make_row_reader(theta);
    std::vector<nets::NetPoint> rows(theta.nrow());
    for (std::size_t i = 0; i < rows.size(); ++i)
      rows[i] = region.make_point_from_parameters(read_row(i));
    return rows;
  }

  nets::Region region;
  nets::Metric metric;
  nets::PointSet points;
};

std::vector<int> convert_to_one_based(const std::vector<std::size_t>& indices) {
  std::vector<int> one_based(indices.begin(), indices.end());
  for (int& index : one_based) ++index;
  return one_based;
}

}  // namespace

// Hellinger distances between pairs of rows of `theta`, given by one-based indices.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_compute_pair_distances(const Rcpp::List& geometry,
                                               const Rcpp::NumericMatrix& theta,
                                               const std::vector<int>& first_rows,
                                               const std::vector<int>& second_rows) {
  ParameterSpace space(geometry);
  const std::vector<nets::NetPoint> points = space.read_points(theta);
  Values distances(first_rows.size());
  for (std::size_t i = 0; i < distances.size(); ++i) {
    distances[i] = space.metric.compute_distance(points.at(first_rows[i] - 1),
                                                 points.at(second_rows.at(i) - 1));
  }
  return distances;
}

// Each row of `fractions` is a position in the box, scaled to the unit cube. Its result is the
// volume of the box and then its side lengths under the local metric, or zeros outside the subset.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_estimate_box_sizes(const Rcpp::List& geometry,
                                           const Rcpp::NumericMatrix& fractions,
                                           double step_distance) {
  ParameterSpace space(geometry);
  const nets::Vector widths = space.region.compute_widths();
  Rcpp::NumericMatrix sizes(fractions.nrow(), fractions.ncol() + 1);
  for (int i = 0; i < fractions.nrow(); ++i) {
    nets::Vector position = space.region.get_lower_corner();
    for (int j = 0; j < fractions.ncol(); ++j) position[j] += fractions(i, j) * widths[j];
    const nets::NetPoint point = space.region.make_point(position);
    if (!space.region.is_in_subset(point)) continue;
    const nets::LocalMetric local_metric = space.points.build_local_metric(point, step_distance);
    sizes(i, 0) = local_metric.compute_volume_element();
    for (int j = 0; j < fractions.ncol(); ++j) {
      sizes(i, 0) *= widths[j];
      sizes(i, j + 1) = widths[j] * local_metric.approximate_distance(nets::make_unit_vector(j));
    }
  }
  return sizes;
}

// `endpoints` has a column for each interval.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_pack_intervals(const Rcpp::List& geometry,
                                       const Rcpp::NumericMatrix& endpoints, double eps) {
  ParameterSpace space(geometry);
  std::vector<bayesieve::Interval> intervals(endpoints.ncol());
  for (int i = 0; i < endpoints.ncol(); ++i) intervals[i] = {endpoints(0, i), endpoints(1, i)};
  return nets::pack_intervals(space.region, space.metric, intervals, eps);
}

// Returns a row of free parameters for each point.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_cover_region(const Rcpp::List& geometry, double spacing,
                                     double covering_radius, double max_point_count) {
  ParameterSpace space(geometry);
  nets::cover_region(space.points, spacing, covering_radius,
                     static_cast<std::size_t>(max_point_count));
  Rcpp::NumericMatrix theta(static_cast<int>(space.points.size()),
                            static_cast<int>(space.region.get_dimension()));
  for (int i = 0; i < theta.nrow(); ++i) {
    for (int j = 0; j < theta.ncol(); ++j)
      theta(i, j) = space.region.get_free_parameter(space.points[i], j);
  }
  return theta;
}

// For each row of `targets`, the minimum Kullback-Leibler divergence to it from a point of `net`.
// `excludes_self` omits the net points within eps / 2, for targets that are themselves in the net.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_compute_min_divergences(const Rcpp::List& geometry,
                                                const Rcpp::NumericMatrix& net,
                                                const Rcpp::NumericMatrix& targets, double eps,
                                                bool excludes_self) {
  ParameterSpace space(geometry);
  for (nets::NetPoint& point : space.read_points(net)) {
    const nets::LocalMetric local_metric = space.points.build_local_metric(point);
    space.points.add_point(std::move(point), local_metric);
  }
  const bayesieve::Interval distance_range = {excludes_self ? eps / 2 : 0, 2.1 * eps};
  Values divergences;
  for (const nets::NetPoint& target : space.read_points(targets))
    divergences.push_back(space.points.compute_min_divergence(target, distance_range));
  return divergences;
}

// Returns the one-based `indices`, and the bound `upper` on the size of a maximum set.
// Unlike `timeout_seconds`, `max_branch_count` gives the same result on every machine. A search
// that `is_local` counts moves as branches, and gives no useful bound.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_find_max_dispersed_set(const Rcpp::NumericMatrix& distances, double eps,
                                      double timeout_seconds, double max_branch_count,
                                      bool is_local) {
  const auto start_time = std::chrono::steady_clock::now();
  double branch_count = 0;
  const auto is_adjacent = [&](std::size_t i, std::size_t j) {
    return distances(j, i) < eps * (1 - nets::kDistanceTolerance);
  };
  const auto should_stop = [&] {
    Rcpp::checkUserInterrupt();
    branch_count += nets::kBranchesPerStopCheck;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_time;
    return branch_count > max_branch_count || elapsed.count() > timeout_seconds;
  };
  const auto count = static_cast<std::size_t>(distances.nrow());
  const nets::IndependentSet set =
      is_local
          ? nets::IndependentSet{nets::search_independent_sets(count, is_adjacent, should_stop),
                                 count}
          : nets::find_max_independent_set(count, is_adjacent, should_stop);
  return Rcpp::List::create(Rcpp::Named("indices") = convert_to_one_based(set.vertices),
                            Rcpp::Named("upper") = static_cast<double>(set.upper_bound));
}

// The one-based indices of three points that violate the triangle inequality, or an empty vector.
// [[Rcpp::export(rng = false)]]
std::vector<int> cpp_find_triangle_violation(const Rcpp::NumericMatrix& distances,
                                             double tolerance) {
  return convert_to_one_based(nets::find_triangle_violation(distances.begin(), distances.nrow(),
                                                            tolerance, Rcpp::checkUserInterrupt));
}
