# Run by CPack on the staged files, to put them as Debian wants them.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
execute_process(COMMAND gzip -9 --no-name ${share}/man/man1/dsvalidate.1 COMMAND_ERROR_IS_FATAL ANY)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(RPATH_REMOVE FILE ${CPACK_TEMPORARY_DIRECTORY}/usr/bin/dsvalidate)

# These are compiled into the program, so their notices go with it.
set(notices ${share}/doc/dsvalidate/licenses)
file(MAKE_DIRECTORY ${notices})
foreach(package IN ITEMS libcli11-dev libhdf5-dev libprotobuf-dev nlohmann-json3-dev)
  file(COPY_FILE /usr/share/doc/${package}/copyright ${notices}/${package})
endforeach()

# Whatever the packager's umask.
execute_process(COMMAND chmod -R u+w,go=rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
