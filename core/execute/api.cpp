#include "core/execute/api.hpp"

#include <dlfcn.h>
#include <oneapi/dnnl/dnnl_debug.h>

#include "core/execute/channel.hpp"
#include "core/execute/machine/heap.hpp"
#include "core/support/error.hpp"

namespace diffdnn {
namespace {

void* library = nullptr;
std::map<std::string, dnnl_format_tag_t, std::less<>> tags;

// Naming a tag touches no state in the library, so executors can inherit the names.
void learn_tags() {
  constexpr int kMostTags = 4096;
  for (int number = dnnl_a; number < kMostTags; ++number) {
    const auto tag = static_cast<dnnl_format_tag_t>(number);
    const std::string_view name = DIFFDNN_API(dnnl_fmt_tag2str)(tag);
    if (name == "format_tag_last") break;
    tags.emplace(name, tag);
  }
}

}  // namespace

void load_library(const std::filesystem::path& path) {
  library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    const std::string_view cause = dlerror();
    throw SetupError(
        fmt::format("cannot load {}: {}{}", path.string(), cause,
                    cause.contains("GLIBCXX") || cause.contains("CXXABI")
                        ? ". It needs a newer libstdc++ than the one diffdnn runs with: put the folder of "
                          "its own libstdc++.so.6 in LD_LIBRARY_PATH, or build diffdnn with scripts/build.sh"
                        : ""));
  }
  if (find_function("dnnl_memory_desc_create_with_tag") == nullptr ||
      find_function("dnnl_fmt_tag2str") == nullptr) {
    throw SetupError(fmt::format("{} is not oneDNN 3.x", path.string()));
  }
  learn_tags();
}

void* find_function(std::string_view name) {
  static std::map<std::string, void*, std::less<>> functions;
  auto found = functions.find(name);
  if (found == functions.end())
    found = functions.emplace(name, dlsym(library, std::string(name).c_str())).first;
  return found->second;
}

void* require_function(std::string_view name) {
  void* function = find_function(name);
  if (function == nullptr) throw Setback{Verdict::unsupported, {}, fmt::format("this build has no {}", name)};
  return function;
}

std::optional<dnnl_format_tag_t> find_tag(std::string_view tag) {
  const auto found = tags.find(tag);
  return found == tags.end() ? std::nullopt : std::optional(found->second);
}

void require_no_refusal() {
  if (!take_heap_refusal()) return;
  throw Setback{
      Verdict::skipped, {}, fmt::format("too large: an allocation of over {} GB", kLargestAllocation >> 30)};
}

void require_success(dnnl_status_t status, std::string_view step) {
  if (status == dnnl_success) return;
  require_no_refusal();
  const bool refusal = status == dnnl_unimplemented || status == dnnl_invalid_arguments;
  throw Setback{refusal ? Verdict::unsupported : Verdict::fail, Kind::error,
                fmt::format("{} gives {}", step, DIFFDNN_API(dnnl_status2str)(status))};
}

void Destroy::operator()(dnnl_memory_desc_t handle) const { DIFFDNN_API(dnnl_memory_desc_destroy)(handle); }
void Destroy::operator()(dnnl_memory_t handle) const { DIFFDNN_API(dnnl_memory_destroy)(handle); }
void Destroy::operator()(dnnl_primitive_attr_t handle) const {
  DIFFDNN_API(dnnl_primitive_attr_destroy)(handle);
}
void Destroy::operator()(dnnl_post_ops_t handle) const { DIFFDNN_API(dnnl_post_ops_destroy)(handle); }
void Destroy::operator()(dnnl_primitive_desc_t handle) const {
  DIFFDNN_API(dnnl_primitive_desc_destroy)(handle);
}
void Destroy::operator()(dnnl_primitive_t handle) const { DIFFDNN_API(dnnl_primitive_destroy)(handle); }
void Destroy::operator()(dnnl_stream_t handle) const { DIFFDNN_API(dnnl_stream_destroy)(handle); }

}  // namespace diffdnn
