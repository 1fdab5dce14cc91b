# Loading protobuf and HDF5, with the thirty libraries behind HDF5's unused S3 driver, takes half of a short run.
# Where the system has archives of the two, the program links those, and the shared ones drop out as unneeded.
option(DSVALIDATE_STATIC "Link protobuf and HDF5 statically into the program, where their archives exist" ON)

set(dsvalidate_archives "")
if(DSVALIDATE_STATIC AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_BUILD_TYPE STREQUAL "Release")
  # These two are unset for a library that came with its own CMake files, whose private needs are unknown here.
  foreach(shared IN ITEMS ${Protobuf_LIBRARY_RELEASE} ${HDF5_C_LIBRARY_hdf5})
    string(REGEX REPLACE "\\.so$" ".a" archive ${shared})
    if(EXISTS ${archive})
      list(APPEND dsvalidate_archives ${archive})
    endif()
  endforeach()
  list(APPEND dsvalidate_archives -Wl,--as-needed)
endif()
