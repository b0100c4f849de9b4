# What `cmake --install` and CPack deliver. The folders are fixed, since the programs find the library and the
# corpus from their own place (core/support/locations.cpp).
include(CMakePackageConfigHelpers)

file(REAL_PATH ${DIFFDNN_ONEDNN_INCLUDE}/.. environment)
set(is_conda OFF)
if(EXISTS ${environment}/conda-meta)
  set(is_conda ON)
endif()
option(DIFFDNN_BUNDLE "Install oneDNN and the runtime libraries too; they must come from conda" ${is_conda})
if(DIFFDNN_BUNDLE AND NOT is_conda)
  message(FATAL_ERROR "DIFFDNN_BUNDLE needs oneDNN from a conda environment, and ${environment} is none")
endif()

install(TARGETS diffdnn diffdnn-properties RUNTIME DESTINATION bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/corpus DESTINATION share/diffdnn OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/properties/example DESTINATION share/doc/diffdnn)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/diffdnn OPTIONAL)
install(FILES ${PROJECT_SOURCE_DIR}/scripts/environment.txt ${PROJECT_SOURCE_DIR}/core/support/locations.cpp
  DESTINATION share/diffdnn)

if(DIFFDNN_BUNDLE)
  # This makes the linker leave room for the path that bundle.cmake writes.
  set_target_properties(diffdnn diffdnn-properties PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/diffdnn")
  install(CODE "
    set(environment [[${environment}]])
    set(onednn [[${DIFFDNN_ONEDNN_LIBRARY}]])
    set(programs [[$<TARGET_FILE:diffdnn>]] [[$<TARGET_FILE:diffdnn-properties>]])
    set(CMAKE_OBJDUMP [[${CMAKE_OBJDUMP}]])
    include([[${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake]])")
  install(DIRECTORY ${DIFFDNN_ONEDNN_INCLUDE}/oneapi/dnnl DESTINATION include/diffdnn/oneapi)
  set(onednn_headers include/diffdnn)
  set(onednn_library lib/diffdnn/libdnnl.so.3)
else()
  set_target_properties(diffdnn diffdnn-properties PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  set(onednn_headers ${DIFFDNN_ONEDNN_INCLUDE})
  set(onednn_library ${DIFFDNN_ONEDNN_LIBRARY})
endif()

# find_package(diffdnn)
set_target_properties(diffdnn-core PROPERTIES EXPORT_NAME core)
set_target_properties(diffdnn-property-kit PROPERTIES EXPORT_NAME properties)
install(TARGETS diffdnn-core diffdnn-property-kit EXPORT targets
  ARCHIVE DESTINATION lib INCLUDES DESTINATION include/diffdnn ${onednn_headers})
install(EXPORT targets NAMESPACE diffdnn:: FILE diffdnnTargets.cmake DESTINATION lib/cmake/diffdnn)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/core ${PROJECT_SOURCE_DIR}/properties DESTINATION include/diffdnn
  FILES_MATCHING PATTERN *.hpp REGEX "/(core/testing|core/primitives|properties/(onednn|example))$" EXCLUDE)
configure_package_config_file(diffdnnConfig.cmake.in diffdnnConfig.cmake INSTALL_DESTINATION lib/cmake/diffdnn)
write_basic_package_version_file(diffdnnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/diffdnnConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/diffdnnConfigVersion.cmake
  DESTINATION lib/cmake/diffdnn)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME diffdnn-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)

add_test(NAME Package.runs_wherever_it_is_unpacked COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh
  ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER} $<TARGET_FILE:dnnl-planted> $<BOOL:${DIFFDNN_BUNDLE}>)
set_tests_properties(Package.runs_wherever_it_is_unpacked PROPERTIES TIMEOUT 900 COST 100)
