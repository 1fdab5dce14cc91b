# Instrumented builds, made with Clang by the `asan` and `tsan` presets.
set(DSVALIDATE_SANITIZER "" CACHE STRING "address (with undefined behaviour and fuzzing), thread, or nothing")

if(DSVALIDATE_SANITIZER STREQUAL "address")
  set(ignored ${CMAKE_CURRENT_LIST_DIR}/system-headers.ignorelist)
  set(sanitize -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(-fsanitize-ignorelist=${ignored})
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # Coverage for libFuzzer, in our own code alone, so that one build serves the tests and the fuzzer.
  set(dsvalidate_coverage -fsanitize=fuzzer-no-link -fsanitize-coverage-ignorelist=${ignored})
elseif(DSVALIDATE_SANITIZER STREQUAL "thread")
  set(sanitize -fsanitize=thread)
elseif(DSVALIDATE_SANITIZER)
  message(FATAL_ERROR "DSVALIDATE_SANITIZER is ${DSVALIDATE_SANITIZER}; it must be address or thread")
endif()

if(DSVALIDATE_SANITIZER)
  add_compile_options(${sanitize} -gline-tables-only -fno-omit-frame-pointer)
  add_link_options(${sanitize})
  # Clang faults libstdc++ 12 for a deprecated call in its own stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
  # Every unit parses these. ccache cannot be trusted with a precompiled header.
  target_precompile_headers(dsvalidate_internal INTERFACE
    <algorithm> <array> <cmath> <functional> <map> <memory> <mutex> <optional> <ostream> <set> <span>
    <string> <unordered_map> <variant> <vector> <fmt/core.h>)
  unset(CMAKE_CXX_COMPILER_LAUNCHER)
endif()
