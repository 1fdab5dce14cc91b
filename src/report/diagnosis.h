#pragma once

#include <string>

#include "trainers/logs/diagnosis.h"

namespace dsvalidate {

std::string diagnosis_text(const logs::Diagnosis& diagnosis, bool colour);
std::string diagnosis_json(const logs::Diagnosis& diagnosis);

}  // namespace dsvalidate
