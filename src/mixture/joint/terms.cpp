#include "terms.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace bayesieve::mixture::joint {
namespace {

using simd::kBlockSize;

// Gauss-Jordan inversion in place, of a small positive definite matrix. It runs for each pattern of
// missing values, so it must not allocate. Returns the determinant.
double invert_matrix(double* matrix, std::size_t size) {
  double determinant = 1;
  for (std::size_t k = 0; k < size; ++k) {
    double* pivot_row = matrix + k * size;
    const double pivot = std::exchange(pivot_row[k], 1);
    determinant *= pivot;
    for (std::size_t j = 0; j < size; ++j) pivot_row[j] /= pivot;
    for (std::size_t i = 0; i < size; ++i) {
      if (i == k) continue;
      const double factor = std::exchange(matrix[i * size + k], 0);
      for (std::size_t j = 0; j < size; ++j) matrix[i * size + j] -= factor * pivot_row[j];
    }
  }
  return determinant;
}

std::vector<std::vector<std::size_t>> list_missing_columns(const MatrixXd& values) {
  std::vector<std::vector<std::size_t>> patterns(values.cols());
  for (Index row = 0; row < values.cols(); ++row) {
    for (Index j = 0; j < values.rows(); ++j) {
      if (std::isnan(values(j, row))) patterns[row].push_back(j);
    }
  }
  return patterns;
}

// The coefficient of each normal term, for a row with `missing_count` missing values.
PrecisionWeights compute_coefficients(const Student& student, std::size_t missing_count) {
  const auto size = static_cast<double>(student.mean.size() - static_cast<Index>(missing_count));
  double factor = std::exp(
      (size * std::log(kPrecisions[0] / (2 * kPi)) - student.covariance.get_log_determinant()) / 2);
  const double growth = std::exp2(size / 2);
  PrecisionWeights coefficients = student.precision_weights;
  for (double& coefficient : coefficients) {
    coefficient *= factor;
    factor *= growth;
  }
  return coefficients;
}

}  // namespace

// One block in which each missing value is its conditional mean. A row's distance from the
// component is then that of its observed values, so the routines for complete rows apply.
class Terms::Imputation {
 public:
  Imputation(const Terms& terms, const Segment& segment, const Student& student)
      : terms_(&terms),
        segment_(&segment),
        student_(&student),
        values_(kBlockSize * terms.dimension_),
        covariances_(kBlockSize * segment.missing_count * segment.missing_count),
        gradient_(segment.missing_count) {}

  simd::RowBlocks impute_block(std::size_t first) {
    first_ = first;
    simd::RowBlocks block = terms_->get_blocks(first, kBlockSize);
    std::copy_n(block.values, values_.size(), values_.begin());
    for (std::size_t row = 0; row < kBlockSize; ++row) {
      update_covariance(row);
      impute_row(row);
    }
    block.values = values_.data();
    return block;
  }

  // The root of the determinant of the row's conditional covariance.
  double get_volume(std::size_t row) const { return volumes_[row]; }

  void add_covariances(const double* counts, MatrixXd& scatter) const {
    const std::size_t size = segment_->missing_count;
    for (std::size_t row = 0; row < kBlockSize; ++row) {
      const std::size_t* columns = get_columns(row);
      for (std::size_t a = 0; a < size; ++a) {
        for (std::size_t b = 0; b < size; ++b) {
          scatter.data()[columns[a] * terms_->dimension_ + columns[b]] +=
              counts[row] * covariances_[(row * size + a) * size + b];
        }
      }
    }
  }

 private:
  const std::size_t* get_columns(std::size_t row) const {
    return &segment_->missing_columns[(first_ + row - segment_->first) * segment_->missing_count];
  }

  void update_covariance(std::size_t row) {
    const std::size_t size = segment_->missing_count;
    const std::size_t* columns = get_columns(row);
    double* covariance = &covariances_[row * size * size];
    if (row > 0 && std::equal(columns, columns + size, get_columns(row - 1))) {
      std::copy_n(covariance - size * size, size * size, covariance);
      volumes_[row] = volumes_[row - 1];
      return;
    }
    const double* precision = student_->covariance.get_inverse().data();
    for (std::size_t a = 0; a < size; ++a) {
      for (std::size_t b = 0; b < size; ++b) {
        covariance[a * size + b] = precision[columns[a] * terms_->dimension_ + columns[b]];
      }
    }
    volumes_[row] = 1 / std::sqrt(invert_matrix(covariance, size));
  }

