#include "core/testing/planted.hpp"

#include <cstdlib>

namespace diffdnn {

LibraryOptions plant(const std::string& fault) {
  setenv("DIFFDNN_PLANTED", fault.c_str(), 1);
  return {.path = DIFFDNN_PLANTED_LIBRARY};
}

}  // namespace diffdnn
