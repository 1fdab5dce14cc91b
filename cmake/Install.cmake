# What `cmake --install` gives. The component `program` is the binary, its man page and its shell completions;
# `library` is the archive, the public headers and the files for find_package(dsvalidate).

# One search path for libraries, before and after. To leave room for another, CMake would add an empty entry to the
# built program's, which the loader reads as the current folder.
set_target_properties(dsvalidate_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

if(PROJECT_IS_TOP_LEVEL AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_BUILD_TYPE STREQUAL "Release")
  # It tells the packages which archives went into the program, and so whose notices they must carry.
  target_link_options(dsvalidate_cli PRIVATE LINKER:-Map=dsvalidate.map)
endif()

if(SKBUILD)
  # A wheel's command is the binary, with no script before it to wait for.
  install(TARGETS dsvalidate_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

include(GNUInstallDirs)
install(TARGETS dsvalidate_cli RUNTIME COMPONENT program)

# Installs what the binary prints when given the remaining arguments. It runs at install time, so that an
# ordinary build does not pay for it.
function(dsvalidate_install_output name destination)
  set(file ${PROJECT_BINARY_DIR}/${name})
  list(JOIN ARGN " " arguments)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:dsvalidate_cli>\" ${arguments}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)
                file(INSTALL \"${file}\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${destination}\")
                file(REMOVE \"${file}\")"
          COMPONENT program)
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  dsvalidate_install_output(dsvalidate.1 share/man/man1 man)
  dsvalidate_install_output(dsvalidate.bash share/bash-completion/completions completion bash)
  dsvalidate_install_output(_dsvalidate share/zsh/site-functions completion zsh)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/dsvalidate)
install(TARGETS dsvalidate EXPORT dsvalidateTargets ARCHIVE COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/dsvalidate TYPE INCLUDE COMPONENT library)
install(EXPORT dsvalidateTargets NAMESPACE dsvalidate:: DESTINATION ${package_folder} COMPONENT library)

include(CMakePackageConfigHelpers)
configure_file(cmake/dsvalidateConfig.cmake.in export/dsvalidateConfig.cmake @ONLY)
# The public headers only grow.
write_basic_package_version_file(export/dsvalidateConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/export/ DESTINATION ${package_folder} COMPONENT library)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Debian.cmake)
endif()
