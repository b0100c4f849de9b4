#include "core/findings/reproducer_runtime.hpp"

namespace diffdnn {

std::string_view reproducer_declarations() {
  return R"source(#include <dlfcn.h>
#include <malloc.h>
#include <oneapi/dnnl/dnnl.h>
#include <oneapi/dnnl/dnnl_debug.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <thread>
#include <vector>

using Dims = std::vector<dnnl_dim_t>;
using Md = const_dnnl_memory_desc_t;
// An integer type has no precision.
struct Type { dnnl_data_type_t api; int bits, precision, least_exponent; double lowest, highest; };

struct Tensor {
  const char* name;
  int arg;
  Type type, input_type = type;
  // `md` is given at creation. `memory_md` describes the buffer if the implementation leaves that open.
  Md md = nullptr, memory_md = md;
  bool library_chooses = false, host_scalar = false, written = false;
  // A backward primitive takes its workspace from a forward run, which has tensors of its own.
  bool in_main = true, in_forward = false;
  // In-place use: the argument whose buffer this one shares.
  int shares = 0;
  // Compensation is no argument: it starts this many bytes before the end of the shared buffer.
  size_t from_end = 0;
  // Row-major, one text for each run. Inputs repeat if they are too few. An expected value is a number, a
  // range such as 1.5~2, or * for any; @N moves on to element N.
  std::vector<const char*> input = {}, expected = {};
};

struct Problem {
  // Null stands for every implementation. Several may share a name, so the walk goes on to `position`.
  const char* implementation = nullptr;
  int position = 0, threads = 1, runs = 1, attempts = 1, seconds_to_hang = 60;
  bool concurrent = false, cached = false, guard_before = false;
  std::deque<Tensor> tensors;
  Tensor& add(const char* name, int arg, Type type, Md md) { return tensors.emplace_back(Tensor{name, arg, type, type, md}); }
  void start();
  void check(dnnl_primitive_desc_t pd, dnnl_primitive_desc_t forward);
};

template <class... Args>
[[noreturn]] void finish(int status, const char* format, Args... args) {
  dprintf(1, format, status == 1 ? "FAILED: " : "NOT TESTED: ", args...);
  _exit(status);
}
void require(dnnl_status_t status, const char* call) {
  const bool declined = status == dnnl_unimplemented || status == dnnl_invalid_arguments;
  if (status != dnnl_success) finish(declined ? 125 : 1, "%s%s from %s\n", dnnl_status2str(status), call);
}
#define CALL(call) require(call, #call)
#define MD(function, ...) [&] { dnnl_memory_desc_t made; CALL(function(&made, __VA_ARGS__)); return made; }()

Md tagged(Dims dims, Type type, dnnl_format_tag_t tag) { return MD(dnnl_memory_desc_create_with_tag, dims.size(), dims.data(), type.api, tag); }
Md strided(Dims dims, Type type, Dims strides) { return MD(dnnl_memory_desc_create_with_strides, dims.size(), dims.data(), type.api, strides.data()); }
// For a layout that may have no public tag. The library exports this function for benchdnn.
extern "C" dnnl_status_t dnnl_memory_desc_create_with_string_tag(dnnl_memory_desc_t*, int, const dnnl_dims_t, dnnl_data_type_t, const char*);
Md spelled(Dims dims, Type type, const char* tag) { return MD(dnnl_memory_desc_create_with_string_tag, dims.size(), dims.data(), type.api, tag); }
Md view(Md parent, Dims dims, Dims offsets) { return MD(dnnl_memory_desc_create_submemory, parent, dims.data(), offsets.data()); }

dnnl_engine_t engine;
)source";
}

