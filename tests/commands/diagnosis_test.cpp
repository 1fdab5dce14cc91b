#include "commands/diagnose/diagnosis.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <initializer_list>
#include <set>

#include "base/text.h"
#include "commands/diagnose/causes.h"
#include "commands/diagnose/scan.h"
#include "commands/diagnose/signatures.h"
#include "dsvalidate/error.h"
#include "dsvalidate/rules.h"
#include "support/files.h"

namespace dsvalidate::logs {
namespace {

ReadBytes reader_of(std::string_view text) {
  return [text](std::span<char> buffer) mutable {
    const std::size_t size = text.copy(buffer.data(), buffer.size());
    text.remove_prefix(size);
    return size;
  };
}

LogFacts scan(std::string_view text) { return scan_log(reader_of(text), "train.log"); }

std::string fixture(const std::string& name) {
  return test::read_bytes(test::source_path("tests/data/logs/" + name));
}

std::string first_cause(std::string_view text, const DataEvidence& data = {}) {
  const Diagnosis diagnosis = weigh(scan(text), data);
  return diagnosis.causes.empty() ? "" : diagnosis.causes.front().id;
}

DataEvidence data_with(const std::string& rule) {
  DataEvidence data;
  data.checked = true;
  data.by_rule[rule].count = 1;
  data.by_rule[rule].first.rule = rule;
  data.by_rule[rule].first.severity = find_rule(rule)->severity;
  return data;
}

bool climbs(std::initializer_list<double> losses) {
  LossCurve curve;
  for (const double loss : losses) curve.add(loss);
  return curve.climbs();
}

TEST_CASE("every known failure is recognised from its error text") {
  const std::string errors = fixture("errors.txt");
  std::set<std::string> seen;
  for (const std::string_view row : split(trim(errors), '\n')) {
    const std::string id(row.substr(0, row.find(' ')));
    CHECK(first_cause(row.substr(id.size())) == id);
    seen.insert(id);
  }
  for (const Explanation& failure : known_failures()) {
    CAPTURE(failure.id);
    CHECK(seen.contains(failure.id));
    for (const std::string& rule : failure.rules) CHECK(find_rule(rule) != nullptr);
  }
}

TEST_CASE("a NaN loss is read as each trainer prints it") {
  for (const std::string line :
       {"global step 12: loss = nan (0.4 sec/step)", "Step 100 per-step time 0.4s loss=nan",
        "{\"loss\": NaN}", " 'Loss/localization_loss': inf,", "rpn_loss_box: nan",
        "Epoch 3/200 (lr=0.0001), train loss nan", "{'loss_box_reg': tensor(nan, device='cuda:0')}",
        "Loss is nan, stopping training", "  2/50  3.1G  1.2  nan  1.1  12  640: 3%",
        "412: -nan, -nan avg loss, 0.001 rate", "\x1b[1mloss\x1b[0m: \x1b[31m-inf\x1b[0m",
        "loss: 0.5\b\b\b\b\b\b\b\b\bloss: nan"}) {
    CHECK_MESSAGE(scan(line).not_finite.has_value(), line);
  }
}

TEST_CASE("look-alikes are not a NaN loss") {
  for (const std::string line :
       {"best_loss: inf", "best loss: inf", "loss info follows", "loss: 0.3 grad_norm: nan",
        "val_loss did not improve from inf", "loss_clip=inf", "the loss is informative", "rmse_pcutoff:nan",
        "stop if loss is nan", "train loss 0.1, valid loss nan"}) {
    CHECK_MESSAGE(!weigh(scan(line), {}).failed, line);
  }
}

TEST_CASE("a climb is told from noise") {
  CHECK(climbs({2.1, 1.8, 4.0, 9.5, 31}));
  CHECK(climbs({12, 3e9}));
  CHECK(climbs({10, 5, 1, 0.6, 0.5, 0.5, 1, 2, 4, 8}));
  CHECK(climbs({3, 2, 1, 1.1, 0.9, 1, 14, 11, 12}));
  CHECK(!climbs({3.9, 3.1, 1.4, 0.3, 0.9, 2.3}));
  CHECK(!climbs({0.4, 0.1, 0.6, 0.05, 0.3, 1.1}));
  CHECK(!climbs({48, -12, -440, -300, -200, -100, -50}));
  CHECK(!climbs({9}));
}

TEST_CASE("a loss that explodes is a failure without a NaN") {
  CHECK(first_cause("loss = 9.5\nloss = 8.1\nloss = 40210.7\nloss = 9912837465.0\n") == "loss-climbed");
}

TEST_CASE("GPU and build are told apart by generation") {
  const auto mismatch = [](const std::string& text) {
    const LogFacts log = scan(text);
    const Machine machine = machine_of(log);
    return machine.new_gpu != nullptr && machine.old_build != nullptr;
  };
  CHECK(mismatch("computeCapability: 8.6\nSuccessfully opened dynamic library cudart64_101.dll"));
  CHECK(mismatch("GPU 0: NVIDIA A100-SXM4-40GB\ntorch 1.7.1+cu102"));
  CHECK(mismatch("GeForce RTX 3070\ntensorflow-gpu==1.15.0\ncudatoolkit 11.2.2"));
  CHECK(!mismatch("Quadro RTX 4000\ntensorflow-gpu 1.13.1"));
  CHECK(!mismatch("GeForce RTX 3090\ntensorflow 2.10.0\ntensorflow-estimator 1.13.0\nmesh-tensorflow 1.1.0"));
  CHECK(!mismatch("GeForce RTX 3090\nnvidia-tensorflow 1.15.5+nv22.1\n/tensorflow/contrib/slim"));
  CHECK(!mismatch("GeForce RTX 3090\nFile /torch/nn/module.py\ntensorflow 1.15.0\ntorch 2.1.0+cu118"));
  CHECK(!mismatch("/home/a100/run\ntensorflow 1.15.0"));
}

TEST_CASE("a defect is blamed only for what it can cause") {
  const std::string log = fixture("ssd-nan.log");
  CHECK(first_cause(log, data_with("box-swapped")) == "nan-defect");
  CHECK(first_cause(log, data_with("box-out-of-bounds")) == "suspect-defect");
  for (const char* rule : {"box-too-small", "keypoint-half-labelled", "keypoint-no-scale"}) {
    CHECK(std::ranges::count(weigh(scan(log), data_with(rule)).causes, "data", &Cause::kind) == 0);
  }
  CHECK(!weigh(scan(fixture("healthy-dlc.log")), data_with("box-swapped")).failed);
}

TEST_CASE("an error that the data does not bear out is only possible") {
  const LogFacts log = scan("indices[2] = 2 is not in [0, 2)");
  CHECK(weigh(log, data_with("list-length-mismatch")).causes.at(0).confidence == Confidence::likely);
  CHECK(weigh(log, data_with("class-unused")).causes.at(0).confidence == Confidence::possible);
}

TEST_CASE("an unknown exception is a failure with no cause, however often its phrase came before") {
  std::string log;
  for (int step = 0; step < 10'100; ++step) log += "error: 3\n";
  const Diagnosis diagnosis = weigh(scan(log + "Traceback (most recent call last):\nKeyError: 'x'\n"), {});
  CHECK(diagnosis.failed);
  CHECK(diagnosis.causes.empty());
}

TEST_CASE("a phrase is found wherever an endless line is cut") {
  constexpr std::size_t kPiece = 64 << 10;
  for (const std::size_t before : {kPiece - 30, kPiece - 10, kPiece - 1, 4 * kPiece - 5}) {
    const LogFacts log =
        scan("a\rb\r\n" + std::string(before, '=') + "LossTensor is inf or nan" + std::string(999, '='));
    REQUIRE(log.not_finite.has_value());
    CHECK(log.not_finite->line == 2);
    CHECK(log.not_finite->text.size() < 300);
  }
}

TEST_CASE("empty and binary input is refused") {
  CHECK_THROWS_AS(scan(" \n\n"), Error);
  CHECK_THROWS_AS(scan("\x1f\x8b\x08 compressed"), Error);
}

}  // namespace
}  // namespace dsvalidate::logs
