#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "commands/anchors/coverage.h"
#include "dsvalidate/error.h"
#include "syntax/pbtxt.h"
#include "syntax/text_file.h"

namespace dsvalidate {
namespace {

std::string spelled(double value) {
  const std::string text = fmt::format("{}", static_cast<float>(value));
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::vector<std::string> spelled(const std::vector<double>& values) {
  std::vector<std::string> texts(values.size());
  std::ranges::transform(values, texts.begin(), [](double value) { return spelled(value); });
  return texts;
}

struct Setting {
  std::string_view field;
  bool is_list = false;
  std::vector<std::string> values;
};

struct SettingsOf {
  std::vector<Setting> operator()(const SsdGenerator& generator) const {
    return {{"scales", true, spelled(generator.scales)},
            {"aspect_ratios", true, spelled(generator.aspect_ratios)},
            {"interpolated_scale_aspect_ratio", false, {spelled(generator.interpolated_ratio)}},
            {"reduce_boxes_in_lowest_layer", false, {generator.reduce_lowest_layer ? "true" : "false"}}};
  }
  std::vector<Setting> operator()(const MultiscaleGenerator& generator) const {
    return {{"anchor_scale", false, {spelled(generator.anchor_scale)}},
            {"aspect_ratios", true, spelled(generator.aspect_ratios)},
            {"scales_per_octave", false, {std::to_string(generator.scales_per_octave)}}};
  }
  std::vector<Setting> operator()(const GridGenerator& generator) const {
    return {{"scales", true, spelled(generator.scales)},
            {"aspect_ratios", true, spelled(generator.aspect_ratios)}};
  }
  std::vector<Setting> operator()(const TorchvisionGenerator& generator) const {
    Setting sizes{"sizes", true};
    for (const auto& level : generator.sizes)
      sizes.values.push_back(fmt::format("[{}]", join(spelled(level), ", ")));
    return {sizes, {"aspect_ratios", true, spelled(generator.aspect_ratios)}};
  }
};

/// Collects the splices for one anchor generator, in the style of the text around each.
class BlockEditor {
 public:
  /// There are several `blocks` only where the config opens the generator more than once.
  BlockEditor(std::string_view text, std::vector<const TextField*> blocks)
      : text_(text),
        blocks_(std::move(blocks)),
        newline_(text.find("\r\n") == std::string_view::npos ? "\n" : "\r\n") {}

  void change(const SettingChange& change) {
    std::vector<const TextField*> old;
    for (const TextField* block : blocks_)
      std::ranges::copy(block->all({change.field}), std::back_inserter(old));
    if (old.empty()) {
      const std::string values = join(change.after, ", ");
      added_.push_back(change.is_list ? fmt::format("{}: [{}]", change.field, values)
                                      : change.field + ": " + values);
    } else if (change.is_list) {
      change_list(old, change);
    } else {
      splices_.push_back({old.back()->value, change.after.front()});
    }
  }

  std::vector<Splice> finish() {
    const TextField& block = *blocks_.back();
    const std::size_t brace = block.value.end() - 1;
    const bool own_lines = starts_line(brace) && !block.fields.empty();
    std::string text;
    for (const std::string& statement : added_) {
      text += own_lines ? fmt::format("{}{}{}", indent_at(block.fields.back().statement.offset), statement,
                                      newline_)
                        : fmt::format(" {} ", statement);
    }
    if (!text.empty()) splices_.push_back({{own_lines ? line_start(brace) : brace, 0}, text});
    return std::move(splices_);
  }

 private:
  static constexpr std::string_view kBlanks = " \t";

  std::size_t line_start(std::size_t at) const { return text_.substr(0, at).rfind('\n') + 1; }
  std::size_t after_blanks(std::size_t at) const {
    return std::min(text_.find_first_not_of(kBlanks, at), text_.size());
  }
  bool starts_line(std::size_t at) const { return after_blanks(line_start(at)) == at; }
  bool is_one_of(std::size_t at, std::string_view symbols) const {
    return at < text_.size() && symbols.find(text_[at]) != std::string_view::npos;
  }
  std::string_view indent_at(std::size_t at) const {
    return text_.substr(line_start(at), after_blanks(line_start(at)) - line_start(at));
  }
  /// Past the comma or semicolon that may follow a statement.
  std::size_t end_of(Span statement) const {
    const std::size_t next = after_blanks(statement.end());
    return is_one_of(next, ",;") ? next + 1 : statement.end();
  }
  static bool in_brackets(const TextField& field) { return field.value.end() != field.statement.end(); }

  void change_list(const std::vector<const TextField*>& old, const SettingChange& change) {
    const std::size_t kept = std::min(old.size(), change.after.size());
    for (std::size_t i = 0; i < kept; ++i) {
      if (i < change.before.size() && change.before[i] == change.after[i]) continue;
      splices_.push_back({old[i]->value, change.after[i]});
    }
    for (std::size_t i = kept; i < old.size(); ++i) {
      if (i == 0 || old[i]->statement != old[i - 1]->statement) {
        remove_statement(old[i]->statement);
      } else if (kept > 0 && old[i]->statement == old[kept - 1]->statement) {
        remove_member(*old[i - 1], *old[i]);
      }
    }
    if (kept < change.after.size()) append(*old.back(), std::span(change.after).subspan(kept));
  }

  void append(const TextField& last, std::span<const std::string> values) {
    if (in_brackets(last)) {
      splices_.push_back({{last.value.end(), 0}, ", " + join(values, ", ")});
      return;
    }
    const std::size_t end = end_of(last.statement);
    const bool own_lines = starts_line(last.statement.offset) && is_one_of(after_blanks(end), "#\r\n");
    const std::string gap = own_lines ? fmt::format("{}{}", newline_, indent_at(end)) : " ";
    std::string text;
    for (const std::string& value : values) text += fmt::format("{}{}: {}", gap, last.name, value);
    splices_.push_back({{own_lines ? text_.find_first_of("\r\n", end) : end, 0}, text});
  }

  void remove_statement(Span statement) {
    std::size_t from = statement.offset;
    std::size_t to = after_blanks(end_of(statement));
    if (starts_line(from) && is_one_of(to, "\r\n")) {
      from = line_start(from);
      to = text_.find('\n', to) + 1;
    }
    splices_.push_back({{from, to - from}, ""});
  }

  /// Takes out a member of a list with the comma before it, but no comment that stands between the two.
  void remove_member(const TextField& previous, const TextField& member) {
    const std::size_t from = previous.value.end();
    if (text_.substr(from, member.value.offset - from).find('#') == std::string_view::npos) {
      splices_.push_back({{from, member.value.end() - from}, ""});
      return;
    }
    std::size_t comma = text_.find_first_of(",#", from);
    while (text_[comma] == '#') comma = text_.find_first_of(",#", text_.find('\n', comma));
    splices_.push_back({{comma, 1}, ""});
    splices_.push_back({member.value, ""});
  }

  std::string_view text_;
  std::vector<const TextField*> blocks_;
  std::string_view newline_;
  std::vector<Splice> splices_;
  std::vector<std::string> added_;  ///< Statements for fields that the config leaves at their defaults.
};

/// Of several kinds of generator, the last one counts.
std::vector<const TextField*> generator_blocks(const TextField& root) {
  std::vector<const TextField*> holders = root.all({"model", "ssd", "anchor_generator"});
  if (holders.empty()) holders = root.all({"model", "faster_rcnn", "first_stage_anchor_generator"});
  std::vector<const TextField*> blocks;
  for (const TextField* holder : holders) {
    for (const TextField& block : holder->fields) {
      if (!block.name.ends_with("_anchor_generator")) continue;
      if (!blocks.empty() && blocks.back()->name != block.name) blocks.clear();
      blocks.push_back(&block);
    }
  }
  return blocks;
}

}  // namespace

std::vector<SettingChange> changed_settings(const AnchorSettings& before, const AnchorSettings& after) {
  const std::vector<Setting> old = std::visit(SettingsOf{}, before.generator);
  const std::vector<Setting> now = std::visit(SettingsOf{}, after.generator);
  std::vector<SettingChange> changes;
  for (std::size_t i = 0; i < old.size(); ++i) {
    if (old[i].values == now[i].values) continue;
    changes.push_back({std::string(old[i].field), old[i].is_list, old[i].values, now[i].values});
  }
  return changes;
}

std::string rewrite_config(const std::string& path, const std::string& original,
                           const std::vector<SettingChange>& changes) {
  const TextFile file = decode_text(original);
  const TextField root = outline_of(file.text);
  std::vector<const TextField*> blocks = generator_blocks(root);
  if (blocks.empty()) throw Error(fmt::format("{} has no anchor generator to change", path));
  BlockEditor editor(file.text, std::move(blocks));
  for (const SettingChange& change : changes) editor.change(change);
  return splice_file(path, original, file.encoding, editor.finish());
}

}  // namespace dsvalidate
