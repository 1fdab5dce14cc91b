#pragma once

namespace dsvalidate::cli {

/// Makes a closed pipe and a file size limit fail the write, rather than kill the process half way.
void turn_write_signals_into_errors();

/// From now on Ctrl-C, SIGTERM and SIGHUP unwind the run, so that it removes what it has staged. A second one
/// kills.
void stop_cleanly_on_signals();

/// Ends the process by the signal that stopped the run, if one did, so that a shell's loop stops too.
void pass_on_signal();

}  // namespace dsvalidate::cli
