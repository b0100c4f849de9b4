// The buffers that the library generates kernels into.
#pragma once

#include "core/execute/machine/image.hpp"

namespace diffdnn {

// Serves them from a pool that stays executable, which saves three system calls and some page faults on every
// kernel. Also makes their spin barriers give up the core: with more threads than cores, a spinning thread
// would hold up the very thread that it waits for.
void pool_jit_memory(const Image& image);

// Kernels generated for one thread are not searched from end to end for barriers.
void expect_spin_barriers(bool expected);

}  // namespace diffdnn
