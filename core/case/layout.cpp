#include "core/case/layout.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <optional>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

constexpr std::string_view kLetters = "abcdefghijkl";
constexpr std::array<std::string_view, 5> kGenericTags{"abx", "axb", "aBx16b", "aBx8b", "aBx4b"};
// Aliases name dims by meaning. Each of these lists its letters in the order of the dims.
constexpr std::array<std::string_view, 5> kAliasOrders{"ncdhw", "goidhw", "tnc", "ldnc", "ldigo"};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }
char lower(char letter) { return is_upper(letter) ? static_cast<char>(letter - 'A' + 'a') : letter; }
std::size_t dim_of(char letter) { return static_cast<unsigned char>(lower(letter) - 'a'); }
char letter_like(char model, std::size_t dim) {
  return static_cast<char>((is_upper(model) ? 'A' : 'a') + dim);
}
std::string_view outer_part(std::string_view tag) {
  return {tag.begin(), std::ranges::find_if(tag, is_digit)};
}

struct Block {
  Dim size;
  std::size_t dim;
};

std::optional<std::vector<Block>> blocks_of(std::string_view tag) {
  constexpr Dim kLargestBlock = 4096;
  std::vector<Block> blocks;
  Dim size = 0;
  for (const char letter : tag.substr(outer_part(tag).size())) {
    if (is_digit(letter)) {
      size = (size * 10) + (letter - '0');
      if (size > kLargestBlock) return std::nullopt;
    } else {
      if (size == 0 || is_upper(letter) || blocks.size() == kMaxRank) return std::nullopt;
      blocks.push_back({std::exchange(size, 0), dim_of(letter)});
    }
  }
  if (!tag.empty() && is_digit(tag.back())) return std::nullopt;
  return blocks;
}

bool is_valid(std::string_view tag, std::size_t rank) {
  const std::string_view outer = outer_part(tag);
  const auto blocks = blocks_of(tag);
  if (!blocks || outer.size() != rank) return false;
  Mask seen = 0;
  Mask upper = 0;
  for (const char letter : outer) {
    if (dim_of(letter) >= rank) return false;
    seen |= Mask{1} << dim_of(letter);
    upper |= Mask{is_upper(letter)} << dim_of(letter);
  }
  Mask blocked = 0;
  for (const Block& block : *blocks) {
    if (block.dim >= rank) return false;
    blocked |= Mask{1} << block.dim;
  }
  return seen == full_mask(rank) && upper == blocked;
}

// Removes a dim's letter and blocks, and renames the later dims.
std::string tag_without(std::string_view tag, std::size_t dim) {
  std::string rest;
  for (const char letter : tag) {
    if (is_digit(letter) || dim_of(letter) < dim) {
      rest += letter;
    } else if (dim_of(letter) > dim) {
      rest += letter_like(letter, dim_of(letter) - 1);
    } else {
      while (!rest.empty() && is_digit(rest.back())) rest.pop_back();
    }
  }
  return rest;
}

// Replaces the 'x' with the dims after the last one named.
std::string expand(std::string_view text, std::size_t rank) {
  std::size_t named = 2;
  for (const char letter : text) {
    if (dim_of(letter) < kMaxRank) named = std::max(named, dim_of(letter) + 1);
  }
  std::string tag(text);
  tag.replace(tag.find('x'), 1, kLetters.substr(named, rank - std::min(rank, named)));
  for (std::size_t dim = named; dim-- > rank;) tag = tag_without(tag, dim);
  return tag;
}

std::string rename_alias(std::string_view text) {
  for (const std::string_view order : kAliasOrders) {
    if (!std::ranges::all_of(
            text, [&](char letter) { return is_digit(letter) || order.contains(lower(letter)); })) {
      continue;
    }
    std::string used(order);
    std::erase_if(used, [&](char letter) { return !std::ranges::contains(text, letter, lower); });
    std::string tag(text);
    for (char& letter : tag) {
      if (!is_digit(letter)) letter = letter_like(letter, used.find(lower(letter)));
    }
    return tag;
  }
  return {};
}

}  // namespace

std::string parse_tag(std::string_view text, std::size_t rank) {
  if (text == "any" || text == "undef") return std::string(text);
  std::string tag = text.contains('x') ? expand(text, rank) : std::string(text);
  if (!is_valid(tag, rank)) tag = rename_alias(text);
  if (!is_valid(tag, rank)) {
    refuse("'{}' is not a tag for a tensor of {} dims; try any, abx, axb or aBx16b", text, rank);
  }
  return tag;
}

