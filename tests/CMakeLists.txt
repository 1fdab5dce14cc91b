find_package(doctest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

dsvalidate_proto(oracle_sources example)
set_source_files_properties(${oracle_sources} PROPERTIES COMPILE_OPTIONS -w)
add_custom_target(dsvalidate_oracle DEPENDS ${oracle_sources})

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(dsvalidate_tests EXCLUDE_FROM_ALL ${test_sources} ${oracle_sources})
add_dependencies(dsvalidate_tests dsvalidate_oracle)
target_include_directories(dsvalidate_tests PRIVATE .)
target_compile_definitions(dsvalidate_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(dsvalidate_tests PRIVATE dsvalidate dsvalidate_internal doctest::doctest)
# The library is what runs long. Optimising the tests themselves would double the build.
target_compile_options(dsvalidate_tests PRIVATE -O0)
set_source_files_properties(support/files.cpp PROPERTIES
  COMPILE_DEFINITIONS DSVALIDATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
dsvalidate_compile_in_units(dsvalidate_tests)
# This one holds doctest itself.
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  # QEMU accepts a limit on address space and does not apply it.
  set(unit_options "--test-case-exclude=a child's memory is capped")
endif()
add_test(NAME unit COMMAND dsvalidate_tests ${unit_options})

# The command line, and the Python package over it.
set(script_environment
  DSVALIDATE=$<TARGET_FILE:dsvalidate_cli>
  PYTHONPATH=${PROJECT_SOURCE_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/cli)
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cli/test_*.py python/test_*.py)
foreach(script IN LISTS scripts)
  get_filename_component(folder ${script} DIRECTORY)
  get_filename_component(module ${script} NAME_WE)
  add_test(NAME ${folder}/${module} COMMAND Python3::Interpreter -B -m unittest ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set_tests_properties(${folder}/${module} PROPERTIES ENVIRONMENT "${script_environment}")
  if(folder STREQUAL "python")
    set_tests_properties(${folder}/${module} PROPERTIES LABELS no-asan)
  endif()
endforeach()
# Left out under ASan: it cannot start under a cap on address space, and the others mostly run a
# browser, pre-commit or Python.
set_tests_properties(cli/test_limits cli/test_html cli/test_integrations cli/test_launch PROPERTIES LABELS no-asan)

# The longest start first, also on a first run, so that no core waits for the last.
set_tests_properties(unit cli/test_properties cli/test_threads cli/test_limits cli/test_models cli/test_partial PROPERTIES COST 10)

# All that ThreadSanitizer runs, so that its build can leave out the other tests.
if(DSVALIDATE_SANITIZER STREQUAL "thread")
  add_executable(dsvalidate_thread_tests EXCLUDE_FROM_ALL support/main.cpp base/parallel_test.cpp)
  target_link_libraries(dsvalidate_thread_tests PRIVATE dsvalidate dsvalidate_internal doctest::doctest)
  add_test(NAME threads/unit COMMAND dsvalidate_thread_tests)
  set_property(TEST threads/unit cli/test_threads APPEND PROPERTY LABELS threads)
endif()

# These make thousands of fixes, each of which syncs. On a busy disk that takes minutes, and in memory seconds.
if(IS_DIRECTORY /dev/shm)
  set_property(TEST unit cli/test_properties cli/test_threads APPEND PROPERTY ENVIRONMENT TMPDIR=/dev/shm)
endif()