  void impute_row(std::size_t row) {
    const std::size_t size = segment_->missing_count;
    const std::size_t dimension = terms_->dimension_;
    const std::size_t* columns = get_columns(row);
    const double* mean = student_->mean.data();
    double* values = &values_[row];
    for (std::size_t a = 0; a < size; ++a) values[columns[a] * kBlockSize] = mean[columns[a]];
    for (std::size_t a = 0; a < size; ++a) {
      const double* precision = student_->covariance.get_inverse().data() + columns[a] * dimension;
      double total = 0;
      for (std::size_t j = 0; j < dimension; ++j) {
        total += precision[j] * (values[j * kBlockSize] - mean[j]);
      }
      gradient_[a] = total;
    }
    for (std::size_t a = 0; a < size; ++a) {
      values[columns[a] * kBlockSize] -= std::inner_product(
          gradient_.begin(), gradient_.end(), &covariances_[(row * size + a) * size], 0.0);
    }
  }

  const Terms* terms_;
  const Segment* segment_;
  const Student* student_;
  std::size_t first_ = 0;
  std::vector<double> values_;
  std::vector<double> covariances_;
  std::vector<double> gradient_;
  std::array<double, kBlockSize> volumes_{};
};

Terms::Terms(const Table& table, const simd::Routines& routines)
    : dimension_(table.values.rows()),
      source_row_count_(table.weights.size()),
      levels_(table.levels.rows()) {
  const auto patterns = list_missing_columns(table.values);
  std::vector<Index> order(patterns.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](Index left, Index right) {
    const std::size_t size = patterns[left].size();
    return size == patterns[right].size() ? patterns[left] < patterns[right]
                                          : size < patterns[right].size();
  });
  Column weights;
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const auto& pattern = patterns[order[rank]];
    if (segments_.empty() || segments_.back().missing_count != pattern.size()) {
      segments_.push_back({weights.size(), 0, pattern.size(), {}});
    }
    const bool is_last =
        rank + 1 == order.size() || patterns[order[rank + 1]].size() != pattern.size();
    double weight = table.weights[order[rank]];
    Segment& segment = segments_.back();
    do {
      source_rows_.push_back(order[rank]);
      weights.push_back(std::exchange(weight, 0));
      segment.missing_columns.insert(segment.missing_columns.end(), pattern.begin(), pattern.end());
      ++segment.size;
    } while (is_last && segment.size % kBlockSize != 0);
  }
  const bool is_rounded = (table.variances.array() > 0).any();
  for (std::size_t first = 0; first < source_rows_.size(); first += kBlockSize) {
    for (Index j = 0; j < table.values.rows(); ++j) {
      for (std::size_t row = first; row < first + kBlockSize; ++row) {
        values_.push_back(table.values(j, source_rows_[row]));
        if (is_rounded) variances_.push_back(table.variances(j, source_rows_[row]));
      }
    }
  }
  for (Index factor = 0; factor < table.levels.rows(); ++factor) {
    for (const Index row : source_rows_) levels_[factor].push_back(table.levels(factor, row));
  }
  // The next row holds the total mass, which is one in every component's column.
  const TruncationRows mass_row = {weights.size(), weights.size() + simd::kPadding};
  weights.resize(mass_row.first_subset);
  likelihood_ = Likelihood(std::move(weights), table.weights.sum(), mass_row, routines);
}

simd::RowBlocks Terms::get_blocks(std::size_t first, std::size_t size) const {
  return {values_.data() + first * dimension_,
          variances_.empty() ? nullptr : variances_.data() + first * dimension_, dimension_, size};
}

