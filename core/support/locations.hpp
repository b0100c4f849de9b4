// What ships with diffdnn: beside the program when it is installed, else where the build found it.
#pragma once

#include <filesystem>

namespace diffdnn {

std::filesystem::path program_folder();
std::filesystem::path default_library();
std::filesystem::path default_corpus();

}  // namespace diffdnn
