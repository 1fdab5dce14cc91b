# Build speed-ups, where the machine has them, and the warnings for our own code.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
# -O3 measures no faster here, and compiles more slowly.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# GCC clears a struct of a few hundred bytes with `rep stos`, which is slow to start, and a reader clears several an object.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  string(APPEND CMAKE_CXX_FLAGS_RELEASE " -mstringop-strategy=libcall")
endif()

# The same verdicts and fingerprints as on x86-64, where char is signed and a * b + c is rounded twice.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-fsigned-char -ffp-contract=off)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let checkouts in different folders share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

if(CMAKE_BUILD_TYPE STREQUAL "Debug")
  include(CheckLinkerFlag)
  check_linker_flag(CXX -fuse-ld=mold HAVE_MOLD)
  if(HAVE_MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()

# Designated initialisers leave out fields that have defaults; that is their purpose.
set(dsvalidate_warnings -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # When optimising, GCC reports these inside libstdc++'s own string, vector and optional.
  list(APPEND dsvalidate_warnings -Wno-restrict -Wno-maybe-uninitialized)
  # It takes an included source file for a header.
  list(APPEND dsvalidate_warnings -Wno-subobject-linkage)
endif()
if(DSVALIDATE_WERROR)
  list(APPEND dsvalidate_warnings -Werror)
endif()

# Most of a file's cost is the standard library's templates, which a unit of many files pays once. So a name, even a
# private one, stands once in a unit. A folder that is not listed here is a unit of its own.
if(DSVALIDATE_LARGE_UNITS)
  set(dsvalidate_units
    "src/(base|model|fs|syntax|image|trainers)" "src/(formats)" "src/(checks|lint|fix)" "src/(report|commands|shards)")
else()
  # Each takes about a minute and 1 GB to optimise.
  set(dsvalidate_units
    "src/(base|model|fs|image)" "src/(syntax|trainers)" "src/formats/(coco|dlc|sleap)"
    "src/formats/(box_csv|tfrecord|yolo)" "src/(formats)" "src/(lint|fix)" "src/commands/(diagnose|show)"
    "src/(report|commands|shards)")
endif()
list(APPEND dsvalidate_units "tests/(api|base|commands|fix|model|report|support)" "tests/(fs|image|syntax|trainers)")
# Nothing in these runs once for each object of a dataset, and -O1 compiles them in three quarters of the time.
set(dsvalidate_cold_units src_cli src_commands_diagnose)

function(dsvalidate_compile_in_units)
  foreach(target IN LISTS ARGN)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
      get_filename_component(folder ${source} DIRECTORY)
      file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
      foreach(pattern IN LISTS dsvalidate_units)
        if(folder MATCHES "^${pattern}")
          # A unit is named after its first folder.
          string(REGEX REPLACE "[()]|\\|.*" "" folder ${pattern})
          break()
        endif()
      endforeach()
      string(MAKE_C_IDENTIFIER ${folder} unit)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
      if(CMAKE_BUILD_TYPE STREQUAL "Release" AND unit IN_LIST dsvalidate_cold_units)
        set(joined ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${unit}_cxx.cxx)
        set_source_files_properties(${joined} PROPERTIES COMPILE_OPTIONS -O1)
      endif()
    endforeach()
  endforeach()
endfunction()
