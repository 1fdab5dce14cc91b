# Every library comes from the system: from scripts/setup, or from environment.yml.
if(SKBUILD AND CMAKE_CXX_COMPILER MATCHES "^(/usr)?/bin/")
  # pip often runs in a conda environment for training. Its protobuf and HDF5 would be found before the system's,
  # and do not go with the system's compiler or its other libraries.
  cmake_path(CONVERT "$ENV{PATH}:$ENV{CONDA_PREFIX}/bin" TO_CMAKE_PATH_LIST folders NORMALIZE)
  foreach(folder IN LISTS folders)
    cmake_path(GET folder PARENT_PATH prefix)
    if(IS_DIRECTORY "${prefix}/conda-meta")
      list(APPEND CMAKE_IGNORE_PREFIX_PATH ${prefix})
      list(APPEND CMAKE_IGNORE_PATH ${prefix} ${prefix}/bin ${prefix}/include ${prefix}/lib)
    endif()
  endforeach()
endif()

set(missing_names "")
set(missing_packages "")
# Notes `name`, and the Debian package that has it, unless the variable `found` is true.
macro(dsvalidate_need found name package)
  if(NOT ${found})
    list(APPEND missing_names ${name})
    list(APPEND missing_packages ${package})
  endif()
endmacro()
macro(dsvalidate_find name package)
  find_package(${name} ${ARGN} QUIET)
  dsvalidate_need(${name}_FOUND ${name} ${package})
endmacro()

find_package(Threads REQUIRED)
dsvalidate_find(PkgConfig pkg-config)
# Part of glibc, but a library of its own in conda-forge and on macOS.
dsvalidate_find(Iconv libc6-dev)
dsvalidate_find(ZLIB zlib1g-dev)
dsvalidate_find(EXPAT libexpat1-dev MODULE)
dsvalidate_find(JPEG libjpeg-dev)
dsvalidate_find(PNG libpng-dev)
dsvalidate_find(HDF5 libhdf5-dev COMPONENTS C)
dsvalidate_find(Freetype libfreetype-dev)
dsvalidate_find(Fontconfig libfontconfig-dev)
dsvalidate_find(fmt libfmt-dev)
dsvalidate_find(nlohmann_json nlohmann-json3-dev)
dsvalidate_find(CLI11 libcli11-dev)

find_package(Protobuf CONFIG QUIET)
if(Protobuf_FOUND)
  set(dsvalidate_protobuf_mode CONFIG)
else()
  set(dsvalidate_protobuf_mode MODULE)
  dsvalidate_find(Protobuf libprotobuf-dev MODULE)
  dsvalidate_need(Protobuf_PROTOC_EXECUTABLE protoc protobuf-compiler)
endif()

set(modules geos libisal libwebp libxxhash libzip tinyxml2 yaml-cpp)
if(PkgConfig_FOUND)
  pkg_check_modules(packages QUIET IMPORTED_TARGET ${modules})
endif()
if(NOT packages_FOUND)
  foreach(module IN LISTS modules)
    if(PkgConfig_FOUND)
      pkg_check_modules(${module} QUIET ${module})
    endif()
    string(REGEX REPLACE "^lib" "" stem ${module})
    dsvalidate_need(${module}_FOUND ${module} lib${stem}-dev)
  endforeach()
endif()

# Debian ships OpenCV's CMake files only with all of its modules; two are enough.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4)
find_library(OPENCV_CORE opencv_core)
find_library(OPENCV_IMGPROC opencv_imgproc)
if(OPENCV_INCLUDE_DIR AND OPENCV_CORE AND OPENCV_IMGPROC)
  set(opencv_found TRUE)
endif()
dsvalidate_need(opencv_found "OpenCV 4" libopencv-imgproc-dev)

# Not through pkg-config, which would want the development files of all that HarfBuzz can be built with.
find_library(RAQM_LIBRARY raqm)
dsvalidate_need(RAQM_LIBRARY Raqm libraqm-dev)

if(missing_names)
  list(JOIN missing_names ", " names)
  list(JOIN missing_packages " " packages)
  message(FATAL_ERROR
    "dsvalidate cannot be built without: ${names}\n"
    "On Debian or Ubuntu:\n"
    "  sudo apt-get install ${packages}\n"
    "Elsewhere, or without root, build in the conda environment of environment.yml. See docs/install.md.")
endif()

# What the library is linked with. The installed package finds these targets again, and names these files.
set(dsvalidate_linked_targets Threads::Threads ZLIB::ZLIB JPEG::JPEG PNG::PNG fmt::fmt protobuf::libprotobuf)
set(dsvalidate_linked_files
  ${packages_LINK_LIBRARIES} ${EXPAT_LIBRARIES} ${HDF5_C_LIBRARIES} ${OPENCV_IMGPROC} ${OPENCV_CORE} ${Iconv_LIBRARIES}
  ${RAQM_LIBRARY} ${Fontconfig_LIBRARIES} ${FREETYPE_LIBRARIES})

# What the library, the command line and the tests are all compiled with.
add_library(dsvalidate_internal INTERFACE)
target_compile_options(dsvalidate_internal INTERFACE ${dsvalidate_warnings})
target_include_directories(dsvalidate_internal INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(dsvalidate_internal SYSTEM INTERFACE
  ${PROJECT_BINARY_DIR}/generated ${EXPAT_INCLUDE_DIRS} ${OPENCV_INCLUDE_DIR} ${HDF5_INCLUDE_DIRS}
  ${FREETYPE_INCLUDE_DIRS})
target_link_libraries(dsvalidate_internal INTERFACE
  ${dsvalidate_linked_targets} nlohmann_json::nlohmann_json PkgConfig::packages ${dsvalidate_linked_files})
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  # Without it, <fmt/core.h> no longer has fmt::format. In older versions that header is much the lighter one.
  target_compile_definitions(dsvalidate_internal INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
