#include "fuzz/campaign/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "core/case/primitive.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

// In cases.
constexpr float kCellMemory = 8;
constexpr float kOverallMemory = 2000;
// What a cell is taken to gain before its first case, in average gains.
constexpr double kOptimism = 3;
// Bugs also hide in code that has already run, so checks are worth something without any gain.
constexpr double kWorthOfChecks = 1;

std::uint64_t mix(std::uint64_t hash, auto value) {
  return Random(hash + static_cast<std::uint64_t>(value)).next();
}

}  // namespace

Forecast::Likeness Forecast::likeness_of(const Case& c) {
  const auto base = mix(mix(stable_hash(c.primitive->name), std::max(c.direction, Direction::training)),
                        c.operands.front().type);
  std::uint64_t tensors = mix(base, 1);
  for (const Operand& operand : c.operands)
    tensors = operand.type == DataType::undef ? tensors : mix(tensors, operand.type);
  tensors = stable_hash(c.operands.front().layout.tag, tensors);
  std::uint64_t attributes = mix(mix(base, c.algorithm), c.attributes.zero_points.empty());
  for (const PostOpKind kind : {PostOpKind::eltwise, PostOpKind::binary, PostOpKind::depthwise})
    attributes = mix(attributes, c.attributes.find(kind) != nullptr);
  return {base, tensors, attributes};
}

std::size_t Forecast::index_of(std::uint64_t key, Isa isa) const { return mix(key, isa) % cells_.size(); }

double Forecast::promise(const Likeness& likeness, Isa isa) const {
  constexpr double kLeast = 1e-6;
  // Each mean starts from one made-up case. For the finer cells, that case is like the coarsest cell's.
  const auto estimate = [&](std::uint64_t key, Cell prior) {
    const Cell& cell = cells_[index_of(key, isa)];
    const auto blend = [&](float mean, double guess) {
      return static_cast<float>(((mean * cell.cases) + guess) / (cell.cases + 1));
    };
    return Cell{blend(cell.gain, prior.gain), blend(cell.checks, prior.checks),
                blend(cell.seconds, prior.seconds)};
  };
  Cell hope = overall_;
  hope.gain *= kOptimism;
  const Cell coarse = estimate(likeness[0], hope);
  hope = coarse;
  hope.gain *= kOptimism;
  double sum = 0;
  for (const std::uint64_t key : std::span(likeness).subspan(1)) {
    const Cell cell = estimate(key, hope);
    sum +=
        (cell.gain / (overall_.gain + kLeast) + kWorthOfChecks * cell.checks / (overall_.checks + kLeast)) *
        overall_.seconds / (cell.seconds + kLeast);
  }
  return sum / (likeness.size() - 1) + kLeast;
}

void Forecast::Cell::add(const Cell& outcome, float memory) {
  cases = std::min(cases + 1, memory);
  for (const auto mean : {&Cell::gain, &Cell::checks, &Cell::seconds})
    this->*mean += (outcome.*mean - this->*mean) / cases;
}

void Forecast::learn(const Case& c, double gain, double checks, double seconds) {
  // A large case, or a new executor's first, says little about the time of the next.
  constexpr float kSlowest = 4;
  const Cell outcome{static_cast<float>(gain), static_cast<float>(checks),
                     std::min(static_cast<float>(seconds), kSlowest * overall_.seconds)};
  overall_.add(outcome, kOverallMemory);
  for (const std::uint64_t key : likeness_of(c))
    cells_[index_of(key, c.environment.isa)].add(outcome, kCellMemory);
}

}  // namespace diffdnn
