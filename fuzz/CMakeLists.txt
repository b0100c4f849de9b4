find_package(CLI11 REQUIRED)
find_package(inja REQUIRED)

# libFuzzer ships with compiler-rt, in a folder that no compiler but clang searches.
set(patterns)
foreach(prefix IN LISTS CMAKE_PREFIX_PATH CMAKE_SYSTEM_PREFIX_PATH)
  list(APPEND patterns ${prefix}/lib*/clang/*/lib/*linux* ${prefix}/lib/llvm-*/lib/clang/*/lib/*linux*)
endforeach()
cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST prefixes)
list(TRANSFORM prefixes APPEND /lib*/clang/*/lib/*linux*)
foreach(pattern IN LISTS prefixes patterns)
  file(GLOB found ${pattern})
  list(APPEND runtime_folders ${found})
endforeach()
find_library(DIFFDNN_LIBFUZZER NAMES clang_rt.fuzzer_no_main-x86_64 clang_rt.fuzzer_no_main NAMES_PER_DIR
  HINTS ${runtime_folders} REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cpp$")
add_library(diffdnn-commands STATIC ${sources})
target_link_libraries(diffdnn-commands PUBLIC diffdnn-core CLI11::CLI11
  PRIVATE pantor::inja ${DIFFDNN_LIBFUZZER} Threads::Threads ${CMAKE_DL_LIBS})
target_precompile_headers(diffdnn-commands PRIVATE ${DIFFDNN_COMMON_HEADERS})

add_executable(diffdnn main.cpp)
target_link_libraries(diffdnn PRIVATE diffdnn-commands)
# Optimizing CLI11 takes long. Not -O0: the linker would give this file's copies of standard templates to all.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O1
  COMPILE_DEFINITIONS "DIFFDNN_VERSION=\"${PROJECT_VERSION}\"")

include(campaign/campaign.cmake)
