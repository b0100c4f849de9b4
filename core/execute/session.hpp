// One case inside an executor: the walk over its implementations.
#pragma once

#include <string_view>

#include "core/execute/calls.hpp"
#include "core/execute/channel.hpp"

namespace diffdnn {

// Everything here throws a Setback.
class Session {
 public:
  explicit Session(Case c);

  std::string_view impl() const;
  // Whether there is another implementation.
  bool next();
  // Creates the primitive, and executes it on each run's data.
  void run(const Channel& channel, int runs) const;

 private:
  Case case_;
  Plan plan_;
  Descriptors descriptors_;
};

}  // namespace diffdnn