std::string_view reproducer_compensation() {
  return R"source(
// Only a descriptor's blob gives access to these fields. They lie where setting them makes room for the sums.
struct Extra { uint64_t flags; int signed_source_mask; float scale; int zero_point_mask, unused = 0; };
Md patched(Md md, size_t from_end, Extra extra) {
  size_t size;
  CALL(dnnl_memory_desc_get_blob(nullptr, &size, md));
  std::vector<uint8_t> blob(size);
  CALL(dnnl_memory_desc_get_blob(blob.data(), &size, md));
  if (from_end > size / 2) finish(125, "%sthis build holds compensation in an unknown way\n");
  memcpy(&blob[size - from_end], &extra, sizeof extra);
  return MD(dnnl_memory_desc_create_with_blob, blob.data());
}
Md compensated(Md md, int signed_source_mask, int zero_point_mask, bool halved) {
  size_t from_end = sizeof(Extra);
  while (dnnl_memory_desc_get_size(patched(tagged({4, 6}, {dnnl_s8}, dnnl_ab), from_end, {9, 1, 0, 2})) != 4 * 6 + (4 + 6) * 4) from_end += 8;
  const uint64_t flags = (signed_source_mask ? 1 : 0) | (halved ? 2 : 0) | (zero_point_mask ? 8 : 0);
  return patched(md, from_end, {flags, signed_source_mask, halved ? 0.5f : 0, zero_point_mask});
}
)source";
}

std::string_view reproducer_harness() {
  return R"source(// ---- The rest is the same in every reproducer: guarded buffers, packing, and the checks.

// Memory that nothing may rely on holds NaNs. A buffer has a red zone, or an inaccessible page, on each side.
struct Block { const char* name; unsigned char *start, *end, *red_zone; };
constexpr size_t kRedZone = 1024, kMargin = size_t{64} << 20, kMostBlocks = 1 << 20;
Block blocks[kMostBlocks];
std::atomic<size_t> block_count;

unsigned char poison_at(const unsigned char* at) { return (size_t)at % 2 ? 0xff : 0xa5; }
void poison(unsigned char* at, size_t size) { for (; size > 0; --size, ++at) *at = poison_at(at); }
unsigned char* watch(const char* name, unsigned char* start, size_t size, bool red_zone_after) {
  if (block_count >= kMostBlocks) finish(125, "%stoo many allocations\n");
  poison((blocks[block_count++] = {name, start, start + size, red_zone_after ? start + size : start - kRedZone}).red_zone, kRedZone);
  return start;
}
unsigned char* guarded(const char* name, size_t size, bool guard_before) {
  const size_t room = (size + kRedZone + 4095) / 4096 * 4096, margin = std::max(room, kMargin);
  auto* pages = (unsigned char*)mmap(nullptr, room + 2 * margin, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + margin, room, PROT_READ | PROT_WRITE)) finish(125, "%sno memory for %s\n", name);
  return watch(name, pages + margin + (guard_before ? 0 : room - size), size, guard_before);
}
void check_red_zones() {
  for (Block* block = blocks; block < blocks + block_count; ++block)
    for (auto* at = block->red_zone; at < block->red_zone + kRedZone; ++at)
      if (*at != poison_at(at)) finish(1, "%swrite to byte %td of %s, which has %td\n", at - block->start, block->name, block->end - block->start);
}
void report_signal(int number, siginfo_t* info, void*) {
  if (number == SIGALRM) finish(1, "%sthe library hangs\n");
  const auto* at = (unsigned char*)info->si_addr;
  const auto distance = [&](const Block& block) { return (size_t)std::max(block.start - at, at - block.end); };
  const Block* near = std::min_element(blocks, blocks + block_count, [&](auto& a, auto& b) { return distance(a) < distance(b); });
  if (number == SIGSEGV && near->start && distance(*near) < kMargin)
    finish(1, "%saccess to byte %td of %s, which has %td\n", at - near->start, near->name, near->end - near->start);
  finish(1, "%s%s\n", strsignal(number));
}