void Terms::fill_column(const Student& student, Column& column) const {
  const simd::Routines& routines = likelihood_.get_routines();
  const VectorXd whitened_mean = multiply_vector(student.covariance.get_whitening(), student.mean);
  const PrecisionWeights& weights = student.precision_weights;
  std::size_t first_term = 0;
  std::size_t end_term = weights.size();
  while (end_term > 1 && weights[end_term - 1] == 0) --end_term;
  while (first_term + 1 < end_term && weights[first_term] == 0) ++first_term;
  double* densities = column.data();
  double* scaled = densities + likelihood_.get_row_count();
  for (const Segment& segment : segments_) {
    const PrecisionWeights coefficients = compute_coefficients(student, segment.missing_count);
    const simd::ScaleMixture mixture = {student.covariance.get_whitening().data(),
                                        student.covariance.get_inverse().data(),
                                        whitened_mean.data(),
                                        &coefficients[first_term],
                                        end_term - first_term,
                                        kPrecisions[first_term]};
    if (segment.missing_count == 0) {
      routines.compute_scale_mixtures(get_blocks(0, segment.size), mixture, densities, scaled);
      continue;
    }
    Imputation imputation(*this, segment, student);
    for (std::size_t first = segment.first; first < segment.first + segment.size;
         first += kBlockSize) {
      routines.compute_scale_mixtures(imputation.impute_block(first), mixture, densities + first,
                                      scaled + first);
      for (std::size_t row = 0; row < kBlockSize; ++row) {
        densities[first + row] *= imputation.get_volume(row);
        scaled[first + row] *= imputation.get_volume(row);
      }
    }
  }
  for (const std::vector<int>& levels : levels_) {
    for (std::size_t row = 0; row < levels.size(); ++row) {
      const double probability = levels[row] < 0 ? 1 : student.probabilities[levels[row]];
      densities[row] = densities[row] * probability + simd::kMinJointDensity;
      scaled[row] = scaled[row] * probability + simd::kMinJointDensity;
    }
  }
}

Statistics Terms::compute_statistics(const Student& student, double weight, const Column& column,
                                     const Column& mixture) const {
  const Index size = student.mean.size();
  MatrixXd lane_sums = MatrixXd::Zero(simd::kPadding, 3 + size * (size + 3) / 2);
  const bool needs_counts = !levels_.empty() || segments_.back().missing_count > 0;
  std::vector<double> counts(needs_counts ? source_rows_.size() : 0);
  const auto add_moments = [&](const simd::RowBlocks& blocks, std::size_t first) {
    const simd::Responsibilities responsibilities = {
        &likelihood_.get_coefficients()[first], &column[first],
        &column[likelihood_.get_row_count() + first], &mixture[first], weight};
    likelihood_.get_routines().add_weighted_moments(
        blocks, responsibilities, needs_counts ? &counts[first] : nullptr, lane_sums.data());
  };
  Statistics result = {0,
                       0,
                       0,
                       VectorXd(size),
                       MatrixXd::Zero(size, size),
                       VectorXd::Zero(student.probabilities.size())};
  for (const Segment& segment : segments_) {
    if (segment.missing_count == 0) {
      add_moments(get_blocks(0, segment.size), 0);
      continue;
    }
    Imputation imputation(*this, segment, student);
    for (std::size_t first = segment.first; first < segment.first + segment.size;
         first += kBlockSize) {
      add_moments(imputation.impute_block(first), first);
      imputation.add_covariances(&counts[first], result.scatter);
    }
    result.uncertain_count +=
        std::accumulate(&counts[segment.first], &counts[segment.first] + segment.size, 0.0) *
        static_cast<double>(segment.missing_count) / static_cast<double>(size);
  }
  for (const std::vector<int>& levels : levels_) {
    for (std::size_t row = 0; row < levels.size(); ++row) {
      if (levels[row] >= 0) result.level_counts[levels[row]] += counts[row];
    }
  }
  Index position = 0;
  const auto read_sum = [&] { return lane_sums.col(position++).sum(); };
  result.count = read_sum();
  result.uncertain_count += read_sum();
  result.moment_weight = read_sum() + 1e-12;
  for (Index j = 0; j < size; ++j) {
    result.mean[j] = read_sum() / result.moment_weight;
    for (Index k = 0; k <= j; ++k) {
      result.scatter(j, k) += read_sum() - result.moment_weight * result.mean[j] * result.mean[k];
      result.scatter(k, j) = result.scatter(j, k);
    }
  }
  return result;
}

}  // namespace bayesieve::mixture::joint
