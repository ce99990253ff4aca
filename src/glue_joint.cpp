#include <memory>

#include "glue_draws.h"
#include "glue_matrices.h"
#include "mixture/joint/chain.h"
#include "mixture/joint/clusters.h"
#include "mixture/joint/initial_state.h"

namespace glue = bayesieve::glue;
namespace joint = bayesieve::mixture::joint;
using Eigen::Index;
using Eigen::MatrixXd;
using glue::read_matrix;
using glue::read_vector;

namespace {

joint::Factors read_factors(const Rcpp::IntegerVector& level_counts) {
  joint::Factors factors;
  Index first = 0;
  for (const int count : level_counts) {
    glue::check_fit_integrity(count > 0);
    factors.push_back({first, count});
    first += count;
  }
  return factors;
}

joint::Table read_table(const Rcpp::List& table) {
  const Rcpp::IntegerMatrix levels = table["levels"];
  return {read_matrix(table["values"]), read_matrix(table["variances"]),
          Eigen::Map<const Eigen::MatrixXi>(levels.begin(), levels.nrow(), levels.ncol()),
          read_vector(table["weights"])};
}

// The draws of a posterior. Workers may read them, as that does not call R.
class Draws {
 public:
  explicit Draws(const Rcpp::List& posterior)
      : components_(Rcpp::as<Rcpp::NumericMatrix>(posterior["components"])),
        dimension_(Rcpp::as<int>(posterior["dimension"])),
        factors_(read_factors(posterior["level_counts"])),
        level_count_(factors_.empty() ? 0 : factors_.back().first + factors_.back().count) {
    for (const int count : Rcpp::as<std::vector<int>>(posterior["component_counts"])) {
      glue::check_fit_integrity(count > 0);
      starts_.push_back(starts_.back() + count);
    }
    glue::check_fit_integrity(dimension_ >= 0 && starts_.back() == components_.ncol() &&
                              components_.nrow() ==
                                  joint::compute_packed_size(dimension_, level_count_));
  }

  std::size_t get_size() const { return starts_.size() - 1; }
  const joint::Factors& get_factors() const { return factors_; }

  joint::Mixture read_mixture(std::size_t draw) const {
    joint::Mixture mixture;
    const Index size = joint::compute_packed_size(dimension_, level_count_);
    for (Index k = starts_.at(draw); k < starts_.at(draw + 1); ++k) {
      mixture.push_back(
          joint::read_component(components_.begin() + k * size, dimension_, level_count_));
    }
    return mixture;
  }

  joint::Table read_rows(const Rcpp::List& table) const {
    joint::Table rows = read_table(table);
    glue::check_fit_integrity(rows.values.rows() == dimension_ &&
                              rows.levels.rows() == static_cast<Index>(factors_.size()) &&
                              (rows.levels.array() < static_cast<int>(level_count_)).all());
    return rows;
  }

 private:
  Rcpp::NumericMatrix components_;
  Index dimension_;
  joint::Factors factors_;
  Index level_count_;
  std::vector<Index> starts_ = {0};
};

joint::StudentKernel::Prior read_kernel_prior(const Rcpp::List& settings) {
  const Rcpp::NumericVector location = settings["location"], scale = settings["scale"];
  joint::StudentKernel::Prior prior = {
      {},
      settings["max_log_pooling"],
      settings["shape_degrees"],
      bayesieve::PositiveMatrix(read_matrix(settings["base_covariance"])),
      read_factors(settings["level_counts"]),
      read_vector(settings["level_shapes"]),
      read_matrix(settings["anchors"])};
  for (std::size_t index = 0; index < prior.hyperpriors.size(); ++index) {
    prior.hyperpriors[index] = {location.at(index + 1), scale.at(index + 1), false};
  }
  return prior;
}

}  // namespace

// The first hyperprior is the concentration's.
// [[Rcpp::export(rng = false)]]
SEXP cpp_create_joint_chains(const Rcpp::List& table, const Rcpp::List& settings, double start_seed,
                             const Rcpp::NumericVector& seeds, int thread_count, bool portable) {
  const Rcpp::NumericVector location = settings["location"], scale = settings["scale"];
  const auto model = std::make_shared<const joint::Model>(joint::Model{
      joint::Terms(read_table(table), glue::select_routines(portable)),
      {{location.at(0), scale.at(0), false}, settings["log_weight_floor"], settings["discount"]},
      read_kernel_prior(settings)});
  const joint::JointState start = joint::find_initial_state(
      *model, static_cast<std::uint64_t>(start_seed), thread_count, Rcpp::checkUserInterrupt);
  return glue::create_chain_set(
      seeds, [&](std::uint64_t seed) { return joint::create_chain(model, start, seed); });
}

