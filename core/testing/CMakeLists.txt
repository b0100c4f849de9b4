find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/*_test.cpp ${PROJECT_SOURCE_DIR}/fuzz/*_test.cpp)
file(GLOB helpers CONFIGURE_DEPENDS *.cpp)
add_executable(diffdnn-tests EXCLUDE_FROM_ALL ${tests} ${helpers})
target_link_libraries(diffdnn-tests PRIVATE diffdnn-core GTest::gmock GTest::gtest_main)
target_compile_options(diffdnn-tests PRIVATE -O0)
target_precompile_headers(diffdnn-tests PRIVATE ${DIFFDNN_COMMON_HEADERS} <gmock/gmock.h>)

add_dependencies(tests diffdnn-tests)
gtest_discover_tests(diffdnn-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
