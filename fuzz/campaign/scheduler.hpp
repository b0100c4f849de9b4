// Decides which case comes next, and learns from what each one brings.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "fuzz/campaign/forecast.hpp"
#include "fuzz/campaign/scope.hpp"
#include "fuzz/campaign/steering.hpp"
#include "fuzz/campaign/yield.hpp"

namespace diffdnn {

class Scheduler {
 public:
  // The scope outlives it.
  Scheduler(const Scope& scope, std::uint64_t seed);

  // A fresh case, or one made from these lines of the corpus. None: they are not worth the time.
  std::optional<Case> next(std::string_view parent, std::optional<std::string_view> other);
  // Follows each case that next() gave.
  void learn(const Case& c, double gain, double checks, double seconds);
  // The line has joined the corpus. `impl` is the least checked of those that ran it.
  void admit(std::string_view line, const std::string& impl, double gain, double checks, double seconds);

  std::size_t corpus_size() const { return parents_.size(); }

 private:
  enum class Origin : std::uint8_t { draw, mutation, crossover, steering };

  struct Parent {
    Yield yield;
    Yield* impl_yield = nullptr;
    double seconds_per_check = 0;
  };

  Case draw(Space space);
  Parent* accept(std::string_view line);

  const Scope* scope_;
  Random random_;
  Yield overall_;
  Forecast forecast_;
  Steering steering_;
  Bandit origins_;
  Bandit sizes_;
  Bandit drivers_;
  Bandit threads_;
  std::unordered_map<std::string, Yield> impls_;
  // By the hash of the line.
  std::unordered_map<std::uint64_t, Parent> parents_;
  // How the case in hand is being made.
  std::optional<Origin> origin_;
  std::size_t size_ = 0;
  Parent* parent_ = nullptr;
};

}  // namespace diffdnn
