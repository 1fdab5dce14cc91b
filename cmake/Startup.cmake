# Loading libraries would be nine tenths of a short run. The program, though not the library, saves most of that in
# two ways. Either gives the linker the symbols before a shared library does, which then drops out as unneeded.
option(DSVALIDATE_STATIC "Link protobuf and HDF5 statically into the program, where their archives exist" ON)
option(DSVALIDATE_LATE_LOADING "Load the libraries that most runs never call at their first call" ON)

# Protobuf and HDF5, with the thirty libraries behind HDF5's unused S3 driver, come from their archives.
function(dsvalidate_link_archives program)
  # These two are unset for a library that came with its own CMake files, whose private needs are unknown here.
  foreach(shared IN ITEMS ${Protobuf_LIBRARY_RELEASE} ${HDF5_C_LIBRARY_hdf5})
    string(REGEX REPLACE "\\.so$" ".a" archive ${shared})
    if(EXISTS ${archive})
      target_link_libraries(${program} PRIVATE ${archive})
    endif()
  endforeach()
endfunction()

# What draws, cuts polygons and opens ZIP archives gets a stub for each function: see late_loading.cpp.
function(dsvalidate_load_late program)
  set(libraries ${packages_LINK_LIBRARIES})
  list(FILTER libraries INCLUDE REGEX "/lib(geos_c|zip)\\.so$")
  list(APPEND libraries ${OPENCV_CORE} ${OPENCV_IMGPROC} ${RAQM_LIBRARY} ${Fontconfig_LIBRARY} ${FREETYPE_LIBRARIES})
  # The loader finds the system's by name alone.
  list(FILTER libraries INCLUDE REGEX "^/usr/lib.*\\.so$")
  set(stubs "")
  foreach(library IN LISTS libraries)
    execute_process(COMMAND ${CMAKE_OBJDUMP} --private-headers ${library} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX REPLACE ".*SONAME +([^\n]+).*" "\\1" soname "${headers}")
    execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${library} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL " T [A-Za-z0-9_]+" functions "${symbols}")
    list(TRANSFORM functions REPLACE " T (.+)" "\"late ${soname}, \\1\\\\n\"\n")
    string(APPEND stubs ${functions})
  endforeach()
  file(CONFIGURE OUTPUT ${generated}/late_functions.inc CONTENT "${stubs}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${libraries})
  target_sources(${program} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/late_loading.cpp)
  target_link_options(${program} PRIVATE LINKER:--gc-sections)
  target_link_libraries(${program} PRIVATE ${CMAKE_DL_LIBS})
  set(dsvalidate_late_libraries ${libraries} PARENT_SCOPE)
endfunction()

set(dsvalidate_late_libraries "")
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  if(DSVALIDATE_STATIC)
    dsvalidate_link_archives(dsvalidate_cli)
  endif()
  # A wheel bundles only the libraries that the program names.
  if(DSVALIDATE_LATE_LOADING AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT SKBUILD)
    dsvalidate_load_late(dsvalidate_cli)
  endif()
  target_link_options(dsvalidate_cli PRIVATE LINKER:--as-needed)
endif()
