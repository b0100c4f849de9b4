// How a worker shares its time among cases and among failures.
#include <gmock/gmock.h>

#include "core/batch/line.hpp"
#include "fuzz/campaign/backlog.hpp"
#include "fuzz/campaign/forecast.hpp"
#include "fuzz/campaign/yield.hpp"

namespace diffdnn {
namespace {

// The seconds that each alternative gets, if its cases bring these gains in these times.
std::array<double, 2> time_shares(std::array<double, 2> gains, std::array<double, 2> seconds) {
  Random random(1);
  Bandit bandit({1, 1}, 0.25);
  Yield overall;
  std::array<double, 2> spent{};
  for (int turn = 0; turn < 20'000; ++turn) {
    const std::size_t index = bandit.choose(random);
    const Payoff payoff{gains[index], seconds[index], overall.gain_per_second() * seconds[index]};
    overall.credit(payoff);
    bandit.credit(index, payoff);
    spent[index] += seconds[index];
  }
  return spent;
}

TEST(Bandits, FavourWhatStillYieldsAndStarveNothing) {
  const auto [fertile, barren] = time_shares({0.1, 0}, {1e-3, 1e-3});
  EXPECT_GT(fertile, 3 * barren);
  EXPECT_GT(barren, fertile / 20);
}

TEST(Bandits, ChargeACaseForItsTime) {
  const auto [quick, slow] = time_shares({0.1, 0.1}, {1e-3, 1e-2});
  EXPECT_GT(quick, 2 * slow);
}

TEST(Forecasts, PreferWhatGainedAndWhatIsUntried) {
  const Case fertile = parse_line("benchdnn --binary 2:2");
  const Case barren = parse_line("benchdnn --binary --sdt=s8:s8 2:2");
  Forecast forecast;
  for (int turn = 0; turn < 100; ++turn) {
    forecast.learn(fertile, 1, 1, 1e-3);
    forecast.learn(barren, 0, 1, 1e-3);
  }
  const auto promise = [&](const Case& c, Isa isa) {
    return forecast.promise(Forecast::likeness_of(c), isa);
  };
  EXPECT_GT(promise(fertile, Isa::native), 2 * promise(barren, Isa::native));
  EXPECT_GT(promise(barren, Isa::avx2), 2 * promise(barren, Isa::native));
}

Failure failure_in(const std::string& impl, double seconds) {
  return {.failing = parse_line("benchdnn --binary 2:2"), .check = {.impl = impl}, .cpu_seconds = seconds};
}

TEST(Backlogs, LetNoCommonFailureCrowdOutARareOne) {
  Backlog backlog;
  int dropped = 0;
  for (int count = 100; count > 0; --count) dropped += backlog.add(failure_in("common", count)).has_value();
  backlog.add(failure_in("rare", 5));
  EXPECT_GT(dropped, 50);
  EXPECT_EQ(backlog.waiting_lines().size(), 2);

  const Failure first = backlog.take().value();
  EXPECT_EQ(first.cpu_seconds, 1);
  backlog.charge(first, 1000);
  EXPECT_TRUE(backlog.has_unseen());
  EXPECT_EQ(backlog.take()->check.impl, "rare");
  EXPECT_FALSE(backlog.has_unseen());
}

}  // namespace
}  // namespace diffdnn
