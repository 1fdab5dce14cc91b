#pragma once

#include <span>

#include "cli/command.h"

namespace dsvalidate::cli {

/// Fills in the command that the arguments name, and returns it. Null when they asked for the help or the
/// version, which it has printed. Bad usage is an Error.
Command* parse(int argc, const char* const* argv, std::span<const std::unique_ptr<Command>> commands);

}  // namespace dsvalidate::cli
