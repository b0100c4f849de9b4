// The engine, and the threads that primitives run on.
#pragma once

#include <span>

#include "core/execute/api.hpp"

namespace diffdnn {

// Makes the library's first calls. Throws a Setback if it cannot keep to the ISA.
void start_device(Isa isa, bool prefer_ymm);
dnnl_engine_t engine();

// For primitives that this thread creates and executes from now on.
void use_threads(int count);
void use_primitive_cache(bool on);

// Executes on a stream of its own, and waits. Throws a Setback.
void execute(const_dnnl_primitive_t primitive, std::span<const dnnl_exec_arg_t> arguments);

}  // namespace diffdnn