std::string print_tag(std::string_view tag) {
  const std::size_t rank = outer_part(tag).size();
  if (tag == "any" || tag == "undef" || rank > kMaxRank) return std::string(tag);
  const auto* generic = std::ranges::find(kGenericTags, tag, [&](auto text) { return expand(text, rank); });
  return std::string(generic == kGenericTags.end() ? tag : *generic);
}

bool is_common_tag(std::string_view tag) {
  const std::size_t rank = outer_part(tag).size();
  if (tag.size() <= 3 || tag == "undef" || tag == plain_tag(rank) || tag == transposed_tag(rank)) return true;
  return rank >= 3 && rank <= 5 && print_tag(tag) != tag;
}

std::string plain_tag(std::size_t rank) { return std::string(kLetters.substr(0, rank)); }

std::string transposed_tag(std::size_t rank) {
  std::string tag = plain_tag(rank);
  if (rank >= 2) std::swap(tag[rank - 1], tag[rank - 2]);
  return tag;
}

std::vector<std::size_t> dim_order(std::string_view tag) {
  std::vector<std::size_t> order;
  for (const char letter : outer_part(tag)) order.push_back(dim_of(letter));
  return order;
}

Dim block_size(std::string_view tag, std::size_t dim) {
  Dim size = 1;
  for (const Block& block : blocks_of(tag).value_or(std::vector<Block>{})) {
    if (block.dim == dim) size = saturating_product(size, block.size);
  }
  return size;
}

Dims strides_of(const Layout& layout, std::span<const Dim> dims) {
  Dims strides(dims.size());
  Dim dense = 1;
  for (std::size_t place = dims.size(); place-- > 0;) {
    const std::size_t dim = dim_of(layout.tag[place]);
    strides[dim] = dense + (layout.is_strided() ? layout.gaps[dim] : 0);
    dense = saturating_product(strides[dim], std::max<Dim>(dims[dim], 1));
  }
  return strides;
}

Layout layout_with_strides(std::span<const Dim> strides, std::span<const Dim> dims) {
  Layout layout{.tag = plain_tag(dims.size()), .gaps = Dims(dims.size())};
  std::ranges::stable_sort(layout.tag, std::greater{}, [&](char letter) {
    return std::pair(strides[dim_of(letter)], dims[dim_of(letter)] > 1);
  });
  Dim dense = 1;
  for (std::size_t place = dims.size(); place-- > 0;) {
    const std::size_t dim = dim_of(layout.tag[place]);
    layout.gaps[dim] = strides[dim] - dense;
    dense = saturating_product(strides[dim], std::max<Dim>(dims[dim], 1));
  }
  return layout;
}

bool overlaps(const Layout& layout, std::span<const Dim> dims) {
  if (!layout.is_strided()) return false;
  const Dims strides = strides_of(layout, dims);
  Dim extent = 1;
  for (std::size_t place = dims.size(); place-- > 0;) {
    const std::size_t dim = dim_of(layout.tag[place]);
    if (dims[dim] <= 1) continue;
    if (strides[dim] < extent) return true;
    extent = saturating_product(strides[dim], dims[dim]);
  }
  return false;
}

void refit(Layout& layout, std::span<const Dim> dims) {
  if (!layout.is_explicit()) {
    layout = {.tag = layout.tag};
    return;
  }
  const std::size_t old_rank = outer_part(layout.tag).size();
  if (old_rank != dims.size()) {
    const std::string generic = print_tag(layout.tag);
    if (generic.contains('x')) {
      layout.tag = expand(generic, dims.size());
    } else {
      layout.tag =
          layout.tag == transposed_tag(old_rank) ? transposed_tag(dims.size()) : plain_tag(dims.size());
    }
  }
  if (layout.is_blocked()) layout = {.tag = layout.tag};
  if (!layout.is_strided()) return;
  layout.gaps.resize(dims.size());
  if (overlaps(layout, dims)) {
    for (Dim& gap : layout.gaps) gap = std::max<Dim>(gap, 0);
  }
  Dims strides = strides_of(layout, dims);
  if (std::ranges::max(strides) > kMaxDim || std::ranges::min(strides) < 1) {
    layout.gaps.clear();
    return;
  }
  // Dims of extent 1 can stand in several places; settle on the one that parsing the strides gives.
  const Dim offset = layout.offset;
  layout = layout_with_strides(strides, dims);
  layout.offset = offset;
}

void drop_dim(Layout& layout, std::size_t dim) {
  if (!layout.is_explicit()) return;
  layout.tag = tag_without(layout.tag, dim);
  if (dim < layout.gaps.size()) layout.gaps.erase(layout.gaps.begin() + static_cast<std::ptrdiff_t>(dim));
}

}  // namespace diffdnn