#ifndef __SANITIZE_ADDRESS__
// The library's own allocations are poisoned and watched too, and so are never freed.
extern "C" void __libc_free(void*);
extern "C" int posix_memalign(void** result, size_t alignment, size_t size) noexcept {
  const size_t step = std::max<size_t>(alignment, 64);  // Aligned as asked, and never better.
  auto* start = (unsigned char*)memalign(2 * step, step + size + kRedZone);
  if (start) start += step; else return 12;
  poison(start, std::min(size, kMargin));
  *result = watch("memory that the library allocated", start, size, true);
  return 0;
}
extern "C" void free(void* memory) noexcept {
  for (size_t i = (size_t)memory % 64 ? 0 : block_count.load(); i-- > 0;) if (blocks[i].start == memory) return;
  __libc_free(memory);
}
#endif

#if DNNL_CPU_RUNTIME == DNNL_RUNTIME_THREADPOOL
#include <oneapi/dnnl/dnnl_threadpool.h>
#include <oneapi/dnnl/dnnl_threadpool_iface.hpp>
// Runs the jobs one after another, last first.
thread_local struct Pool : dnnl::threadpool_interop::threadpool_iface {
  int threads = 1;
  bool busy = false;
  int get_num_threads() const { return threads; }
  bool get_in_parallel() const { return busy; }
  uint64_t get_flags() const { return 0; }
  void wait() {}
  void parallel_for(int jobs, const std::function<void(int, int)>& job) {
    const bool was_busy = busy;
    busy = true;
    for (int i = jobs; i-- > 0;) job(i, jobs);
    busy = was_busy;
  }
} pool;
void use_threads(int count) { dnnl_threadpool_interop_set_max_concurrency(pool.threads = count); }
dnnl_status_t create_stream(dnnl_stream_t* stream) { return dnnl_threadpool_interop_stream_create(stream, engine, &pool); }
#else
void use_threads(int count) { if (void* set = dlsym(RTLD_DEFAULT, "omp_set_num_threads")) ((void (*)(int))set)(count); }
dnnl_status_t create_stream(dnnl_stream_t* stream) { return dnnl_stream_create(stream, engine, dnnl_stream_default_flags); }
#endif

double decode(const Type& type, uint64_t code) {
  const uint64_t sign = type.lowest < 0 ? code & uint64_t{1} << (type.bits - 1) : 0, unit = uint64_t{1} << type.precision >> 1;
  if (type.precision == 0) return double(code) - 2.0 * sign;
  if (type.lowest > 0) return std::ldexp(1, int(code) - 127);
  const uint64_t exponent = (code - sign) / unit, fraction = (code - sign) % unit;
  double value = std::ldexp(fraction + (exponent ? unit : 0), type.least_exponent - type.precision + std::max<int>(exponent, 1));
  if (value > type.highest) value = fraction ? NAN : INFINITY;
  return sign ? -value : value;
}
uint32_t encode(const Type& type, float value) {
  if (type.precision == 0) return int64_t(value);
  uint32_t code = 0;
  for (int bit = type.bits - (type.lowest < 0); bit-- > 0;)
    if (std::isnan(value) || decode(type, code | 1u << bit) <= std::fabs(value)) code |= 1u << bit;
  return code | uint32_t(std::signbit(value)) << (type.bits - 1);
}
uint32_t load(const unsigned char* bytes, int bits, int64_t at) {
  uint32_t code = bits == 4 ? bytes[at / 2] >> at % 2 * 4 & 15 : 0;
  memcpy(&code, bytes + at * bits / 8, bits / 8);
  return code;
}
void store(unsigned char* bytes, int bits, int64_t at, uint32_t code) {
  if (bits == 4) bytes[at / 2] = (bytes[at / 2] & 0xf0 >> at % 2 * 4) | (code & 15) << at % 2 * 4;
  memcpy(bytes + at * bits / 8, &code, bits / 8);
}

