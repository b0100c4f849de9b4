// What the client and an executor say to each other. It lies in shared memory; a byte on a socket passes the
// turn.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "core/case/result.hpp"
#include "core/support/posix.hpp"

namespace diffdnn {

template <std::size_t kCapacity>
struct Text {
  std::size_t size = 0;
  std::array<char, kCapacity> letters;

  void set(std::string_view text) {
    size = std::min(text.size(), kCapacity);
    std::copy_n(text.begin(), size, letters.begin());
  }
  std::string_view get() const { return {letters.data(), std::min(size, kCapacity)}; }
};

enum class Request : std::uint8_t { open, next, run };

struct Message {
  Request request;
  // For open: the implementations to pass over. For run: the number of runs.
  int count;

  // Unless the verdict is `pass`, these say what went wrong.
  Verdict verdict;
  Kind kind;
  // The executor has ended, since what happened may have damaged it.
  bool ended;
  double cpu_seconds;
  // After open and next: where the walk stands. Empty at its end.
  Text<256> impl;
  Text<512> reason;

  Text<std::size_t{1} << 16> line;
};

class Channel {
 public:
  Channel() : memory_(kDataStart + kDataSize, PROT_READ | PROT_WRITE, MAP_SHARED) {}

  Message& message() const { return *reinterpret_cast<Message*>(memory_.data()); }
  Data data(const Plan& plan, int run) const {
    return {plan, reinterpret_cast<float*>(memory_.data() + kDataStart) + (run * Data::floats_for(plan))};
  }
  // Gives back the memory that only large cases use.
  void trim() const { madvise(memory_.data() + kKept, memory_.size() - kKept, MADV_REMOVE); }

  static constexpr std::size_t kKept = std::size_t{256} << 20;

 private:
  static constexpr std::size_t kDataStart = std::size_t{1} << 17;
  // Inputs and outputs of the largest case that the oracle takes.
  static constexpr std::size_t kDataSize = std::size_t{2} << 30;
  static_assert(sizeof(Message) <= kDataStart);

  Mapping memory_;
};

// Thrown inside the executor, to end a step with a verdict other than pass.
struct Setback {
  Verdict verdict = Verdict::fail;
  Kind kind = Kind::error;
  std::string reason;
};

}  // namespace diffdnn
