#include "likelihood.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace bayesieve::conditional {
namespace {

// A chunk's design and predictors stay in the first-level cache.
constexpr Index kMaxChunkSize = 128;

Index pad_index(Index size) { return static_cast<Index>(simd::pad_size(size)); }

Chunk build_chunk(const std::vector<Term>& terms, std::vector<Index> indices,
                  const Design& design) {
  const auto count = static_cast<Index>(indices.size());
  const Index size = pad_index(count);
  const Term& first = terms[indices[0]];
  Chunk chunk = {design.levels[first.row],
                 first.lower == first.upper,
                 std::move(indices),
                 {},
                 VectorXd(size),
                 VectorXd(size),
                 VectorXd(size),
                 MatrixXd::Zero(size, pad_index(design.global.cols())),
                 MatrixXd::Zero(size, pad_index(design.local.cols()))};
  for (Index i = 0; i < size; ++i) {
    // The padding repeats a term, with no weight.
    const Term& term = terms[chunk.indices[std::min(i, count - 1)]];
    chunk.terms.push_back(term);
    chunk.lower[i] = term.lower;
    chunk.upper[i] = term.upper;
    chunk.weights[i] = i < count ? term.weight : 0;
    chunk.global.row(i).head(design.global.cols()) = design.global.row(term.row);
    chunk.local.row(i).head(design.local.cols()) = design.local.row(term.row);
  }
  return chunk;
}

}  // namespace

Index Layout::compute_global_size() const {
  return std::accumulate(global_counts.begin(), global_counts.end(), Index{0});
}

Index Layout::compute_local_size() const {
  return std::accumulate(local_counts.begin(), local_counts.end(), Index{0});
}

std::vector<Chunk> build_chunks(const std::vector<Term>& terms, const Design& design) {
  const auto get_key = [&](Index index) {
    const Term& term = terms[index];
    return std::pair(design.levels[term.row], term.lower == term.upper);
  };
  std::vector<Index> order(terms.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return get_key(a) < get_key(b); });
  std::vector<Chunk> chunks;
  for (auto first = order.begin(); first != order.end();) {
    const auto limit = first + std::min(kMaxChunkSize, order.end() - first);
    const auto end =
        std::find_if(first, limit, [&](Index index) { return get_key(index) != get_key(*first); });
    chunks.push_back(build_chunk(terms, {first, end}, design));
    first = end;
  }
  return chunks;
}

Likelihood::Likelihood(std::vector<Chunk> chunks, Layout layout, const simd::Routines& routines)
    : chunks_(std::make_shared<const std::vector<Chunk>>(std::move(chunks))),
      layout_(std::move(layout)),
      global_size_(layout_.compute_global_size()),
      local_size_(layout_.compute_local_size()),
      routines_(&routines),
      predictors_(kMaxChunkSize * layout_.get_predictor_count()),
      slopes_(predictors_.size()),
      values_(kMaxChunkSize),
      padded_run_(pad_index(global_size_ + local_size_)) {}

template <typename Visit>
void Likelihood::visit_runs(const Chunk& chunk, Visit visit) const {
  Index first = 0;
  for (Index predictor = 0; predictor < layout_.get_predictor_count(); ++predictor) {
    visit(predictor, chunk.global, layout_.global_counts[predictor], first);
    first += layout_.global_counts[predictor];
  }
  if (local_size_ == 0) return;
  first += chunk.level * local_size_;
  for (Index predictor = 0; predictor < layout_.get_predictor_count(); ++predictor) {
    visit(predictor, chunk.local, layout_.local_counts[predictor], first);
    first += layout_.local_counts[predictor];
  }
}

void Likelihood::compute_predictors(const Chunk& chunk, const VectorXd& coefficients) {
  const Index size = chunk.weights.size();
  for (Index predictor = 0; predictor < layout_.get_predictor_count(); ++predictor) {
    predictors_.segment(predictor * size, size).setConstant(layout_.offsets[predictor]);
  }
  visit_runs(chunk, [&](Index predictor, const MatrixXd& columns, Index count, Index first) {
    padded_run_.head(pad_index(count)).setZero();
    padded_run_.head(count) = coefficients.segment(first, count);
    routines_->add_matrix_product(columns.data(), size, pad_index(count), padded_run_.data(),
                                  &predictors_[predictor * size]);
  });
}

void Likelihood::evaluate_terms(const Chunk& chunk) {
  const simd::RowMixtures rows = {predictors_.data(), chunk.terms.size(),
                                  static_cast<std::size_t>(layout_.component_count)};
  if (chunk.has_points) {
    routines_->compute_row_log_densities(rows, chunk.lower.data(), values_.data(), slopes_.data());
  } else {
    routines_->compute_row_log_probabilities(rows, chunk.lower.data(), chunk.upper.data(),
                                             values_.data(), slopes_.data());
  }
  if (layout_.atom_count > 0) add_atoms(chunk);
}

void Likelihood::add_atoms(const Chunk& chunk) {
  const Index size = chunk.weights.size();
  const Index first = layout_.get_predictor_count() - layout_.atom_count;
  Eigen::Map<MatrixXd> slopes(slopes_.data(), size, layout_.get_predictor_count());
  auto odds = slopes.rightCols(layout_.atom_count);
  std::copy_n(&predictors_[first * size], odds.size(), odds.data());
  routines_->apply_exp(odds.data(), odds.size());
  for (Index row = 0; row < size; ++row) {
    const Term& term = chunk.terms[row];
    const double total = 1 + odds.row(row).sum();
    const double atom_odds =
        odds.row(row).segment(term.first_atom, term.end_atom - term.first_atom).sum();
    const bool has_atoms = term.end_atom > term.first_atom;
    // Without atoms the continuous value stays on the log scale, where it cannot underflow.
    const double continuous = !has_atoms ? 1 : term.is_continuous ? std::exp(values_[row]) : 0;
    const double sum = continuous + atom_odds;
    values_[row] = (has_atoms ? 0 : values_[row]) + std::log(sum / total);
    if (has_atoms) slopes.row(row).head(first) *= continuous / sum;
    for (Index atom = 0; atom < layout_.atom_count; ++atom) {
      const bool is_included = atom >= term.first_atom && atom < term.end_atom;
      odds(row, atom) *= (is_included ? 1 / sum : 0) - 1 / total;
    }
  }
}

