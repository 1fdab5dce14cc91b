#include "syntax/pbtxt.h"

#include <fmt/core.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/stubs/common.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <span>

#include "base/limits.h"
#include "base/text.h"

namespace dsvalidate {
namespace {

/// Text copied from a web page has these, and Python's parser takes them for white space.
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

struct Token {
  std::string_view text;  ///< Empty at the end.
  std::uint64_t offset = 0;
  std::uint64_t line = 1;

  bool is_one_of(std::string_view symbols) const {
    return text.size() == 1 && symbols.find(text[0]) != std::string_view::npos;
  }
  bool is_string() const { return text.starts_with('"') || text.starts_with('\''); }
  std::uint64_t end() const { return offset + text.size(); }
};

bool is_word_character(char c) {
  return ascii::is_alphanumeric(c) || c == '_' || c == '.' || c == '+' || c == '-';
}

/// Cuts text into words, strings and single other bytes. It judges nothing: that is protobuf's job.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { scan(); }

  const Token& peek() const { return token_; }
  bool done() const { return token_.text.empty(); }
  /// Where the token that was last taken ends.
  std::uint64_t taken_end() const { return taken_end_; }
  Token take() {
    const Token taken = token_;
    taken_end_ = taken.end();
    scan();
    return taken;
  }
  bool take_one_of(std::string_view symbols) { return token_.is_one_of(symbols) && !take().text.empty(); }

 private:
  void skip_space() {
    while (at_ < text_.size()) {
      if (text_[at_] == '#') {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (ascii::is_space(text_[at_])) {
        line_ += text_[at_++] == '\n' ? 1 : 0;
      } else if (text_.substr(at_).starts_with(kNoBreakSpace)) {
        at_ += kNoBreakSpace.size();
      } else {
        return;
      }
    }
  }

  void skip_rest_of_string(char quote) {
    bool escaped = false;
    while (at_ < text_.size() && text_[at_] != '\n') {
      const char c = text_[at_++];
      if (c == quote && !escaped) return;
      escaped = c == '\\' && !escaped;
    }
  }

  void scan() {
    skip_space();
    const std::size_t start = at_;
    if (at_ < text_.size()) {
      const char first = text_[at_++];
      if (first == '"' || first == '\'') skip_rest_of_string(first);
      while (is_word_character(first) && at_ < text_.size() && is_word_character(text_[at_])) ++at_;
    }
    token_ = {text_.substr(start, at_ - start), start, line_};
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::uint64_t line_ = 1;
  std::uint64_t taken_end_ = 0;
  Token token_;
};

bool starts_with_high_octal(std::string_view text) {
  const auto octal = [&](std::size_t i) { return text[i] >= '0' && text[i] <= '7'; };
  return text.size() >= 4 && text[0] == '\\' && (text[1] == '2' || text[1] == '3') && octal(2) && octal(3);
}

/// The length of the escape that starts `text`, if it is one that somebody meant; else 0. Writers escape
/// backslashes, quotes and the bytes of a character outside ASCII. Nobody means a tab in a path or a name.
std::size_t meant_escape_length(std::string_view text) {
  if (text.size() < 2) return 0;
  if (text[1] == '\\' || text[1] == '"' || text[1] == '\'') return 2;
  if (text[1] == 'u' && text.size() >= 6 && std::ranges::all_of(text.substr(2, 4), ascii::is_hex_digit)) {
    return 6;
  }
  std::size_t length = 0;
  while (starts_with_high_octal(text.substr(length))) length += 4;
  return length >= 8 ? length : 0;
}

/// The offsets of the backslashes that part a Windows path.
std::vector<std::size_t> path_separators(std::string_view literal) {
  std::vector<std::size_t> found;
  for (std::size_t at = literal.find('\\'); at != std::string_view::npos; at = literal.find('\\', at)) {
    const std::size_t length = meant_escape_length(literal.substr(at));
    if (length == 0) found.push_back(at);
    at += std::max<std::size_t>(length, 1);
  }
  return found;
}

void append_string(std::string& out, std::string_view literal) {
  std::size_t from = 0;
  for (const std::size_t at : path_separators(literal)) {
    out.append(literal.substr(from, at - from)).push_back('\\');
    from = at;
  }
  out.append(literal.substr(from));
}

bool starts_with_curly_quote(std::string_view text) {
  return text.starts_with("‘") || text.starts_with("’") || text.starts_with("“") || text.starts_with("”");
}

/// The same fields on the same lines, as protobuf's C++ parser can take them. When it passes over an unknown
/// field, it trips on a separator after it, on an empty list, and on a list of blocks without a colon.
class Prepared {
 public:
  explicit Prepared(std::string_view source) {
    for (Lexer lexer(source); !lexer.done() && !error;) {
      const Token token = lexer.take();
      write(token, lexer.peek());
      if (token.is_one_of("{<[")) open_blocks.push_back(token);
      if (token.is_one_of("}>]") && !open_blocks.empty()) open_blocks.pop_back();
      check(token, source.substr(token.offset));
      last = token;
    }
    // So that an error at the end of the text can be told from one in its last line.
    text.push_back('\n');
  }

  std::string text;
  Token last;
  std::vector<Token> open_blocks;    ///< Those that are never closed.
  std::optional<SyntaxError> error;  ///< A mistake that protobuf would describe poorly.

 private:
  bool is_optional_separator(const Token& token, const Token& next) const {
    const bool in_list = !open_blocks.empty() && open_blocks.back().is_one_of("[");
    return token.is_one_of(",;") && !in_list && !last.is_one_of(",;:{<") && !next.is_string();
  }

  void write(const Token& token, const Token& next) {
    text.append(token.line - last.line, '\n');
    if (token.offset > last.end()) text.push_back(' ');
    if (token.is_one_of("[") && next.is_one_of("{<") && !last.is_one_of(":")) text.push_back(':');
    const std::size_t start = text.size();
    append_string(text, is_optional_separator(token, next) ? " " : token.text);
    if (token.is_one_of("]") && last.is_one_of("[")) {
      std::ranges::replace_if(std::span(text).subspan(name_start_), [](char c) { return c != '\n'; }, ' ');
    }
    if (!token.is_one_of(":[")) name_start_ = start;
  }

  void check(const Token& token, std::string_view rest) {
    if (std::ssize(open_blocks) > limits::kNesting) {
      error = {token.line, fmt::format("blocks are nested more than {} deep", limits::kNesting)};
    } else if (starts_with_curly_quote(rest)) {
      error = {token.line, "a curly quote stands where a straight one (' or \") is needed"};
    } else if (token.is_string() && (token.text.size() < 2 || token.text.back() != token.text.front())) {
      error = {token.line, "a quote is not closed on its line"};
    }
  }

  std::size_t name_start_ = 0;  ///< In `text`: the last token that could be a list's name.
};

/// Protobuf's message in our style, and without the names of our own types.
std::string reworded(std::string_view message) {
  constexpr std::string_view kNoField = "has no field named ";
  constexpr std::size_t kLongest = 200;
  if (message.ends_with('.')) message.remove_suffix(1);
  if (const std::size_t at = message.find(kNoField); at != std::string_view::npos) {
    return fmt::format("unknown field {}", message.substr(at + kNoField.size(), kLongest));
  }
  std::string text(message.substr(0, kLongest));
  if (!text.empty()) text[0] = ascii::lower(text[0]);
  return text;
}

class FirstError : public google::protobuf::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int /*column*/, absl::string_view message) override {
#else
  void AddError(int line, int /*column*/, const std::string& message) override {
#endif
    if (!error) error = {static_cast<std::uint64_t>(line) + 1, reworded({message.data(), message.size()})};
  }