template <class T>
T query(Md md, dnnl_query_t what) { T value{}; CALL(dnnl_memory_desc_query(md, what, &value)); return value; }
Dims query_dims(Md md, dnnl_query_t what, dnnl_query_t count = dnnl_query_ndims_s32) {
  const dnnl_dim_t* dims = *query<const dnnl_dims_t*>(md, what);
  return Dims(dims, dims + query<int>(md, count));
}

// Where each element lies; and how many elements the buffer has room for, with and without its gaps.
struct Places { Dims at; int64_t span = 0, padded = 0; };
Places places_of(Md md) {
  if (query<dnnl_format_kind_t>(md, dnnl_query_format_kind) != dnnl_blocked) return {};
  const Dims dims = query_dims(md, dnnl_query_dims), padded = query_dims(md, dnnl_query_padded_dims), strides = query_dims(md, dnnl_query_strides);
  const Dims sizes = query_dims(md, dnnl_query_inner_blks, dnnl_query_inner_nblks_s32), owners = query_dims(md, dnnl_query_inner_idxs, dnnl_query_inner_nblks_s32);
  const auto first = query<dnnl_dim_t>(md, dnnl_query_submemory_offset_s64);
  Places places{{first}, 1, 1};
  for (auto size : sizes) places.span *= size;
  for (int d = 0; d < int(dims.size()); ++d) {
    Dims longer;
    for (auto base : places.at)
      for (int64_t index = 0; index < dims[d]; ++index) {
        int64_t rest = index, at = base, stride = 1;
        for (size_t b = sizes.size(); b-- > 0; stride *= sizes[b])
          if (owners[b] == d) at += rest % sizes[b] * stride, rest /= sizes[b];
        longer.push_back(at + rest * strides[d]);
        if (rest > 0) places.span = std::max(places.span, (rest + 1) * strides[d]);
      }
    places.at.swap(longer);
    places.padded *= padded[d];
  }
  places.span = places.at.empty() ? 0 : places.span + first;
  return places;
}
void pack(const char* text, const Type& type, const Dims& places, unsigned char* bytes) {
  char* next = const_cast<char*>(text);
  for (auto at : places) store(bytes, type.bits, at, encode(type, strtof(*next ? next : text, &next)));
}

// For a kernel that reads a register before writing it.
__attribute__((noipa)) void poison_registers() {
  static const uint32_t bits = 0xffa5ffa5;
  if (__builtin_cpu_supports("avx512f")) asm volatile(".irp n,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31; vbroadcastss %0, %%zmm\\n; .endr; .irp n,1,2,3,4,5,6,7; kmovw %0, %%k\\n; .endr" ::"m"(bits));
  asm volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; vbroadcastss %0, %%ymm\\n; .endr" ::"m"(bits));
}
void execute(dnnl_primitive_t primitive, const std::vector<dnnl_exec_arg_t>& args) {
  dnnl_stream_t stream;
  CALL(create_stream(&stream));
  poison_registers();
  CALL(dnnl_primitive_execute(primitive, stream, args.size(), args.data()));
  CALL(dnnl_stream_wait(stream));
}
dnnl_primitive_t primitive_of(dnnl_primitive_desc_t pd) { dnnl_primitive_t made; CALL(dnnl_primitive_create(&made, pd)); return made; }
dnnl_memory_t memory_of(Md md, void* bytes) { dnnl_memory_t made; CALL(dnnl_memory_create(&made, md, engine, bytes)); return made; }

// The arguments of one execution.
struct Run {
  // `before` is empty if the gaps are too large to look at, or another tensor overwrites this one.
  struct Bound { const Tensor* tensor; Places places; unsigned char* bytes; size_t size; std::vector<unsigned char> before; };
  int run;
  std::vector<Bound> bound;
  std::vector<dnnl_exec_arg_t> args;

