find_package(GTest REQUIRED)
include(GoogleTest)

# oneDNN with a fault planted in it, and the helper that chooses the fault.
add_library(dnnl-planted MODULE EXCLUDE_FROM_ALL
  planted/condition.cpp planted/effects.cpp planted/execution.cpp planted/overrides.cpp)
target_include_directories(dnnl-planted PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(dnnl-planted SYSTEM PRIVATE ${DIFFDNN_ONEDNN_INCLUDE})
target_link_libraries(dnnl-planted PRIVATE ${DIFFDNN_ONEDNN_LIBRARY} ${CMAKE_DL_LIBS})
target_compile_options(dnnl-planted PRIVATE -O0)

add_library(diffdnn-planted STATIC EXCLUDE_FROM_ALL planted.cpp)
target_link_libraries(diffdnn-planted PUBLIC diffdnn-core)
target_compile_definitions(diffdnn-planted PRIVATE DIFFDNN_PLANTED_LIBRARY="$<TARGET_FILE:dnnl-planted>")
add_dependencies(diffdnn-planted dnnl-planted)

file(GLOB_RECURSE tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/*_test.cpp ${PROJECT_SOURCE_DIR}/fuzz/*_test.cpp
  ${PROJECT_SOURCE_DIR}/properties/*_test.cpp)
file(GLOB helpers CONFIGURE_DEPENDS *.cpp)
list(FILTER helpers EXCLUDE REGEX "(/planted|_test)\\.cpp$")
add_executable(diffdnn-tests EXCLUDE_FROM_ALL ${tests} ${helpers})
target_link_libraries(diffdnn-tests PRIVATE diffdnn-planted diffdnn-commands diffdnn-suite GTest::gmock GTest::gtest_main)
target_compile_options(diffdnn-tests PRIVATE -O0)
target_precompile_headers(diffdnn-tests PRIVATE ${DIFFDNN_COMMON_HEADERS} <gmock/gmock.h>)

set_source_files_properties(${PROJECT_SOURCE_DIR}/core/findings/reproducer_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "DIFFDNN_COMPILER=\"${CMAKE_CXX_COMPILER}\";DIFFDNN_ONEDNN_INCLUDE=\"${DIFFDNN_ONEDNN_INCLUDE}\"")

add_dependencies(diffdnn-tests diffdnn diffdnn-properties)
add_dependencies(tests diffdnn-tests)
gtest_discover_tests(diffdnn-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
