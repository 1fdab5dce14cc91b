# `cmake --install` gives the binary, its man page and its shell completions.
include(GNUInstallDirs)
install(TARGETS dsvalidate_cli RUNTIME)

# Installs what the binary prints when given the remaining arguments. It runs at install time, so that an
# ordinary build does not pay for it.
function(dsvalidate_install_output name destination)
  set(file ${PROJECT_BINARY_DIR}/${name})
  list(JOIN ARGN " " arguments)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:dsvalidate_cli>\" ${arguments}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)
                file(INSTALL \"${file}\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${destination}\")
                file(REMOVE \"${file}\")")
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  dsvalidate_install_output(dsvalidate.1 share/man/man1 man)
  dsvalidate_install_output(dsvalidate.bash share/bash-completion/completions completion bash)
  dsvalidate_install_output(_dsvalidate share/zsh/site-functions completion zsh)
endif()
