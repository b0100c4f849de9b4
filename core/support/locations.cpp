#include "core/support/locations.hpp"

namespace diffdnn {
namespace {

std::filesystem::path shipped(const char* installed, const char* built) {
  const auto path = program_folder().parent_path() / installed;
  return std::filesystem::exists(path) ? path : built;
}

}  // namespace

std::filesystem::path program_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}
std::filesystem::path default_library() { return shipped("lib/diffdnn/libdnnl.so.3", DIFFDNN_ONEDNN); }
std::filesystem::path default_corpus() { return shipped("share/diffdnn/corpus", DIFFDNN_CORPUS); }

}  // namespace diffdnn
