#include "syntax/hdf5.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <new>
#include <optional>
#include <utility>

#include "base/child_process.h"
#include "base/limits.h"
#include "base/little_endian.h"
#include "base/path.h"
#include "fs/placeholder.h"
#include "fs/zip_file_system.h"
#include "syntax/hdf5_session.h"

namespace dsvalidate::hdf5 {
namespace {

using Message = ChildProcess::Message;
/// Runs in the child.
using Call = Message (*)(Session& session, Message& given);

constexpr std::uint64_t kMostTableBytes = 1ULL << 30;
constexpr std::uint64_t kMostHeldBytes = 2ULL << 30;
constexpr std::chrono::seconds kCallTime{10};

// The last part of a reply.
constexpr std::string_view kDone = "done";
constexpr std::string_view kMalformed = "malformed";
constexpr std::string_view kRefused = "refused";

[[noreturn]] void broke_library() {
  throw Malformed("the HDF5 file is damaged: the HDF5 library crashes or hangs on it");
}

std::string packed(const std::vector<std::uint64_t>& numbers) {
  std::string bytes;
  for (const std::uint64_t number : numbers) append_little_endian(bytes, number);
  return bytes;
}

std::vector<std::uint64_t> numbers_in(const std::string& bytes) {
  std::vector<std::uint64_t> numbers(bytes.size() / sizeof(std::uint64_t));
  for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = load_little_endian<std::uint64_t>(&bytes[i * sizeof(std::uint64_t)]);
  return numbers;
}

Message message_of(std::string part) {
  Message message;
  message.push_back(std::move(part));
  return message;
}

/// Appends an array's bytes, its numbers, and its fields' names.
void put_array(Message& message, Array array) {
  message.push_back(std::move(array.bytes));
  message.push_back(
      packed({static_cast<std::uint64_t>(array.form), array.rows, array.stride, array.fields.size()}));
  for (const Field& field : array.fields) {
    message.push_back(field.name);
    message.push_back(packed({static_cast<std::uint64_t>(field.kind), field.size, field.big_endian,
                              field.is_array, field.count, field.offset}));
  }
}

/// Takes a message apart from its start. The library may have trampled on the child's memory, so nothing in
/// it is taken on trust.
class Unpacker {
 public:
  explicit Unpacker(Message message) : message_(std::move(message)) {}

  bool done() const { return next_ == message_.size(); }

  std::string text() {
    if (done()) broke_library();
    return std::move(message_[next_++]);
  }

  std::vector<std::uint64_t> numbers(std::size_t count) {
    const std::string bytes = text();
    if (bytes.size() != count * sizeof(std::uint64_t)) broke_library();
    return numbers_in(bytes);
  }

  Array array() {
    std::string bytes = text();
    const auto head = numbers(4);
    Array array{static_cast<Array::Form>(head[0] % 3), {}, head[1], head[2], std::move(bytes)};
    if (array.stride == 0 || array.bytes.size() / array.stride != array.rows || head[3] == 0) broke_library();
    while (array.fields.size() < head[3]) {
      std::string name = text();
      const auto n = numbers(6);
      const Field field{
          std::move(name), static_cast<Field::Kind>(n[0] % 4), n[1], n[2] != 0, n[3] != 0, n[4], n[5]};
      if (field.size == 0 || field.count == 0 || field.offset > array.stride ||
          field.count > (array.stride - field.offset) / field.size ||
          (!field.is_text() && (field.size > sizeof(double) || !std::has_single_bit(field.size)))) {
        broke_library();
      }
      array.fields.push_back(field);
    }
    return array;
  }

