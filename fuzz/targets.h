#pragma once

#include <string_view>

#include "datasets.h"

/// Each target takes any bytes. It may throw Error, as the program may; any other exception is a fault.
namespace dsvalidate::fuzz {

void fuzz_records(std::string_view input);
void fuzz_example(std::string_view input);
void fuzz_coco(std::string_view input);
void fuzz_csv(std::string_view input);
void fuzz_yolo(std::string_view input);
void fuzz_samples(std::string_view input);
void fuzz_pickle(std::string_view input);
void fuzz_image(std::string_view input);
void fuzz_zip(std::string_view input);
void fuzz_sleap(std::string_view input);
void fuzz_fix_of(Kind kind, std::string_view input);
void fuzz_fix(std::string_view input);

/// Ends the process as a crash, so that libFuzzer keeps the input, unless the promise holds.
void require(bool holds, std::string_view promise);

}  // namespace dsvalidate::fuzz
