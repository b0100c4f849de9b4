#include "core/case/data_type.hpp"

#include <algorithm>
#include <array>
#include <cfloat>

#include "core/support/text.hpp"

namespace diffdnn {
namespace {

constexpr auto kTypes = std::to_array<TypeInfo>({
    {"undef", dnnl_data_type_undef, 0, 0, 0, 0, 0},
    {"f32", dnnl_f32, 32, 24, -126, -FLT_MAX, FLT_MAX},
    {"bf16", dnnl_bf16, 16, 8, -126, -0x1.fep127F, 0x1.fep127F},
    {"s8", dnnl_s8, 8, 0, 0, -128, 127},
    {"u8", dnnl_u8, 8, 0, 0, 0, 255},
    {"s32", dnnl_s32, 32, 0, 0, -0x1p31F, 2147483520.0F},
    {"f16", dnnl_f16, 16, 11, -14, -65504, 65504},
    {"f8_e5m2", dnnl_f8_e5m2, 8, 3, -14, -57344, 57344},
    {"f8_e4m3", dnnl_f8_e4m3, 8, 4, -6, -448, 448},
    {"s4", dnnl_s4, 4, 0, 0, -8, 7},
    {"u4", dnnl_u4, 4, 0, 0, 0, 15},
    {"f4_e2m1", dnnl_f4_e2m1, 4, 2, 0, -6, 6},
    {"f4_e3m0", dnnl_f4_e3m0, 4, 1, -2, -16, 16},
    {"e8m0", dnnl_e8m0, 8, 1, -126, 0x1p-126F, 0x1p127F},
    {"f64", dnnl_f64, 64, 24, -126, -FLT_MAX, FLT_MAX},
});

constexpr auto kNames = [] {
  std::array<std::string_view, kTypes.size()> names;
  std::ranges::transform(kTypes, names.begin(), &TypeInfo::name);
  return names;
}();

}  // namespace

const TypeInfo& info(DataType type) { return kTypes[static_cast<std::size_t>(type)]; }

DataType parse_data_type(std::string_view text) { return parse_name<DataType>(kNames, text, "data type"); }

}  // namespace diffdnn