 private:
  Message message_;
  std::size_t next_ = 0;
};

Message message_of(Extract extract) {
  Message message = message_of(packed({extract.texts.size()}));
  for (auto& [name, text] : extract.texts) message.insert(message.end(), {name, text});
  for (auto& [name, array] : extract.arrays) {
    message.push_back(name);
    put_array(message, std::move(array));
  }
  return message;
}

Extract extract_in(Unpacker message) {
  Extract extract;
  for (std::uint64_t left = message.numbers(1)[0]; left > 0; --left) {
    std::string& text = extract.texts[message.text()];
    text = message.text();
  }
  while (!message.done()) {
    Array& array = extract.arrays[message.text()];
    array = message.array();
  }
  return extract;
}

// A child is a copy of this process, so a function's address is all that it needs to call it.
std::string address_of(auto* function) { return packed({std::bit_cast<std::uintptr_t>(function)}); }

template <typename Function>
Function function_at(const std::string& address) {
  return std::bit_cast<Function>(load_little_endian<std::uintptr_t>(address.data()));
}

/// In the child: what `work` gives or throws, as a reply.
Message reply_from(const std::string& path, const std::function<Message()>& work) {
  try {
    Message reply = work();
    reply.emplace_back(kDone);
    return reply;
  } catch (const Malformed& fault) {
    return {fault.what(), std::string(kMalformed)};
  } catch (const Error& error) {
    return {error.what(), std::string(kRefused)};
  } catch (const std::bad_alloc&) {
    return {path + ": out of memory", std::string(kRefused)};
  }
}

bool is_done(const std::optional<Message>& reply) {
  return reply && !reply->empty() && reply->back() == kDone;
}

/// Gives or throws it again.
Message result_of(std::optional<Message> reply) {
  if (reply && reply->size() == 2 && reply->back() == kMalformed) throw Malformed(reply->front());
  if (reply && reply->size() == 2 && reply->back() == kRefused) throw Error(reply->front());
  if (!is_done(reply)) broke_library();
  reply->pop_back();
  return std::move(*reply);
}

Message ask(ChildProcess& library, Message request, Call call) {
  request.push_back(address_of(call));
  return result_of(library.ask(request));
}

std::string only_part(Message reply) {
  if (reply.size() != 1) broke_library();
  return std::move(reply[0]);
}

void check_signature(std::string_view head) {
  if (head.empty()) throw Malformed("the file is empty");
  if (const std::string_view kind = placeholder_kind(head); !kind.empty())
    throw Malformed("this is " + std::string(kind));
  if (!head.starts_with(kSignature)) throw Malformed("this is not an HDF5 file");
}

std::string child_name(const std::string& path) { return "the HDF5 library on " + path; }

std::unique_ptr<ChildProcess> start(const std::function<Message(Message)>& answer, const std::string& path,
                                    std::uint64_t most_read) {
  Session::prepare();
  return std::make_unique<ChildProcess>(
      answer, ChildProcess::Limits{kCallTime, 2 * most_read + limits::kRecordBytes}, child_name(path));
}

/// A child that keeps one file open.
std::unique_ptr<ChildProcess> start(const Source& source) {
  // The child has its own copy of all this, and never leaves the constructor.
  std::optional<Session> session;
  const auto answer = [&](Message request) {
    return reply_from(source.path, [&] {
      if (!session) session.emplace(source);
      const auto call = function_at<Call>(request.back());
      request.pop_back();
      return call(*session, request);
    });
  };
  return start(answer, source.path, source.most_read);
}

/// The request is a file's path, its bytes, and what to take from it.
Message answer_extractor(const Message& request) {
  return reply_from(request[0], [&] {
    Session file({request[0], request[1], request[1].size(), limits::kTextFileBytes});
    return message_of(function_at<Extractor::Take>(request[2])(file));
  });
}

}  // namespace

Extractor::Extractor() = default;
Extractor::~Extractor() = default;

Extract Extractor::extract(std::string_view bytes, const std::string& path, Take take) {
  check_signature(bytes);
  Message request{path, "", address_of(take)};
  request[1] = bytes;
  std::unique_ptr<ChildProcess> child;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    child = std::move(idle_.back());
    idle_.pop_back();
    child->rename(child_name(path));
  }
  std::optional<Message> reply = child ? child->ask(request) : std::nullopt;
  // An earlier file may have harmed a used child, so only a new one can tell that this file is at fault.
  if (!is_done(reply)) {
    child = start(answer_extractor, path, limits::kTextFileBytes);
    reply = child->ask(request);
  }
  Extract extract = extract_in(Unpacker(result_of(std::move(reply))));
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(child));
  return extract;
}

File::File(std::string_view bytes, const std::string& path) {
  check_signature(bytes);
  library_ = start({path, bytes, bytes.size(), limits::kTextFileBytes, Mode::write});
}

