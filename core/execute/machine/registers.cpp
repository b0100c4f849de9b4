#include "core/execute/machine/registers.hpp"

#include "core/execute/machine/poison.hpp"

namespace diffdnn {

// A caller expects a call to change these registers, as long as the compiler does not look inside.
[[gnu::noinline]] void poison_registers() {
  if (__builtin_cpu_supports("avx512f")) {
    asm volatile(
        ".irp n,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n vbroadcastss %0, %%zmm\\n\n .endr\n"
        ".irp n,1,2,3,4,5,6,7\n kmovw %0, %%k\\n\n .endr" ::"m"(kPoison));
  }
  asm volatile(
      ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n vbroadcastss %0, %%ymm\\n\n .endr" ::"m"(kPoison));
}

}  // namespace diffdnn
