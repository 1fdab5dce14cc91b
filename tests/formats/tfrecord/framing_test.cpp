#include "formats/tfrecord/framing.h"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/limits.h"
#include "formats/tfrecord/fixtures.h"

namespace dsvalidate::test {
namespace {

/// Each sample's image name, or else its rule.
Rules outline(const std::string& bytes) {
  Rules result;
  for (const Sample& sample : load_records(bytes).samples) {
    if (sample.kind == Sample::Kind::image) result.push_back(sample.image);
    for (const Problem& problem : sample.problems) {
      if (problem.rule != "record-compressed") result.emplace_back(problem.rule);
    }
  }
  return result;
}

std::string record(const std::string& name) { return two_boxes(name).record(); }

TEST_CASE("CRC32C has its published check value, and that of a part follows from the running one") {
  CHECK(tfrecord::crc32c("123456789") == 0xe3069283);
  CHECK(reference_crc32c("123456789") == 0xe3069283);
  for (const std::size_t size : {0, 1, 7, 4096, 100'003}) {
    const std::string part = noise(size);
    const std::uint32_t before = tfrecord::crc32c("before");
    CHECK(tfrecord::crc32c_between(before, tfrecord::crc32c(part, before), size) == reference_crc32c(part));
  }
}

TEST_CASE("a flipped bit anywhere in a record costs that record alone") {
  const std::size_t size = record("a").size();
  const std::string file = record("a") + record("b") + record("c");
  for (std::size_t at = size; at < 2 * size; ++at) {
    const Loaded loaded = load_records(with_bit_flipped(file, at));
    REQUIRE(loaded.samples.size() == 3);
    const Sample& damage = loaded.samples[1];
    CHECK(damage.kind == Sample::Kind::damage);
    CHECK(rules_of(loaded.samples) == Rules{"record-corrupt"});
    CHECK(damage.source == Span{size, size});
    CHECK(damage.problems[0].offset == size);
    CHECK(damage.record == 1);
    CHECK(loaded.samples[2].record == 2);
  }
}

TEST_CASE("a file cut anywhere in a record is truncated") {
  for (std::size_t kept = 1; kept < record("b").size(); ++kept) {
    CHECK(outline(record("a") + record("b").substr(0, kept)) == Rules{"a", "record-truncated"});
  }
  CHECK(outline(record("a") + record_header(~0ULL) + "x") == Rules{"a", "record-truncated"});
}

TEST_CASE("healthy records are found behind any damage, also in a compressed file") {
  const std::string tail = record("b") + record("c");
  const std::string lost_bytes = two_boxes().bytes("big", {noise(400)}).record().substr(0, 30);
  for (const std::string& damage : {noise(5), noise(200'000), std::string(70'000, '\0'), lost_bytes,
                                    record_header(1 << 20) + "stub", record_of("\xff not a protobuf")}) {
    const std::string file = record("a").append(damage).append(tail);
    CHECK(outline(file) == Rules{"a", "record-corrupt", "b", "c"});
    CHECK(outline(gzip_of(file)) == Rules{"a", "record-corrupt", "b", "c"});
  }
  CHECK(outline(with_bit_flipped(record("a"), 5)) == Rules{"record-corrupt"});
}

TEST_CASE("overlapping headers do not make the reading quadratic") {
  struct Counting final : FileSystemWrapper {
    struct File final : ReadableFile {
      std::uint64_t size() const override { return base->size(); }
      std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const override {
        *total += buffer.size();
        return base->read_at(offset, buffer);
      }
      std::unique_ptr<ReadableFile> base;
      std::uint64_t* total = nullptr;
    };
    using FileSystemWrapper::FileSystemWrapper;
    std::unique_ptr<ReadableFile> open(const std::string& path) override {
      auto file = std::make_unique<File>();
      file->base = FileSystemWrapper::open(path);
      file->total = &total;
      return file;
    }
    std::uint64_t total = 0;
  } fs(local_file_system());

  std::string file;
  for (int i = 0; i < 40'000; ++i) file += record_header(200'001);
  const TempFolder folder;
  load_file(tfrecord_format(), folder.write("a.record", file), {.fs = &fs});
  // Checking every claim would read 10,000 times the file.
  CHECK(fs.total < 50 * file.size());
}

TEST_CASE("records keep their order and numbers across batches") {
  std::string file;
  for (int i = 0; i < 700; ++i) {
    file +=
        two_boxes(std::to_string(i)).bytes("padding", {std::string(i == 600 ? 1'100'000 : 10, 'p')}).record();
  }
  for (const std::string& stored : {file, zlib_of(file)}) {
    std::uint64_t next = 0;
    for (const Sample& sample : load_records(stored).samples) {
      if (sample.kind != Sample::Kind::image) continue;
      CHECK(sample.image == std::to_string(next));
      CHECK(sample.record == next++);
    }
    CHECK(next == 700);
  }
}

TEST_CASE("a length that spells a compression's magic number is still a length") {
  CHECK(outline(record_of(proto_field(2, std::string(0x9c78 - 4, 'x'))) + record("b")) == Rules{"", "b"});
}

TEST_CASE("a damaged compressed stream is one finding") {
  const std::string whole = gzip_of(record("a") + two_boxes("b").bytes("big", {noise(5000)}).record());
  CHECK(rules_of(load_records(whole).samples) == Rules{"record-compressed"});
  CHECK(outline(whole.substr(0, whole.size() - 2000)) == Rules{"a", "record-truncated"});
  CHECK(outline(whole.substr(0, whole.size() - 3)) == Rules{"a", "b", "record-truncated"});
  CHECK(outline(with_bit_flipped(whole, whole.size() - 6)) == Rules{"a", "b", "record-corrupt"});
  CHECK(outline(whole + "junk") == Rules{"a", "b", "record-corrupt"});
}

TEST_CASE("no flipped bit in compressed data passes unseen") {
  std::string file;
  for (unsigned i = 0; i < 4; ++i) file += two_boxes().bytes("big", {noise(100, i)}).record();
  const std::string whole = gzip_of(file);
  for (std::size_t at = 10; at < whole.size(); ++at) {
    const std::string damaged = with_bit_flipped(whole, at);
    // A few bits are padding.
    CHECK((rules_of(load_records(damaged).samples).size() == 1) == inflated(damaged).whole);
  }
}

TEST_CASE("standard input is read like a file, compressed or not") {
  const std::string file = record("a") + "stray" + record("b");
  const TempFolder folder;
  for (const std::string& bytes : {file, gzip_of(file)}) {
    const int input = ::open(folder.write("input", bytes).c_str(), O_RDONLY);
    const int saved = ::dup(STDIN_FILENO);
    ::dup2(input, STDIN_FILENO);
    const Loaded loaded = load_file(tfrecord_format(), "-");
    ::dup2(saved, STDIN_FILENO);
    ::close(saved);
    ::close(input);
    CHECK(rules_of(loaded.samples) == rules_of(load_records(bytes).samples));
    CHECK(loaded.samples.back().image == "b");
  }
}

TEST_CASE("a file that holds no records is named for what it is, and cannot be dropped") {
  const std::pair<std::string, std::string> cases[] = {
      {"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "git lfs pull"},
      {"\n<!DOCTYPE html><title>Sign in</title>", "web page"},
      {"hi\n", "text"},
      {std::string(100, '\0'), "zeros"},
      {gzip_of(gzip_of(record("a"))), "decompress it once"}};
  for (const auto& [bytes, words] : cases) {
    const Sample sample = load_records(bytes).samples.back();
    CHECK(sample.kind == Sample::Kind::notice);
    REQUIRE(rules_of(sample) == Rules{"file-malformed"});
    CHECK(sample.problems[0].message.find(words) != std::string::npos);
  }
  const Sample empty = load_records("").samples.at(0);
  CHECK(empty.problems.empty());
  CHECK(empty.remarks.size() == 1);
}

TEST_CASE("a record over the size limit is refused before it is read") {
  CHECK_THROWS_WITH_AS(load_records(gzip_of(record_header(limits::kRecordBytes + 1))),
                       doctest::Contains("limit of 512 MiB"), Error);
}

}  // namespace
}  // namespace dsvalidate::test
