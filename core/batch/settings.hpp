// From one value for each option, and a descriptor, to a case.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "core/case/primitive.hpp"
#include "core/support/error.hpp"

namespace diffdnn {

// Says which option is to blame, so that a caller can point to it.
struct SettingError : InputError {
  SettingError(std::string name, const std::string& message) : InputError(message), option(std::move(name)) {}
  // Empty for the descriptor.
  std::string option;
};

// Those that every driver takes. They are parsed after the driver's own, and only if they are set.
const Options& shared_options();
// Null if neither the driver nor shared_options() has it.
const Option* find_option(const Primitive& primitive, std::string_view name);

// An option that is missing from `settings`, or empty, takes its default. Throws SettingError.
Case build_case(const Primitive& primitive, const Settings& settings, std::string_view descriptor,
                const Environment& environment = {});
// The simplest descriptor, with benchdnn's default for every option.
Case default_case(const Primitive& primitive);

// The start of a text, with control characters replaced: fit to quote in a message.
std::string excerpt(std::string_view text, std::size_t longest = 80);

}  // namespace diffdnn
