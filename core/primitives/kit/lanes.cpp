#include "core/primitives/kit/lanes.hpp"

#include "core/support/simd.hpp"

namespace diffdnn {
namespace {

// Calls visit(position, lane, element) in tiles, which keep both sides of the copy in the cache.
template <class Visit>
void for_each_element(const Slices& slices, Dim elements, Dim first, Visit visit) {
  constexpr Dim kTile = 64;
  const auto [length, inner] = slices;
  const Dim used = std::min(kLanes, (elements / length) - first);
  std::array<Dim, kLanes> starts{};
  for (Dim lane = 0; lane < used; ++lane)
    starts[lane] = ((first + lane) / inner * length * inner) + ((first + lane) % inner);
  for (Dim tile = 0; tile < length; tile += kTile) {
    const Dim end = std::min(tile + kTile, length);
    for (Dim lane = 0; lane < used; ++lane) {
      for (Dim position = tile; position < end; ++position)
        visit(position, lane, starts[lane] + (position * inner));
    }
  }
}

}  // namespace

void Slices::load(std::span<const Range> tensor, Dim first, std::vector<RangeLanes>& lanes) const {
  lanes.resize(length);
  for_each_element(*this, std::ssize(tensor), first,
                   [&](Dim position, Dim lane, Dim i) { lanes[position].set(lane, tensor[i]); });
}

void Slices::store(std::span<const RangeLanes> lanes, Dim first, std::span<Range> tensor) const {
  for_each_element(*this, std::ssize(tensor), first,
                   [&](Dim position, Dim lane, Dim i) { tensor[i] = lanes[position][lane]; });
}

DIFFDNN_VECTORIZED void bound_lanes(std::span<const TotalLanes> totals, TotalBound bound,
                                    std::vector<RangeLanes>& lanes) {
  lanes.resize(totals.size());
  for (std::size_t i = 0; i < totals.size(); ++i) {
    for (Dim lane = 0; lane < kLanes; ++lane) lanes[i].set(lane, bound(totals[i][lane]));
  }
}

}  // namespace diffdnn
