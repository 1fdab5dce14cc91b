#include "fs/compression.h"

#include <doctest/doctest.h>

#include "support/files.h"
#include "support/records.h"

namespace dsvalidate::test {
namespace {

using namespace std::string_literals;

struct Read {
  std::string bytes;
  std::optional<StreamFault> fault;
  std::string header;
};

Read read_all(const std::string& compressed, Compression compression, std::size_t piece = 1000) {
  const auto stream = decompress(stream_of(compressed), compression);
  std::string bytes;
  std::string buffer(piece, '\0');
  while (const std::size_t got = stream->read(buffer)) bytes.append(buffer, 0, got);
  return {bytes, stream->fault(), stream->header()};
}

std::string member(std::string_view bytes, Compression compression) {
  return compression == Compression::gzip ? gzip_of(bytes) : zlib_of(bytes);
}

struct MemoryFile final : WritableFile {
  void append(std::string_view more) override { bytes += more; }
  void close() override {}
  std::string bytes;
};

constexpr Compression kBoth[] = {Compression::gzip, Compression::zlib};

TEST_CASE("compression is told from the first bytes") {
  CHECK(compression_of(gzip_of("a")) == Compression::gzip);
  CHECK(compression_of(zlib_of("a")) == Compression::zlib);
  CHECK(compression_of("xylophone") == Compression::none);
  CHECK(compression_of("") == Compression::none);
}

TEST_CASE("every member is read, whatever the size of the reads") {
  const std::string first = noise(300'000) + std::string(200'000, 'a');
  for (const Compression kind : kBoth) {
    const std::string stream = member(first, kind) + member("", kind) + member("end", kind);
    for (const std::size_t piece : {7, 1 << 20}) {
      const Read read = read_all(stream, kind, piece);
      CHECK((read.bytes == first + "end"));
      CHECK(!read.fault);
    }
  }
}

TEST_CASE("a member may end anywhere near the end of the input buffer") {
  const std::string bytes = noise(256 << 10);
  for (const Compression kind : kBoth) {
    const std::size_t overhead = member(bytes, kind).size() - bytes.size();
    for (std::size_t spare = 0; spare < 28; ++spare) {
      const std::string first = bytes.substr(overhead - 14 + spare);
      const Read read = read_all(member(first, kind) + member("end", kind), kind, 1 << 20);
      CHECK((read.bytes == first + "end"));
      CHECK(!read.fault);
    }
  }
}

TEST_CASE("every shortened stream is cut, and gives a prefix of its bytes") {
  const std::string bytes = noise(40) + std::string(500, 'b') + noise(40, 2);
  for (const Compression kind : kBoth) {
    const std::string whole = member(bytes, kind);
    for (std::size_t size = 0; size < whole.size(); ++size) {
      const Read read = read_all(whole.substr(0, size), kind);
      REQUIRE(read.fault);
      CHECK(read.fault->kind == StreamFault::Kind::cut);
      CHECK(bytes.starts_with(read.bytes));
    }
  }
}

TEST_CASE("a wrong checksum loses nothing, and foreign bytes stop the reading") {
  for (const Compression kind : kBoth) {
    std::string damaged = member("one", kind);
    damaged.back() ^= 1;
    const Read mismatched = read_all(damaged + member("two", kind), kind);
    CHECK(mismatched.bytes == "onetwo");
    CHECK(mismatched.fault.value().kind == StreamFault::Kind::checksum);

    const Read stopped = read_all(member("one", kind) + "junk" + member("two", kind), kind);
    CHECK(stopped.bytes == "one");
    CHECK(stopped.fault.value().kind == StreamFault::Kind::undecodable);
    CHECK(stopped.fault.value().offset == member("one", kind).size());
  }
}

TEST_CASE("a gzip header's name is kept for the copy, and its extra field is not") {
  const std::string body = gzip_of("data").substr(10);
  const std::string named = "\x1f\x8b\x08\x08TIME\0\x03train.record\0"s;
  const Read read = read_all(named + body, Compression::gzip);
  CHECK(read.bytes == "data");
  CHECK(read.header == named);

  const Read extra = read_all("\x1f\x8b\x08\x04TIME\0\x03\x02\0xy"s + body, Compression::gzip);
  CHECK(extra.bytes == "data");
  CHECK(inflated(extra.header + body).whole);
  CHECK(extra.header.size() == 10);
}

TEST_CASE("zlib reads what is written, and accepts only the right trailer") {
  using enum Compressor::Trailer;
  for (const Compression kind : kBoth) {
    for (const std::string& bytes : {noise(600'000) + std::string(100'000, 'c'), ""s}) {
      for (const Compressor::Trailer trailer : {right, wrong, absent}) {
        MemoryFile file;
        const auto compressor = compress(file, kind, read_all(member("", kind), kind).header);
        compressor->append(bytes.substr(0, bytes.size() / 3));
        compressor->append(bytes.substr(bytes.size() / 3));
        compressor->finish(trailer);
        const Inflated result = inflated(file.bytes);
        CHECK(compression_of(file.bytes) == kind);
        CHECK((result.bytes == bytes));
        CHECK(result.whole == (trailer == right));
      }
    }
  }
}

}  // namespace
}  // namespace dsvalidate::test