// A matrix, draws by rows, of densities on the transformed scale.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_evaluate_joint(const Rcpp::List& posterior, const Rcpp::List& table,
                                       int thread_count, bool portable) {
  const Draws draws(posterior);
  const joint::Table rows = draws.read_rows(table);
  const joint::Terms terms(rows, glue::select_routines(portable));
  Rcpp::NumericMatrix result(static_cast<int>(draws.get_size()),
                             static_cast<int>(rows.weights.size()));
  Eigen::Map<MatrixXd> densities(result.begin(), result.nrow(), result.ncol());
  const auto evaluate_batch = [&](std::size_t first, std::size_t end) {
    for (std::size_t draw = first; draw < end; ++draw) {
      densities.row(static_cast<Index>(draw)) =
          joint::evaluate_mixture(draws.read_mixture(draw), terms).transpose();
    }
  };
  bayesieve::run_batches(draws.get_size(), 32, thread_count, evaluate_batch,
                         Rcpp::checkUserInterrupt);
  return result;
}

// The packed components of the numeric `columns`, given the one row of `table`.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_condition_joint(const Rcpp::List& posterior, const Rcpp::List& table,
                                        const std::vector<int>& columns) {
  const Draws draws(posterior);
  const joint::Table rows = draws.read_rows(table);
  std::vector<double> packed;
  for (std::size_t draw = 0; draw < draws.get_size(); ++draw) {
    for (const auto& component : joint::condition_mixture(
             draws.read_mixture(draw), {rows.values.col(0), rows.levels.col(0)}, columns)) {
      joint::append_component(component, packed);
    }
  }
  return packed;
}

// Completes each row of `table` from its zero-based draw. Equal draws should be consecutive.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_complete_joint_rows(const Rcpp::List& posterior, const Rcpp::List& table,
                                   const std::vector<int>& row_draws, double seed) {
  const Draws draws(posterior);
  const joint::Table rows = draws.read_rows(table);
  Rcpp::NumericMatrix values(static_cast<int>(rows.values.rows()),
                             static_cast<int>(rows.values.cols()));
  Rcpp::IntegerMatrix levels(static_cast<int>(rows.levels.rows()), values.ncol());
  bayesieve::Random random(static_cast<std::uint64_t>(seed));
  joint::Mixture mixture;
  for (int index = 0; index < values.ncol(); ++index) {
    if (index == 0 || row_draws.at(index) != row_draws[index - 1]) {
      mixture = draws.read_mixture(row_draws.at(index));
    }
    if (index % 1024 == 0) Rcpp::checkUserInterrupt();
    joint::Row row = {rows.values.col(index), rows.levels.col(index)};
    const bool is_empty = row.values.array().isNaN().all() && (row.levels.array() < 0).all();
    if (is_empty) {
      joint::sample_missing_entries(mixture, draws.get_factors(), row, random);
    } else {
      joint::sample_missing_entries(
          joint::condition_mixture(mixture, row, joint::list_missing_values(row)),
          draws.get_factors(), row, random);
    }
    std::copy_n(row.values.data(), row.values.size(), values.column(index).begin());
    std::copy_n(row.levels.data(), row.levels.size(), levels.column(index).begin());
  }
  return Rcpp::List::create(Rcpp::Named("values") = values, Rcpp::Named("levels") = levels);
}

// A matrix, rows by the clusters of one zero-based `draw`, of each cluster's share of the density.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_compute_joint_memberships(const Rcpp::List& posterior,
                                                  const Rcpp::List& table, int draw,
                                                  double min_prominence, bool portable) {
  const Draws draws(posterior);
  const joint::Table rows = draws.read_rows(table);
  const joint::Terms terms(rows, glue::select_routines(portable));
  const MatrixXd probabilities = joint::compute_memberships(
      draws.read_mixture(draw), draws.get_factors(), min_prominence, terms);
  return glue::wrap_matrix(probabilities);
}
