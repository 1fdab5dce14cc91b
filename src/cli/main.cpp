#include <cerrno>
#include <exception>
#include <new>

#include "cli/command.h"
#include "cli/terminal.h"
#include "fs/file_system.h"

int main(int argc, char** argv) {
  using namespace dsvalidate;
  cli::turn_write_signals_into_errors();
  try {
    const cli::Commands all = cli::commands();
    cli::Command* command = cli::parse(argc, argv, all);
    const int status = command == nullptr ? cli::kExitClean : command->run();
    cli::flush_output();
    return status;
  } catch (const IoError& error) {
    // Whoever closed the pipe, as `head` does, wants no more.
    if (error.code() != EPIPE) cli::write_error(error.what());
  } catch (const std::bad_alloc&) {
    cli::write_error("out of memory");
  } catch (const std::exception& error) {
    cli::write_error(error.what());
  }
  cli::pass_on_signal();
  return cli::kExitFailed;
}
