#include "draws.h"

#include <algorithm>

namespace bayesieve::mixture::joint {
namespace {

// Replaces log weights by normalised weights, and returns the log of their sum.
template <typename Weights>
double normalise_log_weights(Weights& weights) {
  const double maximum = *std::max_element(weights.begin(), weights.end());
  double total = 0;
  for (double& weight : weights) {
    weight = std::exp(weight - maximum);
    total += weight;
  }
  for (double& weight : weights) weight /= total;
  return maximum + std::log(total);
}

// The result's weight is the log of the component's weight times the density of the `given` values.
WeightedStudent condition_component(const WeightedStudent& component, const Row& row,
                                    const std::vector<int>& given,
                                    const std::vector<int>& columns) {
  const Student& student = component.student;
  const MatrixXd& covariance = student.covariance.get_matrix();
  const PositiveMatrix given_covariance(select_entries(covariance, given, given));
  const VectorXd scores = multiply_vector(
      given_covariance.get_whitening(),
      select_entries(row.values, given, {0}) - select_entries(student.mean, given, {0}));
  const MatrixXd slopes = multiply_matrices(select_entries(covariance, columns, given),
                                            given_covariance.get_whitening().transpose());
  PrecisionWeights weights = student.precision_weights;
  for (std::size_t j = 0; j < weights.size(); ++j) {
    weights[j] =
        std::log(weights[j]) + (static_cast<double>(given.size()) * std::log(kPrecisions[j]) -
                                kPrecisions[j] * scores.squaredNorm()) /
                                   2;
  }
  double log_weight = std::log(component.weight) + normalise_log_weights(weights) -
                      given_covariance.get_log_determinant() / 2;
  for (Index factor = 0; factor < row.levels.size(); ++factor) {
    if (row.levels[factor] >= 0) log_weight += std::log(student.probabilities[row.levels[factor]]);
  }
  return {
      log_weight,
      {select_entries(student.mean, columns, {0}) + multiply_vector(slopes, scores),
       PositiveMatrix(select_entries(covariance, columns, columns) - compute_outer_square(slopes)),
       weights, student.probabilities}};
}

std::vector<int> list_values(const Row& row, bool is_missing) {
  std::vector<int> columns;
  for (int j = 0; j < row.values.size(); ++j) {
    if (std::isnan(row.values[j]) == is_missing) columns.push_back(j);
  }
  return columns;
}

}  // namespace

Index compute_packed_size(Index dimension, Index level_count) {
  return 1 + static_cast<Index>(kPrecisions.size()) + dimension * (dimension + 3) / 2 + level_count;
}

void append_component(const WeightedStudent& component, std::vector<double>& packed) {
  const Student& student = component.student;
  const auto append = [&](const double* values, Index count) {
    packed.insert(packed.end(), values, values + count);
  };
  const Index size = student.mean.size();
  packed.push_back(component.weight);
  append(student.precision_weights.data(), kPrecisions.size());
  append(student.mean.data(), size);
  for (Index j = 0; j < size; ++j)
    append(student.covariance.get_matrix().data() + j * (size + 1), size - j);
  append(student.probabilities.data(), student.probabilities.size());
}

WeightedStudent read_component(const double* packed, Index dimension, Index level_count) {
  const auto read = [&](double* values, Index count) {
    std::copy_n(packed, count, values);
    packed += count;
  };
  WeightedStudent component = {0, {VectorXd(dimension), {}, {}, VectorXd(level_count)}};
  MatrixXd covariance(dimension, dimension);
  read(&component.weight, 1);
  read(component.student.precision_weights.data(), kPrecisions.size());
  read(component.student.mean.data(), dimension);
  for (Index j = 0; j < dimension; ++j) read(&covariance(j, j), dimension - j);
  read(component.student.probabilities.data(), level_count);
  component.student.covariance = PositiveMatrix(covariance);
  return component;
}

VectorXd evaluate_mixture(const Mixture& mixture, const Terms& terms) {
  const std::vector<Index>& rows = terms.get_source_rows();
  const auto size = static_cast<Index>(rows.size());
  Column column = terms.create_column();
  VectorXd sums = VectorXd::Zero(size);
  for (const WeightedStudent& component : mixture) {
    terms.fill_column(component.student, column);
    sums += component.weight * Eigen::Map<const VectorXd>(column.data(), size);
  }
  VectorXd densities(terms.get_source_row_count());
  for (Index index = 0; index < size; ++index) densities[rows[index]] = sums[index];
  return densities;
}

Mixture condition_mixture(const Mixture& mixture, const Row& row, const std::vector<int>& columns) {
  const std::vector<int> given = list_values(row, false);
  Mixture result;
  std::vector<double> weights;
  for (const WeightedStudent& component : mixture) {
    result.push_back(condition_component(component, row, given, columns));
    weights.push_back(result.back().weight);
  }
  normalise_log_weights(weights);
  for (std::size_t k = 0; k < result.size(); ++k) result[k].weight = weights[k];
  return result;
}

std::vector<int> list_missing_values(const Row& row) { return list_values(row, true); }

void sample_missing_entries(const Mixture& conditional, const Factors& factors, Row& row,
                            Random& random) {
  std::vector<double> weights;
  for (const WeightedStudent& component : conditional) weights.push_back(component.weight);
  const Student& student = conditional[random.sample_categorical(weights)].student;
  const double sd =
      1 / std::sqrt(kPrecisions[random.sample_categorical(student.precision_weights)]);
  const VectorXd values =
      student.mean + sd * multiply_vector(student.covariance.get_root(),
                                          sample_normals(student.mean.size(), random));
  Index position = 0;
  for (const int column : list_missing_values(row)) row.values[column] = values[position++];
  for (Index factor = 0; factor < row.levels.size(); ++factor) {
    if (row.levels[factor] >= 0) continue;
    const auto [first, count] = factors[factor];
    weights.assign(student.probabilities.data() + first,
                   student.probabilities.data() + first + count);
    row.levels[factor] = static_cast<int>(first + random.sample_categorical(weights));
  }
}

}  // namespace bayesieve::mixture::joint