  std::optional<SyntaxError> error;
};

void read_fields(Lexer& lexer, TextField& block, int depth);

TextField read_value(Lexer& lexer, std::string_view name, int depth) {
  const Token first = lexer.take();
  TextField field{.name = name, .line = first.line};
  if (first.is_one_of("{<") && depth < limits::kNesting) read_fields(lexer, field, depth + 1);
  if (first.text == "-") lexer.take();
  while (first.is_string() && lexer.peek().is_string()) lexer.take();
  field.value = {first.offset, lexer.taken_end() - first.offset};
  return field;
}

void read_statement(Lexer& lexer, TextField& block, int depth) {
  const Token name = lexer.take();
  const std::size_t first = block.fields.size();
  if (name.is_one_of("[")) {  // The name of an extension.
    while (!lexer.done() && !lexer.take().is_one_of("]")) continue;
  }
  lexer.take_one_of(":");
  if (lexer.take_one_of("[")) {
    while (!lexer.done() && !lexer.take_one_of("]")) {
      block.fields.push_back(read_value(lexer, name.text, depth));
      lexer.take_one_of(",");
    }
  } else {
    block.fields.push_back(read_value(lexer, name.text, depth));
  }
  for (std::size_t i = first; i < block.fields.size(); ++i) {
    block.fields[i].statement = {name.offset, lexer.taken_end() - name.offset};
  }
}

void read_fields(Lexer& lexer, TextField& block, int depth) {
  while (!lexer.done() && !lexer.take_one_of("}>")) {
    if (!lexer.take_one_of(",;")) read_statement(lexer, block, depth);
  }
}

}  // namespace

std::optional<SyntaxError> parse_text_format(std::string_view text, google::protobuf::Message& message,
                                             UnknownFields unknown) {
  const Prepared prepared(text);
  FirstError first;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&first);
  parser.AllowUnknownField(unknown == UnknownFields::pass_over);
  // The trainer merges too, so a field may be set twice.
  const bool parsed = parser.MergeFromString(prepared.text, &message);
  if (prepared.error && !(first.error && first.error->line < prepared.error->line)) return prepared.error;
  if (parsed) return std::nullopt;
  SyntaxError error = first.error.value_or(SyntaxError{1, "this is not protobuf text"});
  if (error.line <= prepared.last.line) return error;
  if (prepared.open_blocks.empty()) return SyntaxError{prepared.last.line, "the text ends inside a field"};
  return SyntaxError{prepared.open_blocks.back().line, "the block that opens on this line is never closed"};
}

bool has_accidental_escape(std::string_view literal) {
  constexpr std::string_view kPythonEscapes = "abfnrtvxuUN01234567";
  return std::ranges::any_of(path_separators(literal), [&](std::size_t at) {
    return at + 1 < literal.size() && kPythonEscapes.find(literal[at + 1]) != std::string_view::npos;
  });
}

std::vector<const TextField*> TextField::all(std::initializer_list<std::string_view> path) const {
  std::vector<const TextField*> found{this};
  for (const std::string_view wanted : path) {
    std::vector<const TextField*> next;
    for (const TextField* block : found) {
      for (const TextField& field : block->fields) {
        if (field.name == wanted) next.push_back(&field);
      }
    }
    found = std::move(next);
  }
  return found;
}

const TextField* TextField::last(std::initializer_list<std::string_view> path) const {
  const auto found = all(path);
  return found.empty() ? nullptr : found.back();
}

TextField outline_of(std::string_view text) {
  Lexer lexer(text);
  TextField root;
  while (!lexer.done()) read_fields(lexer, root, 0);
  return root;
}

}  // namespace dsvalidate
