#include "formats/class_lists.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "dsvalidate/error.h"
#include "formats/text_samples.h"
#include "syntax/json.h"
#include "syntax/pbtxt.h"
#include "syntax/text_file.h"
#include "syntax/xml.h"
#include "syntax/yaml.h"

namespace dsvalidate {
namespace {

/// Where one class stands in the file. A part that it lacks is empty.
struct ClassSlot {
  Span whole;
  Span name;
  Span display_name;
  Span id;
};

/// Fills the slots that there are in their order, then adds some or takes the last ones out.
class Relister {
 public:
  Relister(const TextFile& file, const Relisting& change)
      : file_(file),
        text_(file.text),
        change_(change),
        path_(change.before.file),
        line_end_(text_.find("\r\n") == std::string_view::npos ? "\n" : "\r\n") {}

  std::vector<Splice> run() {
    if (change_.syntax == ClassSyntax::categories) {
      read_categories();
    } else if (change_.syntax == ClassSyntax::meta_labels) {
      read_meta_labels();
    } else if (change_.syntax == ClassSyntax::label_map) {
      read_label_map();
    } else if (path::extension(path_) == ".yaml" || path::extension(path_) == ".yml") {
      read_yaml();
    } else {
      read_lines();
    }
    if (slots_.size() != change_.before.classes.size()) refuse("some of them are not well formed");
    const std::vector<Relisting::Entry>& entries = change_.entries;
    std::string added;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const std::string spelled = spell_entry(entries[i]);
      if (i >= slots_.size()) {
        added += lead_(i) + spelled;
      } else if (spelled != at(slots_[i].whole)) {
        splices_.push_back({slots_[i].whole, spelled});
      }
    }
    if (entries.size() != slots_.size()) {
      const std::uint64_t start = end_of(slots_[std::min(entries.size(), slots_.size()) - 1]);
      splices_.push_back({{start, end_of(slots_.back()) - start}, std::move(added)});
    }
    return std::move(splices_);
  }

 private:
  [[noreturn]] void refuse(std::string_view reason) const {
    throw Error(fmt::format("cannot change the classes in {}: {}", path_, reason));
  }

  std::string_view at(Span span) const { return text_.substr(span.offset, span.length); }

  std::uint64_t end_of(const ClassSlot& slot) const {
    return one_a_line_ ? std::min(text_.find_first_of("\r\n", slot.whole.end()), text_.size())
                       : slot.whole.end();
  }

  /// What precedes a span on its line.
  std::string_view start_of_line(Span span) const {
    const std::string_view before = text_.substr(0, span.offset);
    return before.substr(before.find_last_of("\r\n") + 1);
  }

  std::string spell_entry(const Relisting::Entry& entry) const {
    if (!entry.was) return spell_new_(entry.now);
    const Class& old = change_.before.classes[*entry.was];
    const ClassSlot& slot = slots_[*entry.was];
    std::vector<Splice> parts;
    const auto set = [&](Span part, std::string text) {
      parts.push_back({{part.offset - slot.whole.offset, part.length}, std::move(text)});
    };
    if (entry.now.name != old.name) set(slot.name, spell_name_(entry.now.name, at(slot.name)));
    if (entry.now.display_name != old.display_name && slot.display_name.length > 0)
      set(slot.display_name, spell_name_(entry.now.display_name, at(slot.display_name)));
    if (entry.now.id != old.id && slot.id.length > 0) set(slot.id, std::to_string(*entry.now.id));
    return apply_splices(at(slot.whole), std::move(parts));
  }

  /// In the old name's kind of quotes, where that takes no escape.
  static std::string requoted(const std::string& name, std::string_view old) {
    const bool single = old.starts_with('\'') && name.find_first_of("'\\") == std::string::npos;
    return single ? fmt::format("'{}'", name) : json::string_of(name);
  }

  static std::string as_yaml(const std::string& name, std::string_view old) {
    constexpr std::array<std::string_view, 9> kOtherValues{"y",     "n",  "yes", "no",  "true",
                                                           "false", "on", "off", "null"};
    const bool plain =
        !name.empty() && ascii::is_letter(name[0]) && name == trim(name) &&
        std::ranges::all_of(
            name, [](char c) { return ascii::is_alphanumeric(c) || c == ' ' || c == '_' || c == '-'; }) &&
        std::ranges::count(kOtherValues, to_lower(name)) == 0;
    return plain && !old.starts_with('\'') && !old.starts_with('"') ? name : requoted(name, old);
  }

  void read_categories() {
    const json::Document document = json::parse(file_.text, path_);
    if (!document.fault.empty()) refuse(document.fault);
    const auto has = [&](std::string_view key) { return text_.find(key) != std::string_view::npos; };
    if (change_.renumbers() && (has("\"segments_info\"") || has("_category_ids\"")))
      refuse("panoptic segments and LVIS's images refer to their ids too");
    for (const json::Node& entry : document.root.members()["categories"].items()) {
      const json::Members members = entry.members();
      slots_.push_back(
          {.whole = entry.span(), .name = members["name"].span(), .id = members["id"].number().span()});
    }
    spell_name_ = json::string_of;
    spell_new_ = [this](const Class& entry) {
      return fmt::format(R"({{"id": {}, "name": {}}})", *entry.id,
                         json::string_of(entry.name, at(slots_[0].name)));
    };
    if (slots_.empty()) return;
    const std::string_view indent = start_of_line(slots_.back().whole);
    lead_ = [lead = trim(indent).empty() ? fmt::format(",{}{}", line_end_, indent) : ", "](std::size_t) {
      return lead;
    };
  }

