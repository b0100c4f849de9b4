// The way from a rewritten instruction into C++ and back. A five-byte call takes the place of the
// instruction's first byte and head. It goes to a stub that supplies the head; the tail stays where it was.
// The call pushes onto the kernel's stack, which is safe: kernels are also written for Windows, where nothing
// may be kept below the stack pointer.
#pragma once

#include <cstdint>

#include "core/execute/machine/halves.hpp"

namespace diffdnn {

// As it lies on the stack.
struct StubCall {
  // As the instruction would have seen them.
  Registers registers;
  std::uint64_t flags;
  std::uint32_t head;
  // The instruction's tail. The kernel resumes here, so the handler moves it to the instruction's end.
  const std::uint8_t* next;
};

using StubHandler = void (*)(StubCall&, Vectors&);

// Code that a call at `site` can reach, or null if there is no room for any. It runs `handler`, which is the
// same every time, and keeps the flags and every register that the handler leaves alone. Not thread-safe.
const std::uint8_t* stub_for(std::uint32_t head, const std::uint8_t* site, StubHandler handler);

}  // namespace diffdnn
