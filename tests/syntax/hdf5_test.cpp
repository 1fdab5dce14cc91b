#include "syntax/hdf5.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <csignal>

#include "support/files.h"
#include "syntax/hdf5_session.h"

namespace dsvalidate::test {
namespace {

/// Only ever set in a child, where it stands for memory that a damaged file has trampled on.
bool child_is_harmed = false;

hdf5::Extract tell_process(hdf5::Session& file) {
  if (child_is_harmed) std::raise(SIGSEGV);
  return {
      .texts = {{"process", std::to_string(::getpid())}, {"group", file.groups_with("pandas_type").at(0)}}};
}

struct Extracting {
  hdf5::Extract run(hdf5::Extractor::Take take) { return extractor.extract(bytes, "x.h5", take); }
  std::string process() { return run(tell_process).texts.at("process"); }

  std::string bytes =
      read_bytes(source_path("tests/data/dlc/old-table/labeled-data/vid/CollectedData_lab.h5"));
  hdf5::Extractor extractor;
};

TEST_CASE_FIXTURE(Extracting, "one process reads HDF5 files until one of them is at fault") {
  const std::string first = process();
  CHECK(first != std::to_string(::getpid()));
  CHECK(process() == first);
  CHECK_THROWS_WITH_AS(run([](hdf5::Session&) -> hdf5::Extract { throw Malformed("damaged"); }), "damaged",
                       Malformed);
  CHECK(process() != first);
}

TEST_CASE_FIXTURE(Extracting, "a sound HDF5 file is not blamed for the harm that the one before it did") {
  run([](hdf5::Session&) {
    child_is_harmed = true;
    return hdf5::Extract{};
  });
  CHECK(run(tell_process).texts.at("group") == "df_with_missing");
}

TEST_CASE_FIXTURE(Extracting, "an HDF5 file that crashes a new process too is damaged") {
  process();
  const auto crash = [](hdf5::Session& file) {
    child_is_harmed = true;
    return tell_process(file);
  };
  CHECK_THROWS_AS(run(crash), Malformed);
  CHECK_NOTHROW(process());
}

}  // namespace
}  // namespace dsvalidate::test
