#pragma once

// Compiles a hot loop, with all that it calls, for several instruction sets, and picks one at load time.
#ifdef __clang__
#define DIFFDNN_VECTORIZED
#else
#define DIFFDNN_VECTORIZED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), gnu::flatten]]
#endif