  Run(const Problem& problem, dnnl_primitive_desc_t pd, bool is_forward, int index, dnnl_memory_t& workspace) : run(index) {
    for (const Tensor& tensor : problem.tensors)
      if (tensor.from_end) bound.push_back({&tensor, places_of(tensor.md), find(tensor.shares)->bytes + find(tensor.shares)->size - tensor.from_end});
      else if (is_forward ? tensor.in_forward : tensor.in_main) args.push_back({tensor.arg, bind(tensor, pd, problem.guard_before)});
    for (int arg : {DNNL_ARG_SCRATCHPAD, DNNL_ARG_WORKSPACE}) {
      const bool is_workspace = arg == DNNL_ARG_WORKSPACE;
      const Md md = dnnl_primitive_desc_query_md(pd, is_workspace ? dnnl_query_workspace_md : dnnl_query_scratchpad_md, 0);
      const size_t size = md ? dnnl_memory_desc_get_size(md) : 0;
      if (size == 0) continue;
      auto* bytes = guarded(is_workspace ? "the workspace" : "the scratchpad", size, problem.guard_before);
      poison(bytes, size);
      if (is_workspace && !workspace) workspace = memory_of(md, bytes);
      args.push_back({arg, is_workspace ? workspace : memory_of(md, bytes)});
    }
  }

  Bound* find(int arg) {
    for (Bound& other : bound) if (other.tensor->arg == arg) return &other;
    return nullptr;
  }

  dnnl_memory_t bind(const Tensor& tensor, dnnl_primitive_desc_t pd, bool guard_before) {
    const char* input = tensor.input.empty() ? nullptr : tensor.input[run];
#if DNNL_VERSION_MAJOR > 3 || DNNL_VERSION_MINOR >= 10
    if (tensor.host_scalar) {
      uint32_t code = encode(tensor.type, strtof(input, nullptr));
      dnnl_memory_t scalar;
      CALL(dnnl_memory_create_host_scalar(&scalar, tensor.md, &code));
      return scalar;
    }
#endif
    Md md = tensor.library_chooses ? dnnl_primitive_desc_query_md(pd, dnnl_query_exec_arg_md, tensor.arg) : nullptr;
    if (!md || query<int>(md, dnnl_query_ndims_s32) == 0 || query<dnnl_format_kind_t>(md, dnnl_query_format_kind) == dnnl_format_kind_any ||
        dnnl_memory_desc_get_size(md) == DNNL_RUNTIME_SIZE_VAL) md = tensor.memory_md;
    Places places = places_of(md);
    const size_t span = (places.span * tensor.type.bits + 7) / 8, size = std::max(span, dnnl_memory_desc_get_size(md));
    const bool sparse = size > size_t(places.padded * tensor.type.bits / 8) + (32 << 20) && span > 0;
    Bound* shared = find(tensor.shares);
    auto* bytes = shared ? shared->bytes : guarded(tensor.name, size, guard_before);
    dnnl_memory_t memory = memory_of(md, bytes);
    if (shared) {
      shared->before.clear();
    } else if ((size > span || (tensor.arg == DNNL_ARG_WEIGHTS && tensor.type.bits == 8)) && md != tensor.memory_md && !tensor.written) {
      // Only the library's reorder knows whether to halve such weights, and what sums follow them.
      std::vector<unsigned char> plain(dnnl_memory_desc_get_size(tensor.memory_md) + 64);
      pack(input, tensor.type, places_of(tensor.memory_md).at, plain.data());
      poison(bytes, size);
      dnnl_primitive_desc_t reorder;
      CALL(dnnl_reorder_primitive_desc_create(&reorder, tensor.memory_md, engine, md, engine, nullptr));
      execute(primitive_of(reorder), {{DNNL_ARG_FROM, memory_of(tensor.memory_md, plain.data())}, {DNNL_ARG_TO, memory}});
    } else {
      if (!sparse && (!input || places.padded == int64_t(places.at.size()))) poison(bytes, size);
      if (input) pack(input, tensor.input_type, places.at, bytes);
    }
    bound.push_back({&tensor, std::move(places), bytes, size, {bytes, bytes + (sparse ? 0 : tensor.written ? span : size)}});
    return memory;
  }

