# The report's template goes into the program as a string literal.
set(template ${CMAKE_CURRENT_LIST_DIR}/page.html)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${template})
file(READ ${template} PAGE)
file(CONFIGURE OUTPUT page.html.inc CONTENT "R\"html(@PAGE@)html\"" @ONLY)
target_include_directories(diffdnn-commands PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Flags and the page take no time worth optimizing, and optimizing their libraries takes long.
set_source_files_properties(campaign/commands.cpp campaign/page.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O1)
