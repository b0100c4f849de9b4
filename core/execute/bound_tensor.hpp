// A tensor of a plan, placed in memory for one execution.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/case/data.hpp"
#include "core/execute/api.hpp"
#include "core/execute/buffer.hpp"
#include "core/execute/packing.hpp"

namespace diffdnn {

// Everything here throws a Setback.
class BoundTensor {
 public:
  // Packs the inputs, and poisons the rest. `shared` is the tensor whose buffer an in-place output takes.
  BoundTensor(const Tensor& tensor, const_dnnl_primitive_desc_t owner, const Data& data, Guard guard,
              BoundTensor* shared = nullptr);

  const Tensor& tensor() const { return *tensor_; }
  dnnl_memory_t memory() const { return memory_.get(); }

  // After execution: unpacks an output, and checks that inputs, gaps and padding are as they must be.
  void collect(const Data& data);

 private:
  void reorder_in(std::span<const float> values);
  std::vector<std::byte> snapshot() const;
  void check_surroundings();

  const Tensor* tensor_;
  Owned<dnnl_memory_desc_t> own_descriptor_;
  const_dnnl_memory_desc_t descriptor_ = nullptr;
  std::optional<Placement> placement_;
  bool padded_ = false;
  bool has_gaps_ = false;
  // Huge strides: only the pages that hold elements are touched, so the gaps go unchecked.
  bool sparse_ = false;
  bool overwritten_ = false;
  std::shared_ptr<Buffer> buffer_;
  Owned<dnnl_memory_t> memory_;
  // What must not change.
  std::vector<std::byte> before_;
};

}  // namespace diffdnn
