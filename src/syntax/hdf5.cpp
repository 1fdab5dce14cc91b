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
/// Runs in the child. That is a copy of this process, so the function's address is all that it needs.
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

Message message_of(Array array) {
  Message message = message_of(std::move(array.bytes));
  message.push_back(packed({static_cast<std::uint64_t>(array.form), array.rows, array.stride}));
  for (const Field& field : array.fields) {
    message.push_back(field.name);
    message.push_back(packed({static_cast<std::uint64_t>(field.kind), field.size, field.big_endian,
                              field.is_array, field.count, field.offset}));
  }
  return message;
}

/// The library may have trampled on the child's memory, so nothing in the message is taken on trust.
Array array_in(Message message) {
  const auto numbers_at = [&](std::size_t part, std::size_t count) {
    if (part >= message.size() || message[part].size() != count * sizeof(std::uint64_t)) broke_library();
    return numbers_in(message[part]);
  };
  const auto head = numbers_at(1, 3);
  Array array{static_cast<Array::Form>(head[0] % 3), {}, head[1], head[2], std::move(message[0])};
  if (array.stride == 0 || array.bytes.size() / array.stride != array.rows) broke_library();
  for (std::size_t part = 2; part < message.size() || array.fields.empty(); part += 2) {
    const auto n = numbers_at(part + 1, 6);
    const Field field{message[part], static_cast<Field::Kind>(n[0] % 4), n[1], n[2] != 0, n[3] != 0, n[4],
                      n[5]};
    if (field.size == 0 || field.count == 0 || field.offset > array.stride ||
        field.count > (array.stride - field.offset) / field.size ||
        (!field.is_text() && (field.size > sizeof(double) || !std::has_single_bit(field.size)))) {
      broke_library();
    }
    array.fields.push_back(field);
  }
  return array;
}

Message answer(const Source& source, std::optional<Session>& session, Message request) {
  try {
    if (!session) session.emplace(source);
    const auto call = std::bit_cast<Call>(load_little_endian<std::uintptr_t>(request.back().data()));
    request.pop_back();
    Message reply = call(*session, request);
    reply.emplace_back(kDone);
    return reply;
  } catch (const Malformed& fault) {
    return {fault.what(), std::string(kMalformed)};
  } catch (const Error& error) {
    return {error.what(), std::string(kRefused)};
  } catch (const std::bad_alloc&) {
    return {source.path + ": out of memory", std::string(kRefused)};
  }
}

Message ask(ChildProcess& library, Message request, Call call) {
  request.push_back(packed({std::bit_cast<std::uintptr_t>(call)}));
  Message reply = library.ask(request).value_or(Message{});
  if (reply.size() == 2 && reply[1] == kMalformed) throw Malformed(reply[0]);
  if (reply.size() == 2 && reply[1] == kRefused) throw Error(reply[0]);
  if (reply.empty() || reply.back() != kDone) broke_library();
  reply.pop_back();
  return reply;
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

std::unique_ptr<ChildProcess> start(const Source& source) {
  Session::prepare();
  // The child has its own copy of all this, and never leaves the constructor.
  std::optional<Session> session;
  return std::make_unique<ChildProcess>(
      [&](Message request) { return answer(source, session, std::move(request)); },
      ChildProcess::Limits{kCallTime, 2 * source.most_read + limits::kRecordBytes},
      "the HDF5 library on " + source.path);
}

}  // namespace

File::File(std::string_view bytes, const std::string& path, Mode mode) {
  check_signature(bytes);
  library_ = start({path, bytes, bytes.size(), limits::kTextFileBytes, mode});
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
  return array_in(ask(*library_, {dataset},
                      [](Session& file, Message& given) { return message_of(file.read(given[0])); }));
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
  Message request = message_of(array);
  request.push_back(dataset);
  ask(*library_, std::move(request), [](Session& file, Message& given) {
    const std::string name = given.back();
    given.pop_back();
    file.write(name, array_in(std::move(given)));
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
