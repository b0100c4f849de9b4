#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <numeric>
#include <span>

namespace diffdnn {

// SplitMix64. The standard distributions differ between libraries, and a seed must mean the same everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  // Both ends included.
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(next() % static_cast<std::uint64_t>(most - least + 1));
  }
  std::size_t below(std::size_t count) { return next() % count; }
  double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  bool chance(double probability) { return unit() < probability; }

  template <class Items>
  auto pick(const Items& items) {
    return *std::next(std::begin(items), static_cast<std::ptrdiff_t>(below(std::size(items))));
  }
  template <class T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

  // An index, drawn in proportion to its weight.
  std::size_t weighted(std::span<const double> weights) {
    double rest = unit() * std::accumulate(weights.begin(), weights.end(), 0.0);
    std::size_t index = 0;
    while (index + 1 < weights.size() && (rest -= weights[index]) >= 0) ++index;
    return index;
  }

 private:
  std::uint64_t state_;
};

}  // namespace diffdnn
