# Runs at install time. Copies oneDNN, every library that it or the programs load from the conda environment,
# and their licences. glibc stays the host's.
set(root ${CMAKE_INSTALL_PREFIX})
set(licences ${root}/share/doc/diffdnn/licenses)

if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()
file(REAL_PATH ${onednn} onednn)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} LIBRARIES ${onednn} DIRECTORIES ${environment}/lib
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so" RESOLVED_DEPENDENCIES_VAR libraries
  CONFLICTING_DEPENDENCIES_PREFIX twice)
# A library that is reached by two paths, as through a link to the environment, is still one file.
list(TRANSFORM twice_FILENAMES PREPEND ${environment}/lib/)
file(INSTALL ${environment}/lib/libdnnl.so ${libraries} ${twice_FILENAMES} DESTINATION ${root}/lib/diffdnn
  TYPE SHARED_LIBRARY FOLLOW_SYMLINK_CHAIN)

# conda's compiler adds its own folder to every search path, and CMake would keep that. Whoever later owned
# that folder could have the programs load a library of theirs.
foreach(program IN LISTS programs)
  cmake_path(GET program FILENAME name)
  file(RPATH_SET FILE $ENV{DESTDIR}${root}/bin/${name} NEW_RPATH "$ORIGIN/../lib/diffdnn")
endforeach()

file(INSTALL ${environment}/share/licenses/gcc-libs/RUNTIME.LIBRARY.EXCEPTION ${environment}/share/man/man7/gpl.7
  DESTINATION ${licences}/gcc)
file(INSTALL ${environment}/share/doc/dnnl/ DESTINATION ${licences}/onednn)

set(index "These conda-forge packages ship with diffdnn, or are compiled into it.\n\n")
foreach(package onednn libgcc libgomp libstdcxx cli11 compiler-rt fmt gtest inja libcapstone libffi nlohmann_json rapidcheck)
  file(GLOB record ${environment}/conda-meta/${package}-[0-9]*.json)
  file(READ "${record}" record)
  foreach(key version build license extracted_package_dir)
    string(JSON ${key} GET "${record}" ${key})
  endforeach()
  string(APPEND index "${package} ${version} (${build}): ${license}\n")
  if(EXISTS ${extracted_package_dir}/info/licenses)
    file(INSTALL ${extracted_package_dir}/info/licenses/ DESTINATION ${licences}/${package})
  elseif(NOT package MATCHES "^(onednn|libgcc|libgomp|libstdcxx)$")
    message(WARNING "The licence of ${package} is left out, since conda's package cache no longer has it. "
      "Before you pass this copy on, remove ${environment} and build again.")
  endif()
endforeach()
file(WRITE $ENV{DESTDIR}${licences}/README "${index}")
