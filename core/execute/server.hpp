#pragma once

#include "core/execute/channel.hpp"
#include "core/execute/machine/image.hpp"

namespace diffdnn {

// What one executor is fixed to for its whole life.
struct Flavour {
  Isa isa = Isa::native;
  bool prefer_ymm = false;

  auto operator<=>(const Flavour&) const = default;
};

// The life of an executor: answers requests until the socket closes or something goes wrong.
[[noreturn]] void serve(const Channel& channel, int socket, Flavour flavour, const Image& image);

}  // namespace diffdnn
