#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>

#include "formats/box_csv/reader.h"
#include "formats/text_format.h"
#include "support/box_edits.h"
#include "support/files.h"
#include "support/formats.h"

namespace dsvalidate::test {
namespace {

box_csv::Cuts cuts_in_use;
unsigned jobs_in_use = 1;

/// The box CSV format, reading with these cuts and threads.
const Format& cut_format(const box_csv::Cuts& cuts, unsigned jobs = 1) {
  static const TextDriver format({.open = [](Dataset& dataset, const ReadContext& context) {
    return box_csv::open_table(dataset, {.fs = context.fs, .jobs = jobs_in_use}, cuts_in_use);
  }});
  cuts_in_use = cuts;
  jobs_in_use = jobs;
  return format;
}

box_csv::Cuts small_cuts(std::mt19937& random) {
  return {.held_bytes = 0,
          .block_bytes = 1 + random() % 150,
          .portion_bytes = 1 + random() % 200,
          .bucket_bytes = 1 + random() % 400};
}

std::string any_of(std::mt19937& random, const std::vector<std::string>& choices) {
  return choices[random() % choices.size()];
}

/// A table with all that people and their tools put into one.
std::string untidy_table(std::mt19937& random) {
  const std::string end = any_of(random, {"\n", "\n", "\r\n", "\r", "\r\r\n"});
  std::string text = any_of(random, {"", "", "\xEF\xBB\xBF"}) + any_of(random, {"", "", "My labels" + end}) +
                     "filename,width,height,class,xmin,ymin,xmax,ymax" + end +
                     any_of(random, {"", "", ",px,px,,px,px,px,px" + end});
  const bool sorted = random() % 2 == 0;
  for (std::size_t row = 0, rows = random() % 40; row < rows; ++row) {
    if (random() % 8 == 0) {
      text += any_of(random, {"", ",,,", "total,,,,9,9,9,9", "0.jpg,64", "0.jpg,64,48,\"cat,1,2,3,4",
                              ",64,48,cat,1,2,3,4", "filename,width,height,class,xmin,ymin,xmax,ymax"});
    } else {
      const std::string size = any_of(random, {"64,48", "64,48", "64,48", "64.0,48", "99,80", ","});
      const std::string label = any_of(random, {"cat", "dog", " cat", "", "\"a,b\"", "caf\xE9", "caf\xC3\xA9",
                                                fmt::format("\"two{0}1.jpg,64,48,lines,1,2,3,4{0}\"", end)});
      text += fmt::format("{}.jpg,{},{},{},2,30.5,40", sorted ? row / 4 : random() % 6, size, label, row);
    }
    if (row + 1 < rows || random() % 2 == 0) text += end;
  }
  if (random() % 4 == 0) std::ranges::replace(text, ',', ';');
  return text;
}

std::string told_of(const std::vector<Sample>& samples) {
  std::string text;
  for (const Sample& sample : samples) {
    text +=
        fmt::format("{} {} {} {}\n", sample.image, sample.line, sample.source.offset, sample.width.number);
    for (const Object& object : sample.objects) {
      text += fmt::format("  {} {} {} {} {}\n", object.line, object.source.offset, object.label.value_or("?"),
                          object.box->at(0).number, object.box->at(3).offset);
    }
    for (const Problem& problem : sample.problems) {
      text += fmt::format("  {} {} {}\n", problem.line, problem.message, problem.evidence);
      for (const Mend& mend : problem.mends) text += mend.before.value_or("");
    }
  }
  return text;
}

/// Edits of every kind, chosen by the seed and the sample's place.
Editor any_edits(unsigned seed) {
  return [seed](const Sample& sample, std::size_t index) {
    std::minstd_rand random(seed * 100 + static_cast<unsigned>(index));
    std::vector<Edit> edits;
    if (sample.kind == Sample::Kind::notice) {
      for (const Problem& problem : sample.problems) {
        if (seed % 2 == 0) edits.insert(edits.end(), problem.mends.begin(), problem.mends.end());
      }
      return edits;
    }
    if (random() % 5 == 0) return std::vector<Edit>{DropSample{}};
    if (!sample.objects.empty() && random() % 3 == 0)
      edits.emplace_back(SetSize{sample.width, Value::computed(7)});
    for (std::uint32_t object = 0; object < sample.objects.size(); ++object) {
      const auto choice = random() % 6;
      if (choice == 0) edits.emplace_back(DropObject{object});
      if (choice == 1) std::ranges::move(swap_x(sample, object), std::back_inserter(edits));
      if (choice == 2 && sample.objects[object].label) edits.emplace_back(SetClassName{object, "x,y"});
    }
    return edits;
  };
}

TEST_CASE("cutting a box CSV into small blocks changes nothing that is read or written") {
  const TempFolder folder;
  for (unsigned seed = 1; seed <= 300; ++seed) {
    std::mt19937 random(seed);
    const std::string table = untidy_table(random);
    CAPTURE(table);
    const Dataset dataset = box_csv_format().from_file(local_file_system(), folder.write("a.csv", table));
    const Format& cut = cut_format(small_cuts(random), 1 + seed % 3);
    REQUIRE(told_of(load(cut, dataset).samples) == told_of(load(box_csv_format(), dataset).samples));
    REQUIRE(rewrite(cut, dataset, any_edits(seed)) == rewrite(box_csv_format(), dataset, any_edits(seed)));
  }
}

TEST_CASE("shuffled rows come back as their images, through temporary files") {
  constexpr std::uint64_t kRows = 9000;
  std::mt19937 random(1);
  const std::string header = "filename,class,xmin,ymin,xmax,ymax,note\n";
  const std::string note(1000, 'n');
  std::string table = header;
  std::string swapped = header;
  std::map<std::string, std::vector<std::uint64_t>> lines;
  for (std::uint64_t line = 2; line < 2 + kRows; ++line) {
    const std::string name = fmt::format("{}.jpg", random() % 1000);
    lines[name].push_back(line);
    table += fmt::format("{},cat,{},2,0,4,{}\n", name, line, note);
    swapped += fmt::format("{},cat,0,2,{},4,{}\n", name, line, note);
  }
  const TempFolder folder;
  const Format& format = cut_format({.bucket_bytes = 1 << 20}, 2);
  const Loaded loaded = load_file(format, folder.write("a.csv", table));
  CHECK(std::ranges::is_sorted(loaded.samples, {}, &Sample::line));
  std::map<std::string, std::vector<std::uint64_t>> found;
  for (const Sample& sample : loaded.samples) {
    for (const Object& object : sample.objects) found[sample.image].push_back(object.line);
  }
  CHECK(loaded.samples.size() == lines.size());
  CHECK((found == lines));

  const Editor swap_all = [](const Sample& sample, std::size_t) {
    std::vector<Edit> edits;
    for (std::uint32_t i = 0; i < sample.objects.size(); ++i)
      std::ranges::move(swap_x(sample, i), std::back_inserter(edits));
    return edits;
  };
  CHECK((rewrite(cut_format({}), *loaded.dataset, swap_all).at(0) == swapped));
}

TEST_CASE("a box CSV that changes while it is read is an error") {
  std::string table = "filename,class,xmin,ymin,xmax,ymax\n";
  for (int row = 0; row < 50; ++row) table += fmt::format("{}.jpg,cat,1,2,3,4\n", row);
  std::string reversed = table;
  std::ranges::reverse(reversed);
  for (const std::string& later : {table.substr(0, 300), table + "z.jpg,cat,1,2,3,4\n", reversed}) {
    const TempFolder folder;
    Dataset dataset = box_csv_format().from_file(local_file_system(), folder.write("a.csv", table));
    const std::string path = dataset.files[0];
    std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) - std::chrono::hours(1));
    const ReadContext context{.fs = local_file_system()};
    const auto reader = box_csv::open_table(dataset, context, {.held_bytes = 0, .portion_bytes = 100});
    reader->next_batch()->read([](Sample&) {});
    std::ofstream(path, std::ios::binary) << later;
    const auto read_on = [&] {
      while (const auto batch = reader->next_batch()) batch->read([](Sample&) {});
    };
    const char* const said = later.size() < table.size() ? "a.csv became shorter while it was being read"
                                                         : "a.csv changed while it was being read";
    CHECK_THROWS_WITH_AS(read_on(), doctest::Contains(said), Error);
  }
}

}  // namespace
}  // namespace dsvalidate::test
