#include "recording.h"

#include <algorithm>
#include <cmath>

#include "dispersion.h"
#include "excess.h"

namespace bayesieve::ties {
namespace {

// Ties in up to this fraction of the observations cannot distort a fit, unless they are atoms.
constexpr double kNegligibleTieFraction = 0.01;

struct GridFit {
  GridMixture grids;
  Excess excess;
};

GridFit fit_grids(const Sites& sites) {
  const double tie_fraction = 1 - static_cast<double>(sites.size()) / sites.get_total_count();
  GridFit fit;
  const bool is_tied = tie_fraction > kNegligibleTieFraction;
  if (is_tied) fit.grids = fit_grid_mixture(sites, find_finest_step(sites));
  fit.excess = find_excess(sites, fit.grids);
  fit.excess.is_widespread =
      is_tied && (fit.excess.is_widespread || has_white_noise(sites, fit.grids) ||
                  has_uneven_heaps(sites, fit.grids));
  return fit;
}

// The number of other sites from `first` to `end` - 1 whose count is within `ratio` of that of
// `atom`.
std::size_t count_comparable(const Sites& sites, std::size_t atom, std::size_t first,
                             std::size_t end, double ratio) {
  std::size_t count = 0;
  for (std::size_t site = first; site < end; ++site) {
    if (site != atom && ratio * sites.get_count(site) > sites.get_count(atom)) ++count;
  }
  return count;
}

// Where excess is widespread, an atom must be far larger than nearly all other sites, or be an
// extreme site that is far larger than its neighbours and most others. If most values are untied,
// it need only have no comparable site, as a point of a grid would.
std::vector<std::size_t> select_outlying_atoms(const Sites& sites, std::vector<std::size_t> atoms) {
  const auto is_ordinary = [&](std::size_t atom) {
    const std::size_t size = sites.size();
    if (2 * static_cast<double>(size) > sites.get_total_count() &&
        count_comparable(sites, atom, 0, size, 2.5) == 0) {
      return false;
    }
    const std::size_t span = std::min<std::size_t>(size, 10);
    const bool is_isolated_extreme =
        (atom == 0 && count_comparable(sites, atom, 0, span, 3) == 0) ||
        (atom + 1 == size && count_comparable(sites, atom, size - span, size, 3) == 0);
    return is_isolated_extreme
               ? count_comparable(sites, atom, 0, size, 2) > size / 30
               : count_comparable(sites, atom, 0, size, 16) > std::min<std::size_t>(size / 30, 2);
  };
  atoms.erase(std::remove_if(atoms.begin(), atoms.end(), is_ordinary), atoms.end());
  return atoms;
}

std::vector<double> list_values(const Sites& sites, const std::vector<std::size_t>& index) {
  std::vector<double> values(index.size());
  std::transform(index.begin(), index.end(), values.begin(),
                 [&](std::size_t site) { return sites.get_value(site); });
  return values;
}

}  // namespace

// NOLINTBEGIN(misc-no-recursion): each level removes an atom.
Recording fit_recording(const Sites& sites, std::size_t max_atom_count,
                        std::size_t interval_count) {
  // Atoms need a continuous part, and several must stand out from its typical site.
  const auto can_be_atoms = [&](const std::vector<std::size_t>& atoms) {
    const std::size_t count = atoms.size();
    return count > 0 && count <= max_atom_count && 2 * count < sites.size() + interval_count &&
           (count == 1 ||
            count_comparable(sites, atoms[0], 0, sites.size(), 1.5) < sites.size() / 2);
  };
  // One atom may hide another, or distort the grids, so the remaining sites are fitted afresh.
  const auto fit_without = [&](const std::vector<std::size_t>& index) {
    const std::vector<double> atoms = list_values(sites, index);
    Recording recording =
        fit_recording(sites.remove_values(atoms), max_atom_count - atoms.size(), interval_count);
    recording.atoms.insert(recording.atoms.end(), atoms.begin(), atoms.end());
    std::sort(recording.atoms.begin(), recording.atoms.end());
    return recording;
  };
  const GridFit fit = fit_grids(sites);
  // A coarse grid through a dominant floor or ceiling would explain too much of it.
  if (!fit.grids.coarse.empty()) {
    for (const std::size_t atom : find_excess(sites, {fit.grids.step, {}}).atoms) {
      if ((atom == 0 || atom + 1 == sites.size()) &&
          count_comparable(sites, atom, 1, sites.size() - 1, 3) == 0 && can_be_atoms({atom})) {
        return fit_without({atom});
      }
    }
  }
  const std::vector<std::size_t>& candidates = fit.excess.atoms;
  bool is_widespread = fit.excess.is_widespread;
  if (can_be_atoms(candidates)) {
    Recording recording = fit_without(candidates);
    if (recording.cause == Cause::kNone) return recording;
    is_widespread = true;
  }
  if (!is_widespread) return {{}, fit.grids, Cause::kNone};
  const std::vector<std::size_t> atoms = select_outlying_atoms(sites, candidates);
  if (can_be_atoms(atoms)) return fit_without(atoms);
  const Cause cause = choose_cause(sites, fit.grids);
  if (cause != Cause::kUnevenCopies) return {{}, fit.grids, cause};
  // Every site holds at least one independent value.
  const double mean_count = sites.get_total_count() / static_cast<double>(sites.size());
  const double dispersion = std::min(estimate_dispersion(sites, fit.grids), mean_count);
  return {{}, fit.grids, dispersion > 1 ? cause : Cause::kHeaps, dispersion};
}
// NOLINTEND(misc-no-recursion)

}  // namespace bayesieve::ties
