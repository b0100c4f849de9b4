// The lines that oneDNN prints under ONEDNN_VERBOSE, from version 2 on.
#pragma once

#include <optional>
#include <string_view>

#include "core/case/case.hpp"

namespace diffdnn {

// The fields of a line about the creation or execution of a primitive. They point into the line.
struct VerboseCall {
  std::string_view engine;
  std::string_view kind;
  std::string_view direction;
  std::string_view tensors;
  std::string_view attributes;
  std::string_view auxiliary;
  std::string_view shape;
  // From the engine to the shape: the same whenever the same primitive runs.
  std::string_view whole;
};

// A program's own output may come first on the line.
bool is_verbose_line(std::string_view line);
// Nothing for the other lines of a log. Throws InputError if the line is cut short.
std::optional<VerboseCall> split_verbose_line(std::string_view line);
// Null if diffdnn has no driver for this kind.
const Primitive* logged_primitive(const VerboseCall& call);
// Throws InputError.
Case case_of(const Primitive& primitive, const VerboseCall& call, const Environment& environment);

}  // namespace diffdnn
