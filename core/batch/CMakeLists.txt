# The parsers under libFuzzer, ASan and UBSan, built only on request. See docs/line-format.md.
get_target_property(sources diffdnn-core SOURCES)
list(FILTER sources INCLUDE REGEX "/core/(batch|case|support|primitives)/")
list(FILTER sources EXCLUDE REGEX "/locations\\.cpp$|reference[^/]*\\.cpp$")

add_executable(diffdnn-parsers-fuzzer EXCLUDE_FROM_ALL parsers_fuzzer.cpp ${sources})
set_target_properties(diffdnn-parsers-fuzzer PROPERTIES EXPORT_COMPILE_COMMANDS OFF COMPILE_WARNING_AS_ERROR OFF)
set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
target_compile_options(diffdnn-parsers-fuzzer PRIVATE -Og -g1 ${sanitizers} -fsanitize-coverage=trace-pc,trace-cmp)
target_compile_definitions(diffdnn-parsers-fuzzer PRIVATE _GLIBCXX_ASSERTIONS)
target_precompile_headers(diffdnn-parsers-fuzzer PRIVATE ${DIFFDNN_COMMON_HEADERS})
target_link_options(diffdnn-parsers-fuzzer PRIVATE ${sanitizers} LINKER:--wrap=__sanitizer_cov_trace_pc)
# What the parsers never run comes from the ordinary library.
target_link_libraries(diffdnn-parsers-fuzzer PRIVATE diffdnn-core ${DIFFDNN_LIBFUZZER} Threads::Threads)