File::File(FileSystem& fs, const std::string& path) {
  const auto file = fs.open(path);
  check_signature(read_range(*file, 0, 64));
  const bool on_disk =
      !path::is_url(path) && zip_holding(path).empty() && fs.info(path) == local_file_system().info(path);
  const std::string bytes = on_disk ? "" : read_file(fs, path, kMostHeldBytes);
  library_ = start({path, bytes, file->size(), kMostTableBytes});
}

File::~File() = default;

std::vector<std::string> File::groups_with(const char* attribute) const {
  return ask(*library_, {attribute},
             [](Session& file, Message& given) { return file.groups_with(given[0]); });
}

void File::enter(const std::string& group) {
  ask(*library_, {group}, [](Session& file, Message& given) {
    file.enter(given[0]);
    return Message();
  });
}

bool File::has(const std::string& node) const {
  const Call call = [](Session& file, Message& given) { return Message(file.has(given[0]) ? 1 : 0); };
  return !ask(*library_, {node}, call).empty();
}

bool File::is_group(const std::string& node) const {
  const Call call = [](Session& file, Message& given) { return Message(file.is_group(given[0]) ? 1 : 0); };
  return !ask(*library_, {node}, call).empty();
}

bool File::has_attribute(const std::string& node, const std::string& name) const {
  const Call call = [](Session& file, Message& given) {
    return Message(file.has_attribute(given[0], given[1]) ? 1 : 0);
  };
  return !ask(*library_, {node, name}, call).empty();
}

std::string File::attribute(const std::string& node, const std::string& name) const {
  return only_part(ask(*library_, {node, name}, [](Session& file, Message& given) {
    return message_of(file.attribute(given[0], given[1]));
  }));
}

std::vector<std::string> File::attribute_texts(const std::string& node, const std::string& name) const {
  return ask(*library_, {node, name},
             [](Session& file, Message& given) { return file.attribute_texts(given[0], given[1]); });
}

std::vector<std::uint64_t> File::shape(const std::string& dataset) const {
  const Call call = [](Session& file, Message& given) { return message_of(packed(file.shape(given[0]))); };
  return numbers_in(only_part(ask(*library_, {dataset}, call)));
}

Array File::read(const std::string& dataset) const {
  const Call call = [](Session& file, Message& given) {
    Message reply;
    put_array(reply, file.read(given[0]));
    return reply;
  };
  Unpacker reply(ask(*library_, {dataset}, call));
  Array array = reply.array();
  if (!reply.done()) broke_library();
  return array;
}

std::vector<std::string> File::texts(const std::string& dataset) const {
  return ask(*library_, {dataset}, [](Session& file, Message& given) { return file.texts(given[0]); });
}

std::string File::row(const std::string& dataset, std::uint64_t number) const {
  return only_part(ask(*library_, {dataset, packed({number})}, [](Session& file, Message& given) {
    return message_of(file.row(given[0], numbers_in(given[1])[0]));
  }));
}

void File::write(const std::string& dataset, const Array& array) {
  Message request{dataset};
  put_array(request, array);
  ask(*library_, std::move(request), [](Session& file, Message& given) {
    Unpacker parts(std::move(given));
    const std::string name = parts.text();
    file.write(name, parts.array());
    return Message();
  });
}

void File::set_attribute(const std::string& node, const std::string& name, std::string_view text) {
  ask(*library_, {node, name, std::string(text)}, [](Session& file, Message& given) {
    file.set_attribute(given[0], given[1], given[2]);
    return Message();
  });
}

void File::set_attribute(const std::string& node, const std::string& name, std::size_t number) {
  ask(*library_, {node, name, packed({number})}, [](Session& file, Message& given) {
    file.set_attribute(given[0], given[1], numbers_in(given[2])[0]);
    return Message();
  });
}

void File::remove(const std::string& node) {
  ask(*library_, {node}, [](Session& file, Message& given) {
    file.remove(given[0]);
    return Message();
  });
}

std::string File::close() {
  return only_part(ask(*library_, {}, [](Session& file, Message&) { return message_of(file.close()); }));
}

}  // namespace dsvalidate::hdf5
