# Run by CPack on the staged files, to put them as Debian wants them.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
execute_process(COMMAND gzip -9 --no-name ${share}/man/man1/dsvalidate.1 COMMAND_ERROR_IS_FATAL ANY)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(RPATH_REMOVE FILE ${CPACK_TEMPORARY_DIRECTORY}/usr/bin/dsvalidate)

# Appends the package that holds `file` to the list `owners`.
function(add_owner owners file)
  file(REAL_PATH ${file} file)
  execute_process(COMMAND dpkg-query --search ${file} OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:]+" owner "${owner}")
  set(${owners} ${${owners}} ${owner} PARENT_SCOPE)
endfunction()

# dpkg-shlibdeps cannot see the libraries that are loaded late.
set(loaded_late "")
foreach(library IN LISTS CPACK_DSVALIDATE_LATE_LIBRARIES)
  add_owner(loaded_late ${library})
endforeach()
list(JOIN loaded_late ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

# The packages whose code is compiled into the program: two of headers alone, and those of the archives it was linked with.
set(compiled_in libcli11-dev nlohmann-json3-dev)
file(STRINGS ${CPACK_DSVALIDATE_LINK_MAP} archives REGEX "^/[^ ]*\\.a\\(")
list(TRANSFORM archives REPLACE "\\(.*" "")
list(REMOVE_DUPLICATES archives)
# Every program has these, and their licences ask for no notice.
list(FILTER archives EXCLUDE REGEX "/(libgcc|libc_nonshared)\\.a$")
foreach(archive IN LISTS archives)
  add_owner(compiled_in ${archive})
endforeach()
list(REMOVE_DUPLICATES compiled_in)
list(SORT compiled_in)

set(doc ${share}/doc/dsvalidate)
file(MAKE_DIRECTORY ${doc}/licenses)
foreach(package IN LISTS compiled_in)
  file(COPY_FILE /usr/share/doc/${package}/copyright ${doc}/licenses/${package})
endforeach()
execute_process(COMMAND dpkg-query --show "--showformat=  \${Package} \${Version}\n" ${compiled_in}
                OUTPUT_VARIABLE versions COMMAND_ERROR_IS_FATAL ANY)
string(TIMESTAMP year "%Y" UTC)
file(WRITE ${doc}/copyright "dsvalidate: Copyright ${year} its authors. This package states no licence for it.

The program holds code of these Debian packages, whose copyright notices and
licences are in /usr/share/doc/dsvalidate/licenses:

${versions}")

string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "dsvalidate (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * Version ${CPACK_PACKAGE_VERSION}. NEWS.gz says what changed, and what to do on upgrading.

 -- ${CPACK_DEBIAN_PACKAGE_MAINTAINER}  ${now}
")
file(COPY_FILE ${CPACK_DSVALIDATE_SOURCE_DIR}/CHANGELOG.md ${doc}/NEWS)
execute_process(COMMAND gzip -9 --no-name ${doc}/changelog ${doc}/NEWS COMMAND_ERROR_IS_FATAL ANY)

# Whatever the packager's umask.
execute_process(COMMAND chmod -R u+w,go=rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
