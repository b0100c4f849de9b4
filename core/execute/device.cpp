#include "core/execute/device.hpp"

#include <oneapi/dnnl/dnnl_threadpool.h>

#include <oneapi/dnnl/dnnl_threadpool_iface.hpp>

#include "core/execute/channel.hpp"
#include "core/execute/machine/registers.hpp"

namespace diffdnn {
namespace {

// In the order of Isa.
constexpr std::array kIsaCaps{dnnl_cpu_isa_default,
                              dnnl_cpu_isa_avx2,
                              dnnl_cpu_isa_avx512_core,
                              dnnl_cpu_isa_avx512_core_vnni,
                              dnnl_cpu_isa_avx512_core_bf16,
                              dnnl_cpu_isa_avx2_vnni,
                              dnnl_cpu_isa_avx,
                              dnnl_cpu_isa_sse41,
                              dnnl_cpu_isa_avx2_vnni_2,
                              dnnl_cpu_isa_avx512_core_fp16,
                              dnnl_cpu_isa_avx512_core_amx,
                              dnnl_cpu_isa_avx512_core_amx_fp16,
                              dnnl_cpu_isa_avx10_2_512,
                              dnnl_cpu_isa_avx10_2_512_amx_2};
static_assert(kIsaCaps.size() == kIsaNames.size());

// Claims any number of threads, and runs their jobs one after another. A pool promises no order, so the last
// job goes first: code that counts on the natural order then fails every time.
class SerialPool final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  int threads = 1;

  int get_num_threads() const override { return threads; }
  bool get_in_parallel() const override { return in_parallel_; }
  std::uint64_t get_flags() const override { return 0; }
  void wait() override {}
  void parallel_for(int jobs, const std::function<void(int, int)>& job) override {
    const bool nested = std::exchange(in_parallel_, true);
    for (int index = jobs; index-- > 0;) job(index, jobs);
    in_parallel_ = nested;
  }

 private:
  bool in_parallel_ = false;
};

dnnl_engine_t the_engine = nullptr;
void (*set_openmp_threads)(int) = nullptr;
bool has_threadpool = false;
thread_local SerialPool pool;

}  // namespace

void start_device(Isa isa, bool prefer_ymm) {
  if (isa != Isa::native)
    require_success(DIFFDNN_API(dnnl_set_max_cpu_isa)(kIsaCaps[std::to_underlying(isa)]), "capping the ISA");
  if (prefer_ymm)
    require_success(DIFFDNN_API(dnnl_set_cpu_isa_hints)(dnnl_cpu_isa_prefer_ymm), "hinting the ISA");
  require_success(DIFFDNN_API(dnnl_engine_create)(&the_engine, dnnl_cpu, 0), "creating the engine");
  set_openmp_threads = reinterpret_cast<void (*)(int)>(find_function("omp_set_num_threads"));
  has_threadpool = DIFFDNN_API(dnnl_version)()->cpu_runtime == DNNL_RUNTIME_THREADPOOL;
}

dnnl_engine_t engine() { return the_engine; }

void use_threads(int count) {
  pool.threads = count;
  if (has_threadpool) {
    DIFFDNN_API(dnnl_threadpool_interop_set_max_concurrency)(count);
  } else if (set_openmp_threads != nullptr) {
    set_openmp_threads(count);
  }
}

void use_primitive_cache(bool on) {
  constexpr int kUsualCapacity = 1024;
  static std::optional<bool> current;
  if (std::exchange(current, on) != on)
    DIFFDNN_API(dnnl_set_primitive_cache_capacity)(on ? kUsualCapacity : 0);
}

void execute(const_dnnl_primitive_t primitive, std::span<const dnnl_exec_arg_t> arguments) {
  constexpr std::string_view kStep = "creating a stream";
  const auto stream =
      has_threadpool ? make(kStep, DIFFDNN_API(dnnl_threadpool_interop_stream_create), the_engine, &pool)
                     : make(kStep, DIFFDNN_API(dnnl_stream_create), the_engine, dnnl_stream_default_flags);
  const auto run = DIFFDNN_API(dnnl_primitive_execute);
  poison_registers();
  require_success(run(primitive, stream.get(), static_cast<int>(arguments.size()), arguments.data()),
                  "execution");
  require_success(DIFFDNN_API(dnnl_stream_wait)(stream.get()), "execution");
}

}  // namespace diffdnn
