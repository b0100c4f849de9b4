#include "fuzz/campaign/picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace diffdnn {
namespace {

constexpr Dim kMostRows = 48;
constexpr Dim kMostColumns = 96;

// The number of leading dims that go down, chosen to make the picture nearly twice as wide as it is tall.
std::size_t fold_of(std::span<const Dim> dims) {
  const auto side = [&](std::size_t fold) {
    return std::max(saturating_product(2, element_count(dims.first(fold))),
                    element_count(dims.subspan(fold)));
  };
  std::size_t best = 0;
  for (std::size_t fold = 1; fold < dims.size(); ++fold)
    if (side(fold) < side(best)) best = fold;
  return best;
}

}  // namespace

Picture picture_of(const Mismatch& mismatch) {
  const std::span<const Dim> dims = mismatch.dims;
  const std::size_t fold = fold_of(dims);
  const Dim height = std::max<Dim>(1, element_count(dims.first(fold)));
  const Dim width = std::max<Dim>(1, element_count(dims.subspan(fold)));
  Picture picture{.rows = std::min(height, kMostRows), .columns = std::min(width, kMostColumns)};

  std::set<std::pair<Dim, Dim>> cells;
  for (const Dim element : mismatch.elements)
    cells.emplace(element / width * picture.rows / height, element % width * picture.columns / width);
  for (const auto& [row, column] : cells) picture.wrong += fmt::format("M{} {}h1v1h-1z", column, row);

  picture.caption = fmt::format("{} {}: {} of {} wrong", mismatch.tensor, print_dims(dims), mismatch.count,
                                element_count(dims));
  if (height > 1)
    picture.caption +=
        fmt::format("; {} down, {} across", print_dims(dims.first(fold)), print_dims(dims.subspan(fold)));
  if (std::cmp_less(mismatch.elements.size(), mismatch.count))
    picture.caption += fmt::format("; the first {} are shown", mismatch.elements.size());
  return picture;
}

}  // namespace diffdnn
