# Instrumented builds, made with Clang by the `asan` and `tsan` presets.
set(DSVALIDATE_SANITIZER "" CACHE STRING "address (with undefined behaviour), thread, or nothing")
option(DSVALIDATE_FUZZING "With the address sanitizer: guide libFuzzer" OFF)

if(DSVALIDATE_SANITIZER STREQUAL "address")
  set(ignored ${CMAKE_CURRENT_LIST_DIR}/system-headers.ignorelist)
  set(sanitize -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(-fsanitize-ignorelist=${ignored})
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  if(DSVALIDATE_FUZZING)
    set(dsvalidate_coverage -fsanitize=fuzzer-no-link -fsanitize-coverage-ignorelist=${ignored})
  else()
    # The tests start the program thousands of times, and UBSan's messages are 20 MB to relocate and to search for
    # leaks at each. So a failed check traps, and ASan prints the stack.
    list(APPEND sanitize -fsanitize-trap=undefined,float-cast-overflow)
  endif()
elseif(DSVALIDATE_SANITIZER STREQUAL "thread")
  set(sanitize -fsanitize=thread)
elseif(DSVALIDATE_SANITIZER)
  message(FATAL_ERROR "DSVALIDATE_SANITIZER is ${DSVALIDATE_SANITIZER}; it must be address or thread")
endif()

if(DSVALIDATE_SANITIZER)
  add_compile_options(${sanitize} -gline-tables-only -fno-omit-frame-pointer -fno-pie)
  add_link_options(${sanitize} -no-pie)
  # Clang faults libstdc++ 12 for a deprecated call in its own stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
endif()
