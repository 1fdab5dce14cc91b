#pragma once

#include <string>
#include <vector>

#include "dsvalidate/options.h"
#include "trainers/logs/diagnosis.h"

namespace dsvalidate {

/// Reads a training log and the files about its machine, lints `data` if it names any path, and
/// ranks the causes of the failure. A file named "-" is standard input. Throws Error when one cannot be read.
/// `data_arguments` stands for the data in the commands that the advice suggests.
logs::Diagnosis diagnose(const std::string& log, const std::vector<std::string>& environment,
                         const Options& data, const std::string& data_arguments);

}  // namespace dsvalidate
