file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "_(test|fuzzer)\\.cpp$|/core/testing/")

# The table of primitives has a row for each primitives/NAME/NAME.cpp, which defines NAME_primitive().
foreach(source IN LISTS sources)
  if(source MATCHES "/primitives/([a-z]+)/([a-z]+)\\.cpp$" AND CMAKE_MATCH_1 STREQUAL CMAKE_MATCH_2)
    string(APPEND PRIMITIVE_DECLARATIONS "const Primitive& ${CMAKE_MATCH_1}_primitive();\n")
    string(APPEND PRIMITIVE_ROWS "&${CMAKE_MATCH_1}_primitive(), ")
  endif()
endforeach()
configure_file(primitives/table.cpp.in table.cpp @ONLY)

add_library(diffdnn-core STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/table.cpp)
target_compile_features(diffdnn-core PUBLIC cxx_std_23)
target_include_directories(diffdnn-core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_include_directories(diffdnn-core SYSTEM PUBLIC $<BUILD_INTERFACE:${DIFFDNN_ONEDNN_INCLUDE}>)
target_link_libraries(diffdnn-core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::ffi PkgConfig::capstone Threads::Threads ${CMAKE_DL_LIBS})
target_precompile_headers(diffdnn-core PRIVATE ${DIFFDNN_COMMON_HEADERS})
set_source_files_properties(support/locations.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS
  "DIFFDNN_ONEDNN=\"${DIFFDNN_ONEDNN_LIBRARY}\";DIFFDNN_CORPUS=\"${PROJECT_SOURCE_DIR}/corpus\"")
set_source_files_properties(case/encoding.cpp oracle/contraction.cpp oracle/bounded_sum.cpp oracle/fill.cpp
  oracle/range.cpp oracle/post_ops.cpp oracle/compare.cpp execute/packing.cpp PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(primitives/kit/lanes.cpp primitives/kit/normalize.cpp primitives/kit/stencil.cpp
  primitives/kit/totals.cpp primitives/lrn/lrn.cpp primitives/pool/reference.cpp PROPERTIES COMPILE_OPTIONS -O3)
