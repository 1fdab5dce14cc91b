# Build speed-ups, where the machine has them, and the warnings for our own code.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
# -O3 measures no faster here, and compiles more slowly.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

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
endif()
if(DSVALIDATE_WERROR)
  list(APPEND dsvalidate_warnings -Werror)
endif()
