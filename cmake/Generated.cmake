# Sources made at build time: protobuf classes, and the data files compiled into the binary.
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

# Compiles proto/NAME.proto and appends the source to the list `out`. Include it as "NAME.pb.h".
function(dsvalidate_proto out name)
  add_custom_command(
    OUTPUT ${generated}/${name}.pb.cc ${generated}/${name}.pb.h
    COMMAND protobuf::protoc --cpp_out=${generated} -I${PROJECT_SOURCE_DIR}/proto ${name}.proto
    DEPENDS ${PROJECT_SOURCE_DIR}/proto/${name}.proto
    VERBATIM)
  set(${out} ${${out}} ${generated}/${name}.pb.cc PARENT_SCOPE)
endfunction()

file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/proto proto/*.proto)
# Records are walked in place; the generated tf.Example classes are only the tests' oracle.
list(REMOVE_ITEM protos example.proto)
foreach(proto IN LISTS protos)
  get_filename_component(name ${proto} NAME_WE)
  dsvalidate_proto(generated_sources ${name})
endforeach()
add_custom_target(dsvalidate_protos DEPENDS ${generated_sources})

# The ids that a RuleId (src/model/rules.h) may hold. Nearly every file includes them, but only to be checked
# against them. So a new page leaves the header's date alone and rebuilds nothing; a page that is gone rebuilds all.
file(GLOB rule_ids CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/rules rules/*.md)
list(TRANSFORM rule_ids REPLACE "(.*)\\.md" "\"\\1\"")
set(gone_ids ${DSVALIDATE_RULE_IDS})
list(REMOVE_ITEM gone_ids ${rule_ids})
set(DSVALIDATE_RULE_IDS "${rule_ids}" CACHE INTERNAL "The rules at the last configure")
list(JOIN rule_ids ",\n" rule_ids)
file(WRITE ${generated}/rule_ids.new "#pragma once
#include <string_view>
namespace dsvalidate {
inline constexpr std::string_view kRuleIds[] = {\n${rule_ids}};
consteval bool has_page(std::string_view id) {
  for (const std::string_view known : kRuleIds) {
    if (known == id) return true;
  }
  return false;
}
}
")
if(EXISTS ${generated}/rule_ids.h AND NOT gone_ids)
  execute_process(COMMAND touch -r rule_ids.h rule_ids.new WORKING_DIRECTORY ${generated})
endif()
file(RENAME ${generated}/rule_ids.new ${generated}/rule_ids.h)

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS rules/* src/report/html/assets/*)
string(REPLACE ";" "\n" embedded_lines "${embedded}")
file(CONFIGURE OUTPUT ${generated}/embedded.list CONTENT "${embedded_lines}\n" @ONLY)
add_custom_command(
  OUTPUT ${generated}/embedded_files.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DLIST=${generated}/embedded.list
          -DOUTPUT=${generated}/embedded_files.cpp -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${embedded} ${generated}/embedded.list ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)

if(CMAKE_BUILD_TYPE STREQUAL "Release")
  # Only partial results are parsed in bulk.
  set_source_files_properties(${generated}/pipeline.pb.cc ${generated}/label_map.pb.cc PROPERTIES COMPILE_OPTIONS -O1)
endif()
add_library(dsvalidate_generated OBJECT ${generated_sources} ${generated}/embedded_files.cpp)
add_dependencies(dsvalidate_generated dsvalidate_protos)
target_include_directories(dsvalidate_generated PRIVATE ${PROJECT_SOURCE_DIR}/src ${generated})
target_link_libraries(dsvalidate_generated PRIVATE protobuf::libprotobuf)