  void read_meta_labels() {
    const xml::Document document = xml::parse(text_, path_);
    if (document.elements.empty()) refuse(document.fault);
    const xml::Element& meta = document.elements[0]["meta"];
    const xml::Element& own = meta[meta["project"] ? "project" : meta["job"] ? "job" : "task"];
    spell_name_ = [](const std::string& name, std::string_view) { return xml::escaped(name); };
    for (const xml::Element& label : own["labels"].children()) {
      const xml::Element& parent = label["parent"];
      if (!parent && !label["name"].content.text.empty())
        slots_.push_back({.whole = label.span, .name = label["name"].interior(text_)});
      if (!parent) continue;
      if (change_.renumbers()) refuse("it lists the points of skeletons among them");
      for (const Relisting::Entry& entry : change_.entries) {
        if (change_.before.classes[*entry.was].name == parent.content.text &&
            entry.now.name != parent.content.text)
          splices_.push_back({parent.interior(text_), xml::escaped(entry.now.name)});
      }
    }
  }

  void read_label_map() {
    for (const TextField& item : outline_of(text_).fields) {
      const auto value = [&](std::string_view name) {
        const TextField* field = item.last({name});
        return field == nullptr ? Span{} : field->value;
      };
      if (item.statement.end() != item.value.end()) refuse("its items are written as one list");
      if (change_.renumbers() && (value("ancestor_ids").length > 0 || value("descendant_ids").length > 0))
        refuse("its items refer to each other's ids");
      slots_.push_back({item.statement, value("name"), value("display_name"), value("id")});
    }
    spell_name_ = requoted;
    spell_new_ = [this](const Class& entry) {
      return fmt::format("item {{{0}  id: {1}{0}  name: {2}{0}}}", line_end_, *entry.id,
                         requoted(entry.name, "'"));
    };
    lead_ = [this](std::size_t) { return std::string(line_end_); };
  }

  void read_lines() {
    const std::string_view names = trim(text_);
    for (TextLine line; next_line(names, line);) {
      const std::string_view name = trim(line.text).empty() ? line.text : trim(line.text);
      const Span span{static_cast<std::uint64_t>(name.data() - text_.data()), name.size()};
      slots_.push_back({.whole = span, .name = span});
    }
    one_a_line_ = true;
    spell_name_ = [](const std::string& name, std::string_view) { return name; };
    spell_new_ = [](const Class& entry) { return entry.name; };
    lead_ = [this](std::size_t) { return std::string(line_end_); };
  }

  void read_yaml() {
    const YamlDocument document = load_yaml(file_, path_);
    const YamlNode* names = document.root.find("names");
    if (names == nullptr || names->items.empty()) refuse("it has no names; add them");
    if (change_.renumbers() && document.root.find("kpt_names") != nullptr)
      refuse("kpt_names refers to their ids too");
    std::vector<YamlNode> items = names->items;
    if (names->is_map() && !change_.renumbers())
      std::ranges::stable_sort(items, {},
                               [](const YamlNode& item) { return parse_value(item.key, 0).number; });
    for (const YamlNode& item : items) {
      if (item.span.length == 0)
        refuse(fmt::format("the name on line {} is not plain text; put it in quotes", item.line));
      if (change_.renumbers() && names->is_map() && item.key != std::to_string(slots_.size()))
        refuse("its names are not in the order of their ids");
      slots_.push_back({.whole = item.span, .name = item.span});
    }
    const YamlNode* count = document.root.find("nc");
    if (count != nullptr && count->span.length > 0 && count->text == std::to_string(slots_.size()) &&
        change_.entries.size() != slots_.size())
      splices_.push_back({count->span, std::to_string(change_.entries.size())});
    const Span first = slots_.front().whole;
    const std::string_view head = start_of_line(slots_.back().whole);
    const bool in_brackets = trim(text_.substr(first.end())).starts_with(',') ||
                             start_of_line(first).find_first_of("[{") != std::string_view::npos;
    one_a_line_ = !in_brackets;
    spell_name_ = as_yaml;
    spell_new_ = [like = at(first)](const Class& entry) { return as_yaml(entry.name, like); };
    lead_ = [this, head, in_brackets, keyed = names->is_map()](std::size_t id) {
      const std::string key = keyed ? fmt::format("{}: ", id) : "";
      if (in_brackets) return ", " + key;
      return fmt::format("{}{}{}", line_end_, keyed ? head.substr(0, head.find_first_not_of(' ')) : head,
                         key);
    };
  }

  const TextFile& file_;
  std::string_view text_;
  const Relisting& change_;
  const std::string& path_;
  std::string_view line_end_;
  std::vector<ClassSlot> slots_;  // In the order of Relisting::before.
  std::vector<Splice> splices_;

  // How the file's syntax has it.
  bool one_a_line_ = false;
  std::function<std::string(const std::string& name, std::string_view old)> spell_name_;
  std::function<std::string(const Class&)> spell_new_;
  std::function<std::string(std::size_t place)> lead_;  // What comes before an entry that is added.
};

}  // namespace

ClassList Relisting::after() const {
  ClassList list{.file = before.file};
  for (const Entry& entry : entries) list.classes.push_back(entry.now);
  return list;
}

bool Relisting::renumbers() const {
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].was != i || entries[i].now.id != before.classes[i].id) return true;
  }
  return entries.size() != before.classes.size();
}

std::string relisted(FileSystem& fs, const Relisting& change) {
  constexpr std::uint64_t kMostBytes = 2ULL << 30;  // A COCO file is read in pieces by all else.
  const std::string& path = change.before.file;
  const std::string bytes = read_file(fs, path, kMostBytes);
  const TextFile file = decode_text(bytes, change.syntax == ClassSyntax::label_map ? "" : fs.encoding());
  return splice_file(path, bytes, file.encoding, Relister(file, change).run());
}

}  // namespace dsvalidate
