// What a case is likely to bring, judged by the cases like it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/case/case.hpp"

namespace diffdnn {

// Most new blocks come with a kernel that has not run yet, and a few things pick the kernel: the driver,
// direction and ISA, with the types, the layouts or the attributes. Cases that agree in those share a cell.
class Forecast {
 public:
  // A case's cells, short of its ISA.
  using Likeness = std::array<std::uint64_t, 3>;
  static Likeness likeness_of(const Case& c);

  // Worth per second, against the average case. A cell that was never tried counts as promising.
  double promise(const Likeness& likeness, Isa isa) const;
  void learn(const Case& c, double gain, double checks, double seconds);

 private:
  // Means for one case, which favour the recent ones.
  struct Cell {
    float gain = 0;
    float checks = 0;
    float seconds = 0;
    float cases = 0;

    void add(const Cell& outcome, float memory);
  };

  std::size_t index_of(std::uint64_t key, Isa isa) const;

  Cell overall_{1, 1, 1e-3, 1};
  // Indexed by hash. A collision only blurs two cells.
  std::vector<Cell> cells_ = std::vector<Cell>(std::size_t{1} << 19);
};

}  // namespace diffdnn
