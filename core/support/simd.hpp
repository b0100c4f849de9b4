#pragma once

// Compiles a hot loop for several instruction sets, and picks one when the program loads.
#ifdef __clang__
#define DIFFDNN_VECTORIZED
#else
#define DIFFDNN_VECTORIZED                                             \
  [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), \
    gnu::optimize("O3", "no-trapping-math")]]
#endif
