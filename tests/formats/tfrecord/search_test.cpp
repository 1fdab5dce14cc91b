#include <doctest/doctest.h>

#include "formats/tfrecord/fixtures.h"

namespace dsvalidate::test {
namespace {

using Paths = std::vector<std::string>;

std::string several() { return two_boxes("a").record() + two_boxes("b").record(); }

/// Each dataset's path, within the folder.
Paths names_of(const std::vector<Dataset>& datasets, const TempFolder& folder) {
  Paths names;
  for (const Dataset& dataset : datasets) names.push_back(dataset.path.substr(folder.path().size()));
  return names;
}

TEST_CASE("records are recognised by content, and suggested by name") {
  const Format& format = tfrecord_format();
  for (const std::string& head : {several(), gzip_of(several()), zlib_of(several())}) {
    CHECK(format.recognises(local_file_system(), "a.json", head));
  }
  CHECK(!format.recognises(local_file_system(), "a.record", gzip_of("some text, long enough for a header")));
  for (const char* name :
       {"a.record", "a.TFRecords", "a.tfrecord.gz", "a.record-00001-of-00002", "val-0-of-2"}) {
    CHECK(format.suggested_by_name(name));
  }
  for (const char* name : {"records", "a.gz", "ckpt-1.data-00000-of-00001", "a-00000-of-00002.parquet"}) {
    CHECK(!format.suggested_by_name(name));
  }
}

TEST_CASE("a search takes record files under any name, and leaves the rest") {
  const TempFolder folder;
  for (const char* name : {"train.record", "odd.bin", "bare", "events.out.tfevents.1.host"}) {
    folder.write(name, several());
  }
  folder.write("packed.gz", gzip_of(several()));
  folder.write("empty.record", "");
  for (const char* name : {"a.jpg", "ckpt.data-00000-of-00001", "other.bin"}) folder.write(name, noise(50));
  const Found found = search(tfrecord_format(), folder.path());
  CHECK(names_of(found.datasets, folder) ==
        Paths{"/bare", "/empty.record", "/odd.bin", "/packed.gz", "/train.record"});
  CHECK(found.left == Paths{"a.jpg", "ckpt.data-00000-of-00001", "events.out.tfevents.1.host", "other.bin"});
  CHECK(found.datasets[0].storage.format == "tfrecord");
}

TEST_CASE("one-record files are one dataset, with their damaged kin but not with a split") {
  const TempFolder folder;
  for (int i = 100; i < 200; ++i) folder.write(std::to_string(i) + ".tfrecord", two_boxes().record());
  folder.write("200.tfrecord", with_bit_flipped(two_boxes().record(), 0));
  folder.write("test.record", two_boxes().record());
  const Found found = search(tfrecord_format(), folder.path());
  REQUIRE(names_of(found.datasets, folder) == Paths{"", "/test.record"});
  CHECK(found.datasets[0].layout == Dataset::Layout::folder);
  const Loaded loaded = load(tfrecord_format(), found.datasets[0]);
  CHECK(loaded.samples.size() == 101);
  CHECK(rules_of(loaded.samples) == Rules{"record-corrupt"});
  CHECK(loaded.samples.back().file == 100);
}

TEST_CASE("a shard set knows which shards it lacks") {
  const TempFolder folder;
  for (const char* name :
       {"train-00000-of-00003.tfrec", "train-00002-of-00003.tfrec", "val-1-of-2", "val-2-of-2"}) {
    folder.write(name, several());
  }
  const Found found = search(tfrecord_format(), folder.path());
  REQUIRE(names_of(found.datasets, folder) == Paths{"/train-????\?-of-00003.tfrec", "/val-?-of-2"});
  const Dataset& train = found.datasets[0];
  CHECK(train.layout == Dataset::Layout::shards);
  CHECK(train.root == folder / "train");
  CHECK(train.missing_files == Paths{folder / "train-00001-of-00003.tfrec"});
  CHECK(rules_of(load(tfrecord_format(), train).samples) == Rules{"shard-missing"});
  CHECK(found.datasets[1].missing_files.empty());
  CHECK(tfrecord_format().next_step(train, "out").find("out/train-????\?-of-00003.tfrec") !=
        std::string::npos);

  for (const char* spec : {"train@3", "train@3.tfrec"}) {
    CHECK(tfrecord_shard_spec(local_file_system(), folder / spec).value().files == train.files);
  }
  for (const char* spec : {"train@4", "train@", "train@3.gz", "train", "absent/train@3"}) {
    CHECK(!tfrecord_shard_spec(local_file_system(), folder / spec));
  }
}

TEST_CASE("files named together are grouped by set, and a shard alone is just a file") {
  const std::vector<Dataset> datasets = group_record_files(
      local_file_system(),
      {"d[1]/a-2-of-3", "b.record", "d[1]/a-0-of-3", "c-0-of-9", "b.record", "e/a-1-of-3"});
  REQUIRE(datasets.size() == 4);
  CHECK(datasets[0].path == "d[[]1]/a-?-of-3");
  CHECK(datasets[0].files == Paths{"d[1]/a-0-of-3", "d[1]/a-2-of-3"});
  CHECK(datasets[0].missing_files == Paths{"d[1]/a-1-of-3"});
  CHECK(datasets[2].layout == Dataset::Layout::file);
  CHECK(datasets[2].missing_files.empty());
}

}  // namespace
}  // namespace dsvalidate::test