double Likelihood::compute_log_likelihood(const VectorXd& coefficients, VectorXd& gradient) {
  const double min_log_probability = std::log(simd::kMinAccurateValue);
  gradient.setZero(coefficients.size());
  double total = 0;
  for (const Chunk& chunk : *chunks_) {
    const Index size = chunk.weights.size();
    compute_predictors(chunk, coefficients);
    evaluate_terms(chunk);
    if (!chunk.has_points &&
        (chunk.weights.array() < 0 && values_.head(size).array() < min_log_probability).any()) {
      return std::nan("");
    }
    total += routines_->compute_dot_product(chunk.weights.data(), values_.data(), size);
    for (Index predictor = 0; predictor < layout_.get_predictor_count(); ++predictor) {
      slopes_.segment(predictor * size, size).array() *= chunk.weights.array();
    }
    visit_runs(chunk, [&](Index predictor, const MatrixXd& columns, Index count, Index first) {
      padded_run_.head(pad_index(count)).setZero();
      routines_->add_transposed_product(columns.data(), size, pad_index(count),
                                        &slopes_[predictor * size], padded_run_.data());
      gradient.segment(first, count) += padded_run_.head(count);
    });
  }
  return total;
}

// The second derivatives by the predictors are differences of the slopes. The information only
// guides proposals and the search for a mode, so their error is harmless. Fills the upper triangle,
// as if the chunk were of the first level.
void Likelihood::add_chunk_information(const Chunk& chunk, MatrixXd& information) {
  constexpr double kStep = 1e-5;
  const Index size = chunk.weights.size();
  const Index predictor_count = layout_.get_predictor_count();
  const auto get_column = [size](VectorXd& values, Index predictor) {
    return values.segment(predictor * size, size).array();
  };
  evaluate_terms(chunk);
  VectorXd slopes = slopes_;
  VectorXd curvatures(size * predictor_count * predictor_count);
  for (Index r = 0; r < predictor_count; ++r) {
    Eigen::ArrayXd steps = Eigen::ArrayXd::Constant(size, kStep);
    if (r == 0) steps *= get_column(predictors_, 1).exp();
    const Eigen::ArrayXd saved = get_column(predictors_, r);
    get_column(predictors_, r) += steps;
    evaluate_terms(chunk);
    get_column(predictors_, r) = saved;
    for (Index s = 0; s < predictor_count; ++s) {
      get_column(curvatures, r * predictor_count + s) =
          (get_column(slopes, s) - get_column(slopes_, s)) * chunk.weights.array() / steps;
    }
  }
  const auto get_slot = [&](Index first) {
    return first < global_size_ ? first : first - chunk.level * local_size_;
  };
  visit_runs(chunk, [&](Index r, const MatrixXd& columns, Index count, Index first) {
    visit_runs(chunk, [&](Index s, const MatrixXd& others, Index other_count, Index other_first) {
      for (Index j = 0; j < count && other_first <= first; ++j) {
        values_.head(size) =
            get_column(curvatures, r * predictor_count + s) * columns.col(j).array();
        const Index row_count = other_first == first ? j + 1 : other_count;
        padded_run_.head(pad_index(row_count)).setZero();
        routines_->add_transposed_product(others.data(), size, pad_index(row_count), values_.data(),
                                          padded_run_.data());
        information.col(get_slot(first) + j).segment(get_slot(other_first), row_count) +=
            padded_run_.head(row_count);
      }
    });
  });
}

ArrowMatrix Likelihood::compute_information(const VectorXd& coefficients) {
  ArrowMatrix information(global_size_, local_size_, layout_.level_count);
  MatrixXd upper = MatrixXd::Zero(global_size_ + local_size_, global_size_ + local_size_);
  for (const Chunk& chunk : *chunks_) {
    compute_predictors(chunk, coefficients);
    add_chunk_information(chunk, upper);
    const Index first = chunk.level * local_size_;
    information.cross.middleCols(first, local_size_) +=
        upper.topRightCorner(global_size_, local_size_);
    information.local.middleCols(first, local_size_) +=
        MatrixXd(upper.bottomRightCorner(local_size_, local_size_).selfadjointView<Eigen::Upper>());
    upper.rightCols(local_size_).setZero();
  }
  information.global =
      upper.topLeftCorner(global_size_, global_size_).selfadjointView<Eigen::Upper>();
  return information;
}

std::vector<double> Likelihood::compute_term_values(const VectorXd& coefficients) {
  std::size_t term_count = 0;
  for (const Chunk& chunk : *chunks_) term_count += chunk.indices.size();
  std::vector<double> values(term_count);
  for (const Chunk& chunk : *chunks_) {
    compute_predictors(chunk, coefficients);
    evaluate_terms(chunk);
    for (std::size_t i = 0; i < chunk.indices.size(); ++i) {
      values[chunk.indices[i]] = values_[static_cast<Index>(i)];
    }
  }
  return values;
}

}  // namespace bayesieve::conditional
