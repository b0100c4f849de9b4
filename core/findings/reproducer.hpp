#pragma once

#include <string>
#include <string_view>

#include "core/findings/sighting.hpp"

namespace diffdnn {

inline constexpr std::string_view kReproducerCommand =
    "c++ -std=c++17 reproducer.cpp -I$DNNLROOT/include -L$DNNLROOT/lib -Wl,-rpath,$DNNLROOT/lib -ldnnl -ldl "
    "-pthread && ./a.out";

// A C++17 program that needs only oneDNN's C API. It exits with 1 while the bug is there, with 0 once it is
// gone, and with 125 where the library does not offer the kernel.
std::string print_reproducer(const Sighting& sighting);

}  // namespace diffdnn
