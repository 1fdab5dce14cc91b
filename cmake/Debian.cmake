# The Debian package, which scripts/package makes with CPack. It holds the program, and not the library.
set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} program /)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
set(CPACK_STRIP_FILES ON)

set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${PROJECT_DESCRIPTION})
set(CPACK_PACKAGE_DESCRIPTION
  "It names the record that will turn a training loss into NaN, says what the
trainer does with it, and writes a corrected copy. It reads TFRecord, Pascal
VOC, COCO, YOLO, KITTI, DOTA, Hugging Face, Open Images, box CSV and
DeepLabCut data, and the exports of CVAT, Label Studio and LabelMe.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "fonts-noto-core, fonts-noto-cjk")
# For DebianLayout.cmake. scripts/package adds CPACK_DEBIAN_PACKAGE_MAINTAINER.
set(CPACK_DSVALIDATE_SOURCE_DIR ${PROJECT_SOURCE_DIR})
set(CPACK_DSVALIDATE_LINK_MAP ${PROJECT_BINARY_DIR}/dsvalidate.map)
set(CPACK_DSVALIDATE_LATE_LIBRARIES ${dsvalidate_late_libraries})
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
