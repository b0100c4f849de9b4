cmake_minimum_required(VERSION 3.25)
project(diffdnn VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Differential tester for oneDNN's CPU primitives")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2)
endif()
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# These let the oracle's loops vectorize, and change no result.
add_compile_options(-fno-math-errno -fno-trapping-math)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(ffi REQUIRED IMPORTED_TARGET libffi)
pkg_check_modules(capstone REQUIRED IMPORTED_TARGET capstone)
# oneDNN is opened at run time, never linked: this is only the default for --lib.
find_path(DIFFDNN_ONEDNN_INCLUDE oneapi/dnnl/dnnl.h REQUIRED)
find_library(DIFFDNN_ONEDNN_LIBRARY dnnl REQUIRED)

# Headers that nearly every file needs, compiled once per target. Files still include what they use.
set(DIFFDNN_COMMON_HEADERS <fmt/format.h> <fmt/ranges.h> <oneapi/dnnl/dnnl.h> <algorithm> <array> <chrono>
  <cmath> <expected> <filesystem> <fstream> <functional> <map> <memory> <numeric> <optional> <ranges> <set>
  <span> <string> <unordered_map> <variant> <vector>)

enable_testing()
add_custom_target(tests)
add_subdirectory(core)
add_subdirectory(fuzz)
add_subdirectory(properties)
add_subdirectory(core/batch)
add_subdirectory(core/testing)
add_subdirectory(scripts/package)
