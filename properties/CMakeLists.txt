find_package(CLI11 REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# What any program of properties links.
add_library(diffdnn-property-kit STATIC generator.cpp lab.cpp program.cpp search.cpp tensors.cpp
  ${PROJECT_SOURCE_DIR}/fuzz/options/choices.cpp)
target_link_libraries(diffdnn-property-kit
  PUBLIC diffdnn-core rapidcheck GTest::gtest
  PRIVATE $<BUILD_INTERFACE:CLI11::CLI11>)
target_precompile_headers(diffdnn-property-kit PRIVATE ${DIFFDNN_COMMON_HEADERS})
# Their templates take long to optimize. Not -O0: the linker would give their standard templates to all.
set_source_files_properties(generator.cpp program.cpp search.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS -Og)

file(GLOB suite CONFIGURE_DEPENDS onednn/*.cpp)
list(FILTER suite EXCLUDE REGEX "_test\\.cpp$")
add_library(diffdnn-suite STATIC ${suite})
target_link_libraries(diffdnn-suite PUBLIC diffdnn-property-kit)
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  target_precompile_headers(diffdnn-suite REUSE_FROM diffdnn-property-kit)
endif()

add_executable(diffdnn-properties main.cpp)
target_link_libraries(diffdnn-properties PRIVATE diffdnn-suite)
