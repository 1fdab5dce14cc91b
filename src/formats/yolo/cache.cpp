// Ultralytics keeps the labels that it has read in labels/SPLIT.cache, a pickle, and trusts it while a hash
// of the files' paths and the sum of their sizes stays the same.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "base/limits.h"
#include "base/path.h"
#include "formats/yolo/inventory.h"
#include "formats/yolo/paths.h"

namespace dsvalidate::yolo {
namespace {

/// FIPS 180-4, in hexadecimal digits. Its constants are the fractions of roots of the first primes.
std::string sha256(std::string message) {
  const auto fraction = [](double root) {
    return static_cast<std::uint32_t>(std::ldexp(root - std::floor(root), 32));
  };
  std::array<std::uint32_t, 64> k{};
  std::array<std::uint32_t, 8> hash{};
  for (unsigned found = 0, number = 2; found < k.size(); ++number) {
    unsigned divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor < number) continue;
    if (found < hash.size()) hash[found] = fraction(std::sqrt(number));
    k[found++] = fraction(std::cbrt(number));
  }
  const std::uint64_t bits = message.size() * 8;
  message += '\x80';
  message.resize((message.size() + 8 + 63) / 64 * 64 - 8);
  for (int shift = 56; shift >= 0; shift -= 8) message += static_cast<char>(bits >> shift);
  for (std::size_t block = 0; block < message.size(); block += 64) {
    std::array<std::uint32_t, 64> w{};
    for (std::size_t i = 0; i < 64; ++i)
      w[i / 4] = w[i / 4] << 8 | static_cast<unsigned char>(message[block + i]);
    for (std::size_t i = 16; i < 64; ++i) {
      w[i] = w[i - 16] + (std::rotr(w[i - 15], 7) ^ std::rotr(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
             (std::rotr(w[i - 2], 17) ^ std::rotr(w[i - 2], 19) ^ w[i - 2] >> 10);
    }
    std::array<std::uint32_t, 8> state = hash;
    for (std::size_t i = 0; i < 64; ++i) {
      const auto [a, b, c, d, e, f, g, h] = state;
      const std::uint32_t one =
          h + (std::rotr(e, 6) ^ std::rotr(e, 11) ^ std::rotr(e, 25)) + ((e & f) ^ (~e & g)) + k[i] + w[i];
      const std::uint32_t two =
          (std::rotr(a, 2) ^ std::rotr(a, 13) ^ std::rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      state = {one + two, a, b, c, d + one, e, f, g};
    }
    for (std::size_t i = 0; i < hash.size(); ++i) hash[i] += state[i];
  }
  std::string digits;
  for (const std::uint32_t word : hash) digits += fmt::format("{:08x}", word);
  return digits;
}

/// An image and its label file, as the trainer spells them.
struct Scanned {
  std::string image;
  std::string label;
  const Entry* entry = nullptr;
};

std::vector<Scanned> scanned_for(FileSystem& fs, const Inventory& inventory, std::string_view split) {
  std::vector<Scanned> files;
  std::map<std::string, std::string> real_folders;
  for (const Entry& entry : inventory.entries()) {
    if (entry.stray || !is_listed_image(entry.image_file)) continue;
    for (auto times = std::ranges::count(entry.splits, split); times > 0; --times) {
      const auto [folder, added] = real_folders.try_emplace(path::parent(entry.image_file));
      if (added) folder->second = fs.real_path(folder->first);
      files.push_back(
          {path::join(folder->second, path::name(entry.image_file)),
           fmt::format("{}/{}.txt", labels_folder_of(folder->second), path::stem(entry.image_file)), &entry});
    }
  }
  std::ranges::sort(files, {}, &Scanned::image);
  return files;
}

std::string hash_of(FileSystem& fs, std::span<const Scanned> files) {
  std::uint64_t size = 0;
  std::string paths;
  for (const auto member : {&Scanned::label, &Scanned::image}) {
    for (const Scanned& file : files) {
      size += fs.info(file.*member).value_or(FileInfo{}).size;
      paths += file.*member;
    }
  }
  return sha256(std::to_string(size) + paths);
}

void append_float(std::string& bytes, const Value& value) {
  const auto raw = std::bit_cast<std::array<char, 4>>(static_cast<float>(value.number));
  bytes.append(raw.data(), raw.size());
}

/// Whether the arrays in one image's part of the pickle have the numbers that its label file has now.
bool is_current(std::string_view cached, const std::string& text, const std::string& path,
                const Dialect& dialect) {
  const auto has = [&](std::span<const Value> values) {
    std::string bytes;
    for (const Value& value : values) append_float(bytes, value);
    return cached.find(bytes) != std::string_view::npos;
  };
  std::vector<Value> classes;
  for (RowScanner rows(text, path); rows.next();) {
    classes.push_back(rows.values()[0]);
    std::span<const Value> values = rows.values().subspan(1);
    // The box and the points are two arrays, and each point gets a flag.
    for (std::size_t run = dialect.pose.points > 0 ? kBoxValues : values.size(); !values.empty();
         run = dialect.pose.values) {
      run = std::min(run, values.size());
      if (!has(values.first(run))) return false;
      values = values.subspan(run);
    }
  }
  return has(classes);
}

/// The first label file that differs from what `cache` holds, if the trainer would trust that.
const Entry* first_outdated(FileSystem& fs, const std::string& cache, std::span<const Scanned> files,
                            const Dialect& dialect) {
  const FileInfo info = fs.info(cache).value_or(FileInfo{});
  if (info.kind != FileKind::file || info.size > limits::kRecordBytes) return nullptr;
  std::vector<const Scanned*> newer;
  for (const Scanned& file : files) {
    const auto label = file.entry->label.empty() ? std::nullopt : fs.info(file.entry->label);
    if (label && std::max(label->modified_ns, label->changed_ns) > info.modified_ns) newer.push_back(&file);
  }
  if (newer.empty()) return nullptr;
  const std::string bytes = read_file(fs, cache, limits::kRecordBytes);
  const std::size_t end = bytes.rfind(hash_of(fs, files));
  if (end == std::string::npos) return nullptr;
  std::string_view rest = std::string_view(bytes).substr(0, end);
  const std::string& first = files.front().image;
  const std::string start(first.begin(), std::ranges::mismatch(first, files.back().image).in1);
  for (const Scanned* file : newer) {
    const std::size_t at = rest.find(file->image);
    if (at == std::string_view::npos) return file->entry;  // It was refused, and stays so.
    rest.remove_prefix(at);
    const std::string_view own = rest.substr(0, rest.find(start, file->image.size()));
    if (!is_current(own, read_text(fs, file->entry->label).text, file->entry->label, dialect))
      return file->entry;
  }
  return nullptr;
}

std::string cache_of(const std::string& labels) {
  return fmt::format("{}/{}.cache", path::parent(labels), path::stem(labels));
}

}  // namespace

void check_caches(FileSystem& fs, Inventory& inventory, const Dialect& dialect) {
  const auto has_cache = [&](const std::string& labels) { return can_reach(fs, cache_of(labels)); };
  if (inventory.config_file.empty() || std::ranges::none_of(inventory.label_folders, has_cache)) return;
  std::string checked;
  for (const std::string_view split : {"train", "val"}) {
    const std::vector<Scanned> files = scanned_for(fs, inventory, split);
    const std::string cache = files.empty() ? "" : cache_of(path::parent(files[0].label));
    if (cache.empty() || cache == checked) continue;
    if (const Entry* outdated = first_outdated(fs, cache, files, dialect)) {
      checked = cache;
      inventory.config.problems.push_back(
          {.rule = "label-cache-stale",
           .message = fmt::format("{} has changed since {} was written, and kept its size; delete the cache",
                                  outdated->label, cache),
           .evidence = std::string(split)});
    }
  }
}

}  // namespace dsvalidate::yolo
