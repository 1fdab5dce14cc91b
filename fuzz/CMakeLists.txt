# Every preset knows these sources, so that clang-tidy does. Only the asan presets can link them.
file(GLOB fuzz_sources CONFIGURE_DEPENDS *.cpp)
add_library(dsvalidate_fuzz_targets OBJECT EXCLUDE_FROM_ALL ${fuzz_sources})
target_link_libraries(dsvalidate_fuzz_targets PUBLIC dsvalidate dsvalidate_internal)
set_source_files_properties(datasets.cpp parsers.cpp PROPERTIES
  COMPILE_DEFINITIONS DSVALIDATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(DSVALIDATE_SANITIZER STREQUAL "address")
  add_executable(dsvalidate_fuzz EXCLUDE_FROM_ALL)
  target_link_libraries(dsvalidate_fuzz PRIVATE dsvalidate_fuzz_targets)
  target_link_options(dsvalidate_fuzz PRIVATE -fsanitize=fuzzer)
endif()
