cmake_minimum_required(VERSION 3.22)
project(dsvalidate VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "linter and fixer for object detection and pose datasets")

option(DSVALIDATE_TESTS "Build the tests" OFF)
option(DSVALIDATE_WERROR "Treat compiler warnings as errors" OFF)
option(DSVALIDATE_LARGE_UNITS "Compile in fewer units: quicker from nothing, slower after an edit" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Generated.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(dsvalidate STATIC ${library_sources} $<TARGET_OBJECTS:dsvalidate_generated>)
add_library(dsvalidate::dsvalidate ALIAS dsvalidate)
add_dependencies(dsvalidate dsvalidate_protos)
target_compile_features(dsvalidate PUBLIC cxx_std_20)
target_include_directories(dsvalidate PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_options(dsvalidate PRIVATE ${dsvalidate_coverage})
target_link_libraries(dsvalidate PRIVATE $<BUILD_INTERFACE:dsvalidate_internal>
  "$<INSTALL_INTERFACE:${dsvalidate_linked_targets};${dsvalidate_linked_files}>")
target_compile_definitions(dsvalidate PRIVATE DSVALIDATE_VERSION="${PROJECT_VERSION}")

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(dsvalidate_cli ${cli_sources})
set_target_properties(dsvalidate_cli PROPERTIES OUTPUT_NAME dsvalidate)
target_link_libraries(dsvalidate_cli PRIVATE dsvalidate)
include(cmake/Startup.cmake)
target_link_libraries(dsvalidate_cli PRIVATE dsvalidate_internal CLI11::CLI11)

dsvalidate_compile_in_units(dsvalidate dsvalidate_cli)

include(cmake/Install.cmake)

if(DSVALIDATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(fuzz)
endif()
