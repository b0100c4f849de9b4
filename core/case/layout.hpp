#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/case/dims.hpp"

namespace diffdnn {

// Where a tensor's elements lie. Explicit strides are kept as an order of dims and the gap that each stride
// adds to a dense one, so that they stay valid when the dims change.
struct Layout {
  // "any", "undef", or a tag with one letter for each dim: "acdb", "aBcd16b".
  std::string tag = "any";
  // One per dim, in elements. Empty unless the line gives strides.
  Dims gaps = {};
  // The tensor is a sub-memory view that starts this many slices into its parent's outermost dim.
  Dim offset = 0;

  bool operator==(const Layout&) const = default;
  bool is_any() const { return tag == "any"; }
  bool is_explicit() const { return tag != "any" && tag != "undef"; }
  bool is_strided() const { return !gaps.empty(); }
  bool is_blocked() const { return tag.find_first_of("0123456789") != std::string::npos; }
};

// A tag for this rank from any spelling: "axb", "nChw16c", "ba". Throws InputError.
std::string parse_tag(std::string_view text, std::size_t rank);
// The spelling that fits every rank ("axb") if there is one, else the tag itself.
std::string print_tag(std::string_view tag);
// Whether benchdnn is sure to take the tag without --allow-enum-tags-only=0.
bool is_common_tag(std::string_view tag);
// Row-major; and the same with the last two dims exchanged.
std::string plain_tag(std::size_t rank);
std::string transposed_tag(std::size_t rank);
// The dims of an explicit tag, outermost first.
std::vector<std::size_t> dim_order(std::string_view tag);
// The product of the inner blocks on this dim.
Dim block_size(std::string_view tag, std::size_t dim);

// For explicit layouts without blocks.
Dims strides_of(const Layout& layout, std::span<const Dim> dims);
Layout layout_with_strides(std::span<const Dim> strides, std::span<const Dim> dims);
// Whether explicit strides put two elements at one address.
bool overlaps(const Layout& layout, std::span<const Dim> dims);

// The nearest layout that is valid for these dims.
void refit(Layout& layout, std::span<const Dim> dims);
void drop_dim(Layout& layout, std::size_t dim);

}  // namespace diffdnn
