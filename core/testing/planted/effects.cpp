#include "core/testing/planted/effects.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>

namespace planted {
namespace {

// Runs the primitive, then does the harm.
template <void (*harm)(const Execution&)>
dnnl_status_t after(const Execution& execution) {
  const dnnl_status_t status = execution.run();
  harm(execution);
  return status;
}

// The bit below the sign is the top of a float's exponent, and a large step for an integer.
void wrong_element(const Execution& execution) { execution.main_output()->at(0).back() ^= 0x40; }

void one_step(const Execution& execution) {
  const Buffer output = *execution.main_output();
  dnnl_dim_t element = 0;
  if (output.type() != dnnl_f32 && output.type() != dnnl_bf16) {
    output.at(element).front() ^= 1;
    return;
  }
  while (element + 1 < output.count() && output.load(element) == 0) ++element;
  if (output.type() == dnnl_f32) {
    output.store(element, output.load(element) * 1.0001F);
  } else {
    output.at(element).front() ^= 1;
  }
}

volatile std::uint8_t& byte_after(const Buffer& buffer) { return *std::to_address(buffer.bytes.end()); }
void over_read(const Execution& execution) {
  [[maybe_unused]] const std::uint8_t byte = byte_after(*execution.main_input());
}
void over_write(const Execution& execution) { byte_after(*execution.main_output()) = 1; }
void changed_input(const Execution& execution) { execution.main_input()->at(0).front() ^= 1; }

void dirty_padding(const Execution& execution) {
  const Buffer output = *execution.main_output();
  if (!std::ranges::equal(dims_of(output.descriptor), dims_of(output.descriptor, dnnl_query_padded_dims)))
    output.bytes.back() = 1;
}

dnnl_status_t hang(const Execution& /*execution*/) {
  for (;;) pause();
}

float nearest_bf16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return std::bit_cast<float>((bits + 0x7fff + ((bits >> 16) & 1)) & 0xffff0000);
}

dnnl_status_t multiply(const Execution& execution, bool narrow_sums) {
  const Buffer src = *execution.find(DNNL_ARG_SRC);
  const Buffer weights = *execution.find(DNNL_ARG_WEIGHTS);
  const Buffer dst = *execution.find(DNNL_ARG_DST);
  const dnnl_dim_t depth = dims_of(weights.descriptor)[0];
  const dnnl_dim_t columns = dims_of(weights.descriptor)[1];
  for (dnnl_dim_t i = 0; i < dst.count(); ++i) {
    float sum = 0;
    for (dnnl_dim_t k = 0; k < depth; ++k) {
      sum += src.load((i / columns * depth) + k) * weights.load((k * columns) + (i % columns));
      if (narrow_sums) sum = nearest_bf16(sum);
    }
    dst.store(i, sum);
  }
  return dnnl_success;
}

dnnl_status_t truncation(const Execution& execution) {
  if (execution.main_output()->type() == dnnl_bf16) return multiply(execution, false);
  std::fesetround(FE_TOWARDZERO);
  const dnnl_status_t status = execution.run();
  std::fesetround(FE_TONEAREST);
  return status;
}

// Runs the primitive while one input is altered, and puts that back.
dnnl_status_t run_altered(const Execution& execution, int arg, void (*alter)(const Buffer&)) {
  const auto buffer = execution.find(arg);
  if (!buffer) return execution.run();
  const std::vector original(buffer->bytes.begin(), buffer->bytes.end());
  alter(*buffer);
  const dnnl_status_t status = execution.run();
  std::ranges::copy(original, buffer->bytes.begin());
  return status;
}

dnnl_status_t dropped_zero_point(const Execution& execution) {
  return run_altered(execution, DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC,
                     [](const Buffer& points) { std::ranges::fill(points.bytes, 0); });
}

dnnl_status_t wrong_channel(const Execution& execution) {
  return run_altered(execution, DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS, [](const Buffer& scales) {
    std::ranges::rotate(scales.bytes, scales.bytes.begin() + static_cast<std::ptrdiff_t>(scales.width()));
  });
}

dnnl_status_t stale_scratchpad(const Execution& execution) {
  float leftover = 0;
  if (const auto scratchpad = execution.find(DNNL_ARG_SCRATCHPAD)) {
    std::memcpy(&leftover, scratchpad->bytes.data(), sizeof leftover);
  } else {
    // Memory that the library allocates, as it does its own scratchpad.
    dnnl_engine_t engine = nullptr;
    dnnl_stream_get_engine(execution.stream, &engine);
    dnnl_memory_t own = nullptr;
    dnnl_memory_create(&own, execution.main_output()->descriptor, engine, DNNL_MEMORY_ALLOCATE);
    void* bytes = nullptr;
    dnnl_memory_get_data_handle(own, &bytes);
    std::memcpy(&leftover, bytes, sizeof leftover);
    dnnl_memory_destroy(own);
  }
  const dnnl_status_t status = execution.run();
  const Buffer output = *execution.main_output();
  output.store(0, output.load(0) + leftover);
  return status;
}

bool takes_the_same(const Execution& execution, const_dnnl_primitive_desc_t other) {
  const auto* own = execution.descriptor();
  return query<int>(own, dnnl_query_num_of_inputs_s32) == query<int>(other, dnnl_query_num_of_inputs_s32) &&
         std::ranges::all_of(execution.args, [&](const dnnl_exec_arg_t& arg) {
           return dnnl_memory_desc_equal(
               dnnl_primitive_desc_query_md(own, dnnl_query_exec_arg_md, arg.arg),
               dnnl_primitive_desc_query_md(other, dnnl_query_exec_arg_md, arg.arg));
         });
}

dnnl_status_t stale_kernel(const Execution& execution) {
  static dnnl_primitive_t previous = nullptr;
  Execution stale = execution;
  stale.primitive = previous;
  if (previous != nullptr && takes_the_same(execution, stale.descriptor())) return stale.run();
  dnnl_primitive_destroy(previous);
  DIFFDNN_REAL(dnnl_primitive_create)(&previous, execution.descriptor());
  return execution.run();
}

}  // namespace

Effect find_effect(std::string_view name) {
  const Effect none = [](const Execution& execution) { return execution.run(); };
  const std::map<std::string_view, Effect> effects{
      {"none", none},
      {"wrong-element", after<wrong_element>},
      {"one-step", after<one_step>},
      {"over-read", after<over_read>},
      {"over-write", after<over_write>},
      {"crash", [](const Execution&) -> dnnl_status_t { std::abort(); }},
      {"hang", hang},
      {"error", [](const Execution&) { return dnnl_runtime_error; }},
      {"truncation", truncation},
      {"bf16-accumulation", [](const Execution& execution) { return multiply(execution, true); }},
      {"swapped-post-ops", none},
      {"dropped-zero-point", dropped_zero_point},
      {"wrong-channel", wrong_channel},
      {"dirty-padding", after<dirty_padding>},
      {"changed-input", after<changed_input>},
      {"stale-scratchpad", stale_scratchpad},
      {"stale-kernel", stale_kernel},
      {"corruption", none}};
  return effects.at(name);
}

}  // namespace planted
