#include "core/execute/machine/kernels.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>

#include "core/execute/machine/library_file.hpp"

namespace diffdnn {
namespace {

// A JIT generator overrides `generate()`, and an implementation `execute(const exec_ctx_t&) const`.
bool is_entry_point(std::string_view symbol) {
  return (symbol.starts_with("_ZN4dnnl4impl3cpu") && symbol.ends_with("8generateEv")) ||
         (symbol.starts_with("_ZNK4dnnl4impl3cpu") && symbol.ends_with("7executeERKNS0_10exec_ctx_tE"));
}

// "a::b<c::d>::generate()" gives "b".
std::string class_of(std::string_view method) {
  std::string path;
  int depth = 0;
  for (const char letter : method.substr(0, method.rfind("::", method.rfind('(')))) {
    if (letter == '<') ++depth;
    if (depth == 0) path += letter;
    if (letter == '>') --depth;
  }
  return path.substr(path.rfind(':') + 1);
}

}  // namespace

std::vector<JitKernel> jit_kernels(const std::filesystem::path& library, std::span<const Block> hit) {
  std::vector<Block> sorted(hit.begin(), hit.end());
  std::ranges::sort(sorted);
  const LibraryFile file(library);
  std::map<std::string, bool> reached;
  for (const auto& [name, range] : file.symbols()) {
    if (!is_entry_point(name)) continue;
    const std::unique_ptr<char, void (*)(void*)> method(
        abi::__cxa_demangle(std::string(name).c_str(), nullptr, nullptr, nullptr), std::free);
    if (method) reached[class_of(method.get())] |= std::ranges::binary_search(sorted, range.begin);
  }
  std::vector<JitKernel> kernels;
  kernels.reserve(reached.size());
  for (const auto& [name, was_reached] : reached) kernels.push_back({name, was_reached});
  return kernels;
}

}  // namespace diffdnn
