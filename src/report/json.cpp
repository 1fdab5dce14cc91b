// The JSON of `lint` and `fix`. Programs depend on these names: add to them, and never change one.
#include "report/json.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "report/reporter.h"

namespace dsvalidate {
namespace {

void put(Json& object, const char* key, const std::string& text) {
  if (!text.empty()) object[key] = text;
}

void put(Json& object, const char* key, const std::optional<std::uint64_t>& number) {
  if (number) object[key] = *number;
}

void put_place(Json& object, const Place& place) {
  put(object, "file", place.file);
  put(object, "record", place.record);
  put(object, "line", place.line);
  put(object, "offset", place.offset);
  put(object, "image", place.image);
  put(object, "object", place.object);
  put(object, "label", place.label);
  put(object, "annotation", place.annotation);
  put(object, "individual", place.individual);
  put(object, "point", place.point);
  put(object, "keypoint", place.keypoint);
}

Json finding_json(const Finding& finding) {
  Json object{{"rule", finding.rule},
              {"severity", name_of(finding.severity)},
              {"effect", name_of(finding.effect)},
              {"message", finding.message}};
  put_place(object, finding);
  if (finding.best_iou) object["best_iou"] = *finding.best_iou;
  put(object, "fix", finding.fix);
  put(object, "consequence", finding.consequence);
  return object;
}

/// JSON has no NaN or infinity, so those are strings.
Json number_json(const std::optional<double>& number) {
  if (!number) return nullptr;
  if (std::isnan(*number)) return "NaN";
  if (std::isinf(*number)) return *number > 0 ? "Infinity" : "-Infinity";
  if (*number == std::trunc(*number) && std::abs(*number) < 1e15) return static_cast<std::int64_t>(*number);
  return *number;
}

Json change_json(const Change& change) {
  Json object{{"action", change.action}};
  put(object, "rule", change.rule);
  put_place(object, change);
  object["old"] = object["new"] = nullptr;
  for (const ChangedField& field : change.fields) {
    if (!field.polygons_before.empty()) {
      object["old"][field.name] = field.polygons_before;
      object["new"][field.name] = field.polygons_after;
      continue;
    }
    object["old"][field.name] = field.text_before ? Json(*field.text_before) : number_json(field.before);
    if (change.action.starts_with("drop-")) continue;
    object["new"][field.name] = field.text_after ? Json(*field.text_after) : number_json(field.after);
  }
  return object;
}

Json datasets_json(const Summary& summary) {
  Json list = Json::array();
  for (const DatasetSummary& dataset : summary.datasets) {
    Json object{{"path", dataset.path},           {"format", dataset.format},
                {"images", dataset.images},       {"objects", dataset.objects},
                {"keypoints", dataset.keypoints}, {"images_checked", dataset.images_checked}};
    put(object, "split", dataset.split);
    put(object, dataset.model_assumed ? "assumed_model" : "model", dataset.model);
    put(object, "label_map", dataset.label_map);
    for (const Load& load : dataset.loads) {
      object["loads"].push_back({{"split", load.split},
                                 {"images", load.images},
                                 {"objects", load.objects},
                                 {"backgrounds", load.backgrounds}});
    }
    list.push_back(std::move(object));
  }
  return list;
}

Json totals_json(const Summary& summary) {
  Json totals{{"errors", summary.errors},
              {"warnings", summary.warnings},
              {"notes", summary.notes},
              {"by_rule", summary.by_rule}};
  if (const auto& baseline = summary.baseline) {
    totals["baseline"] = {{"file", baseline->file},
                          {"written", baseline->written},
                          {"hidden", baseline->hidden},
                          {"stale", baseline->stale},
                          {"refused", baseline->refused}};
  }
  return totals;
}

/// Opens the document with its small fields, one a line.
void write_head(const Json& fields, const Writer& write) {
  write(fmt::format("{{\"schema\":{}", kSchema));
  for (const auto& [key, value] : fields.items()) write(fmt::format(",\n \"{}\":{}", key, dump(value)));
}

void write_findings(Examples& findings, const Writer& write) {
  write(",\n \"findings\":[");
  const char* separator = "\n  ";
  findings.drain([&](const Finding& finding) {
    write(std::exchange(separator, ",\n  ") + dump(finding_json(finding)));
  });
  write("]}\n");
}

class JsonReporter final : public Reporter {
 public:
  explicit JsonReporter(const ReportOptions& options) : findings_(options.max_findings.value_or(0)) {}

  void add(const Finding& finding) override { findings_.add(finding); }

  void finish(const Summary& summary, const Writer& write) override {
    Json head{{"datasets", datasets_json(summary)}, {"summary", totals_json(summary)}};
    put(head, "config", summary.config);
    if (!summary.remarks.empty()) head["remarks"] = summary.remarks;
    write_head(head, write);
    write_findings(findings_, write);
  }

 private:
  Examples findings_;
};

class FixJsonReporter final : public FixReporter {
 public:
  FixJsonReporter(const ReportOptions& options, bool dry_run)
      : dry_run_(dry_run), findings_(options.max_findings.value_or(0)) {}

  void add(const Change& change) override {
    changes_.append(std::exchange(separator_, ",\n  ") + dump(change_json(change)));
  }
  void add(const Finding& finding) override { findings_.add(finding); }

  void finish(const FixResult& result, const Writer& write) override {
    Json head{{"outputs", dry_run_ ? Json::array() : Json(result.outputs)}};
    if (dry_run_) head["would_write"] = result.outputs;
    if (!result.backups.empty()) head["backups"] = result.backups;
    head["datasets"] = datasets_json(result.remaining);
    head["summary"] = summary_json(result);
    head["left_alone"] = Json::array();
    for (const LeftAlone& entry : result.left_alone) {
      Json object{{"action", entry.action}, {"reason", entry.reason}, {"count", entry.count}};
      put_place(object, entry.first);
      head["left_alone"].push_back(std::move(object));
    }
    head["warnings"] = result.warnings;
    head["next_steps"] = result.next_steps;
    put(head, "config", result.remaining.config);
    if (!result.remaining.remarks.empty()) head["remarks"] = result.remaining.remarks;
    write_head(head, write);
    write(",\n \"changes\":[");
    changes_.drain(write);
    write("]");
    write_findings(findings_, write);
  }

 private:
  static Json summary_json(const FixResult& result) {
    Json summary = totals_json(result.remaining);
    std::uint64_t changes = 0;
    for (const auto& [action, count] : result.changes) changes += count;
    summary["changes"] = changes;
    summary["by_action"] = result.changes;
    summary["dropped_by_class"] = result.dropped_by_class;
    summary["images_left_empty"] = result.images_left_empty;
    summary["images_partly_labelled"] = result.images_partly_labelled;
    return summary;
  }

  bool dry_run_;
  const char* separator_ = "\n  ";
  Spool changes_;
  Examples findings_;
};

}  // namespace

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::unique_ptr<Reporter> json_reporter(const ReportOptions& options) {
  return std::make_unique<JsonReporter>(options);
}

std::unique_ptr<FixReporter> fix_json_reporter(const ReportOptions& options, const FixOptions& request) {
  return std::make_unique<FixJsonReporter>(options, request.dry_run);
}

}  // namespace dsvalidate
