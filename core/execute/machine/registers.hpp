// The vector registers, as a kernel finds them.
#pragma once

namespace diffdnn {

// Fills the calling thread's vector and mask registers with poison. A kernel that reads one before writing it
// then fails the same way whatever ran before.
void poison_registers();

}  // namespace diffdnn