  void check() {
    check_red_zones();
    for (auto& [tensor, places, bytes, size, before] : bound) {
      const int bits = tensor->type.bits;
      if (tensor->written && places.padded > int64_t(places.at.size())) {
        std::vector<bool> used(places.span);
        for (auto at : places.at) used[at] = true;
        for (int64_t at = 0; at < places.span; ++at)
          if (!used[at] && decode(tensor->type, load(bytes, bits, at)) != 0) finish(1, "%spadding at element %ld of %s is not zero\n", at, tensor->name);
      } else if (!before.empty()) {
        if (tensor->written) for (auto at : places.at) store(before.data(), bits, at, load(bytes, bits, at));
        const auto changed = std::mismatch(before.begin(), before.end(), bytes).second - bytes;
        if (size_t(changed) < before.size()) finish(1, "%swrite to byte %td of %s, which is %s\n", changed, tensor->name, tensor->written ? "in a gap" : "an input");
      }
      char* next = const_cast<char*>(tensor->expected.empty() ? "" : tensor->expected[run]);
      for (long element = 0; *(next += strspn(next, " ")); ++element) {
        if (*next == '@') { element = strtol(next + 1, &next, 10) - 1; continue; }
        if (*next == '*') { ++next; continue; }
        const float low = strtof(next, &next), high = *next == '~' ? strtof(next + 1, &next) : low;
        const float got = decode(tensor->type, load(bytes, bits, places.at.at(element)));
        if (!(low <= got && got <= high))
          finish(1, low == high ? "%selement %ld of %s is %.9g, expected %.9g\n" : "%selement %ld of %s is %.9g, expected %.9g to %.9g\n", element, tensor->name, got, low, high);
      }
    }
  }
};

void Problem::start() {
  struct sigaction action = {};
  action.sa_sigaction = report_signal;
  action.sa_flags = SA_SIGINFO;
  for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM}) sigaction(number, &action, nullptr);
  alarm(seconds_to_hang);
  if (!engine) CALL(dnnl_engine_create(&engine, dnnl_cpu, 0));
  dnnl_set_primitive_cache_capacity(cached ? 1024 : 0);
  use_threads(threads);
}

void Problem::check(dnnl_primitive_desc_t pd, dnnl_primitive_desc_t forward) {
  bool tested = !implementation;
  for (int place = 0; place == 0 || !(cached || (implementation && tested && place > position)); ++place) {
    const dnnl_status_t walk = place == 0 ? dnnl_success : dnnl_primitive_desc_next_impl(pd);
    if (walk == dnnl_last_impl_reached) break;
    require(walk, "dnnl_primitive_desc_next_impl");
    const char* name;
    CALL(dnnl_primitive_desc_query(pd, dnnl_query_impl_info_str, 0, &name));
    if (implementation && strcmp(name, implementation) != 0) continue;
    dprintf(1, "%s\n", name);
    tested = true;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      dnnl_primitive_t primitive = primitive_of(pd);
      std::deque<Run> pending;
      for (int run = 0; run < runs; ++run) {
        alarm(seconds_to_hang);
        dnnl_memory_t workspace = nullptr;
        pending.emplace_back(*this, pd, false, run, workspace);
        if (forward && workspace) execute(primitive_of(forward), Run(*this, forward, true, run, workspace).args);
        if (!concurrent) execute(primitive, pending.back().args);
      }
      std::vector<std::thread> callers;
      if (concurrent) for (Run& run : pending) callers.emplace_back([&, args = run.args] { use_threads(threads); execute(primitive, args); });
      for (auto& caller : callers) caller.join();
      for (Run& run : pending) run.check();
    }
  }
  check_red_zones();
  if (!tested) finish(125, "%sthis library, on this CPU, does not offer %s for the case\n", implementation);
}
)source";
}

}  // namespace diffdnn
