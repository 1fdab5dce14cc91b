# Every library comes from the system. scripts/setup installs them.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
pkg_check_modules(packages REQUIRED IMPORTED_TARGET libisal libwebp libxxhash tinyxml2 yaml-cpp)

# Debian ships OpenCV's CMake files only with all of its modules; two are enough.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)
find_library(OPENCV_IMGPROC opencv_imgproc REQUIRED)

# What the library, the command line and the tests are all compiled with.
add_library(dsvalidate_internal INTERFACE)
target_compile_options(dsvalidate_internal INTERFACE ${dsvalidate_warnings})
target_include_directories(dsvalidate_internal INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(dsvalidate_internal SYSTEM INTERFACE
  ${PROJECT_BINARY_DIR}/generated ${OPENCV_INCLUDE_DIR} ${HDF5_INCLUDE_DIRS})
target_link_libraries(dsvalidate_internal INTERFACE
  Threads::Threads ZLIB::ZLIB JPEG::JPEG PNG::PNG fmt::fmt nlohmann_json::nlohmann_json
  protobuf::libprotobuf PkgConfig::packages ${HDF5_C_LIBRARIES} ${OPENCV_IMGPROC} ${OPENCV_CORE})
