#include "formats/dlc/hdf5.h"

#include <fmt/core.h>
#include <hdf5.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string_view>
#include <utility>

#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "dsvalidate/error.h"
#include "formats/dlc/table.h"

namespace dsvalidate::dlc {
namespace {

/// Throws Malformed, saying that `what` is damaged.
[[noreturn]] void damaged(std::string_view what) {
  throw Malformed(fmt::format("the HDF5 file is damaged: {} is missing or cannot be read", in_quotes(what)));
}

/// Passes on the result of a library call, unless it failed.
template <typename Result>
Result checked(Result result, std::string_view what) {
  if (result < 0) damaged(what);
  return result;
}

/// Owns an identifier of any kind.
class Handle {
 public:
  Handle() = default;
  Handle(hid_t id, std::string_view what) : id_(checked(id, what)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

 private:
  hid_t id_ = -1;
};

std::size_t shift_of(const Field& field, std::size_t byte) {
  return 8 * (field.big_endian ? field.size - 1 - byte : byte);
}

std::uint64_t load(const char* element, const Field& field) {
  std::uint64_t bits = 0;
  if (std::endian::native == std::endian::little && !field.big_endian && field.size == sizeof bits) {
    std::memcpy(&bits, element, sizeof bits);
    return bits;
  }
  for (std::size_t i = 0; i < field.size; ++i) {
    bits |= std::uint64_t{static_cast<unsigned char>(element[i])} << shift_of(field, i);
  }
  return bits;
}

std::uint64_t bits_of(double value, const Field& field) {
  if (field.kind != Field::Kind::real) return static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
  if (field.size == sizeof(float)) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return std::bit_cast<std::uint64_t>(value);
}

constexpr std::string_view kType = "a data type";
/// Keeps every product of two sizes far from overflow.
constexpr hsize_t kLargestSize = 1ULL << 30;

Field element_of(hid_t type, std::string_view what) {
  Field field{.size = H5Tget_size(type)};
  if (field.size == 0 || field.size > kLargestSize) damaged(what);
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_STRING && H5Tis_variable_str(type) == 0) {
    field.kind = Field::Kind::text;
    return field;
  }
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) {
    throw Malformed(
        fmt::format("{} holds text or pickled Python objects where numbers or plain names belong, "
                    "and these are never unpickled",
                    in_quotes(what)));
  }
  if (!std::has_single_bit(field.size) || field.size > 8 || (kind == H5T_FLOAT && field.size < 4))
    damaged(what);
  field.big_endian = H5Tget_order(type) == H5T_ORDER_BE;
  if (kind == H5T_INTEGER) {
    field.kind = H5Tget_sign(type) == H5T_SGN_NONE ? Field::Kind::unsigned_integer : Field::Kind::integer;
  }
  return field;
}

Field member_of(hid_t record, unsigned index, std::string_view what) {
  const Handle type(H5Tget_member_type(record, index), what);
  const bool is_array = H5Tget_class(type) == H5T_ARRAY;
  Field field = is_array ? element_of(Handle(H5Tget_super(type), what), what) : element_of(type, what);
  field.is_array = is_array;
  field.count = H5Tget_size(type) / field.size;
  field.offset = H5Tget_member_offset(record, index);
  const std::size_t stride = H5Tget_size(record);
  if (field.count == 0 || field.offset > stride || field.count * field.size > stride - field.offset)
    damaged(what);
  char* name = H5Tget_member_name(record, index);
  if (name == nullptr) damaged(what);
  field.name = name;
  H5free_memory(name);
  return field;
}

Handle element_type(const Field& field) {
  if (field.is_text()) {
    Handle type(H5Tcopy(H5T_C_S1), kType);
    checked(H5Tset_size(type, field.size), kType);
    return type;
  }
  const std::array integers{H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE};
  const hid_t real = field.size == sizeof(float) ? H5T_IEEE_F32LE : H5T_IEEE_F64LE;
  Handle type(H5Tcopy(field.kind == Field::Kind::real ? real : integers.at(std::countr_zero(field.size))),
              kType);
  if (field.kind == Field::Kind::unsigned_integer) checked(H5Tset_sign(type, H5T_SGN_NONE), kType);
  if (field.big_endian) checked(H5Tset_order(type, H5T_ORDER_BE), kType);
  return type;
}

/// The form, fields and size of what has this type and dataspace, without its bytes.
Array describe(hid_t type, hid_t space, std::string_view what) {
  std::array<hsize_t, H5S_MAX_RANK> shape{1, 1};
  const int rank = checked(H5Sget_simple_extent_dims(space, shape.data(), nullptr), what);
  Array array{.rows = shape[0], .stride = H5Tget_size(type)};
  if (rank > 2 || shape[0] > kLargestSize || shape[1] > kLargestSize || array.stride > kLargestSize)
    damaged(what);
  if (rank == 1 && H5Tget_class(type) == H5T_COMPOUND) {
    array.form = Array::Form::records;
    const auto members = static_cast<unsigned>(checked(H5Tget_nmembers(type), what));
    for (unsigned i = 0; i < members; ++i) array.fields.push_back(member_of(type, i, what));
  } else {
    array.form = rank == 2 ? Array::Form::matrix : Array::Form::list;
    array.fields.push_back(element_of(type, what));
    array.fields[0].count = shape[1];
    array.stride *= shape[1];
  }
  if (array.fields.empty() || array.stride == 0 || array.stride > kLargestSize) damaged(what);
  return array;
}

/// The type that stores an element of `array`, or one of its records.
Handle type_of(const Array& array) {
  if (array.form != Array::Form::records) return element_type(array.fields[0]);
  Handle record(H5Tcreate(H5T_COMPOUND, array.stride), kType);
  for (const Field& field : array.fields) {
    Handle member = element_type(field);
    const hsize_t count = field.count;
    if (field.is_array) member = Handle(H5Tarray_create2(member, 1, &count), kType);
    checked(H5Tinsert(record, field.name.c_str(), field.offset, member), kType);
  }
  return record;
}

constexpr std::string_view kFile = "its superblock";

std::mutex library_mutex;

herr_t refuse_link(const char* /*parent_file*/, const char* /*parent_group*/, const char* /*file*/,
                   const char* /*object*/, unsigned* /*flags*/, hid_t /*access*/, void* /*data*/) {
  return -1;
}

/// Readies the library on first use, and returns the list that keeps links inside the file.
hid_t link_access() {
  static const hid_t list = [] {
    // After a damaged file, the library's clean-up at exit can fill the terminal with complaints.
    H5dont_atexit();
    H5PLset_loading_state(0);
    const hid_t access = H5Pcreate(H5P_LINK_ACCESS);
    H5Pset_elink_cb(access, refuse_link, nullptr);
    return access;
  }();
  return list;
}

/// Has the library keep an open file's bytes in `image`, where they outlast closing it. H5Fget_file_image()
/// is no substitute: before HDF5 1.14 it gives a newer superblock a wrong checksum.
void keep_image_in(hid_t access, std::string& image) {
  using Operation = H5FD_file_image_op_t;
  static constexpr auto resize = [](void* /*old*/, std::size_t size, Operation /*operation*/,
                                    void* kept) -> void* {
    if (size > 2 * limits::kTextFileBytes) return nullptr;
    static_cast<std::string*>(kept)->resize(size);
    return static_cast<std::string*>(kept)->data();
  };
  H5FD_file_image_callbacks_t callbacks{};
  callbacks.image_malloc = [](std::size_t size, Operation operation, void* kept) {
    return operation == H5FD_FILE_IMAGE_OP_FILE_OPEN ? resize(nullptr, size, operation, kept)
                                                     : std::malloc(size);
  };
  callbacks.image_realloc = resize;
  callbacks.image_free = [](void* bytes, Operation /*operation*/, void* kept) {
    if (bytes != static_cast<std::string*>(kept)->data()) std::free(bytes);
    return herr_t{0};
  };
  callbacks.udata_copy = [](void* kept) { return kept; };
  callbacks.udata_free = [](void* /*kept*/) { return herr_t{0}; };
  callbacks.udata = &image;
  checked(H5Pset_file_image_callbacks(access, &callbacks), kFile);
}

/// Refuses a dataset whose bytes lie in other files, or need a filter that is not built in.
void check_storage(hid_t dataset, const std::string& name) {
  const Handle creation(H5Dget_create_plist(dataset), name);
  if (H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) != 0) {
    throw Malformed(fmt::format("{} keeps its data in another file, which is not followed", in_quotes(name)));
  }
  if (H5Pall_filters_avail(creation) > 0) return;
  throw Malformed(
      "it is compressed with a filter other than zlib, so it was not checked; save it again without "
      "compression");
}

bool same_layout(const Array& a, const Array& b) {
  return a.rows == b.rows && std::ranges::equal(a.fields, b.fields, [](const Field& x, const Field& y) {
           return x.kind == y.kind && x.size == y.size && x.offset == y.offset;
         });
}

herr_t collect_attribute(hid_t /*node*/, const char* name, const H5A_info_t* /*info*/, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

herr_t collect_link(hid_t /*group*/, const char* name, const H5L_info_t* info, void* names) {
  if (info->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

void create_attribute(hid_t node, const std::string& name, hid_t type, hid_t space, const void* value) {
  const Handle attribute(H5Acreate2(node, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT), name);
  checked(H5Awrite(attribute, type, value), name);
}

void copy_attributes(hid_t from, hid_t to) {
  std::vector<std::string> names;
  checked(H5Aiterate2(from, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_attribute, &names), "an attribute");
  for (const std::string& name : names) {
    const Handle attribute(H5Aopen(from, name.c_str(), H5P_DEFAULT), name);
    const Handle type(H5Aget_type(attribute), name);
    const Handle space(H5Aget_space(attribute), name);
    const hsize_t size =
        H5Tget_size(type) * static_cast<hsize_t>(checked(H5Sget_simple_extent_npoints(space), name));
    if (H5Tdetect_class(type, H5T_VLEN) != 0 || H5Tis_variable_str(type) != 0 ||
        size > limits::kConfigBytes) {
      damaged(name);
    }
    std::string value(size, '\0');
    checked(H5Aread(attribute, type, value.data()), name);
    create_attribute(to, name, type, space, value.data());
  }
}

/// An unnamed, unfilled dataset for `array`, stored in the way that `like` is.
Handle create_like(hid_t file, hid_t like, hid_t type, const Array& array, const std::string& name) {
  const Handle creation(H5Dget_create_plist(like), name);
  // The old fill value has the old type, and a time stamp would make each run's output differ.
  checked(H5Pset_fill_value(creation, type, std::string(array.stride, '\0').data()), name);
  checked(H5Pset_obj_track_times(creation, false), name);
  const std::array<hsize_t, 2> shape{array.rows, array.fields[0].count};
  const std::array<hsize_t, 2> most{H5Pget_layout(creation) == H5D_CHUNKED ? H5S_UNLIMITED : shape[0],
                                    shape[1]};
  const Handle space(H5Screate_simple(array.form == Array::Form::matrix ? 2 : 1, shape.data(), most.data()),
                     name);
  return {H5Dcreate_anon(file, type, space, creation, H5P_DEFAULT), name};
}

}  // namespace

double Array::number(std::size_t row, std::size_t field, std::size_t position) const {
  const Field& type = fields[field];
  const std::uint64_t bits = load(&bytes[row * stride + type.offset + position * type.size], type);
  if (type.kind == Field::Kind::real) {
    if (type.size == sizeof(float)) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    return std::bit_cast<double>(bits);
  }
  if (type.kind == Field::Kind::unsigned_integer) return static_cast<double>(bits);
  const std::size_t unused = 64 - 8 * type.size;
  return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
}

std::string Array::text(std::size_t row, std::size_t field) const {
  const Field& type = fields[field];
  if (!type.is_text()) return fmt::format("{}", number(row, field));
  const std::string_view padded(&bytes[row * stride + type.offset], type.size);
  return std::string(padded.substr(0, padded.find('\0')));
}

bool Array::holds(std::size_t field, double value) const {
  const Field& type = fields[field];
  if (type.kind == Field::Kind::real) return true;
  const double limit = std::ldexp(1.0, static_cast<int>(8 * type.size) - 1);
  return value == std::floor(value) && value < limit &&
         value >= (type.kind == Field::Kind::integer ? -limit : 0);
}

void Array::set_number(std::size_t row, std::size_t field, std::size_t position, double value) {
  const Field& type = fields[field];
  char* element = &bytes[row * stride + type.offset + position * type.size];
  const std::uint64_t bits = bits_of(value, type);
  for (std::size_t i = 0; i < type.size; ++i) element[i] = static_cast<char>(bits >> shift_of(type, i));
}

void Array::set_text(std::size_t row, std::size_t field, std::string_view value) {
  if (value.size() > fields[field].size) retype(field, Field::Kind::text, value.size());
  char* element = &bytes[row * stride + fields[field].offset];
  std::fill_n(element, fields[field].size, '\0');
  std::ranges::copy(value, element);
}

void Array::retype(std::size_t field, Field::Kind kind, std::size_t size) {
  const Array old = *this;
  fields[field].kind = kind;
  fields[field].size = size;
  stride = 0;
  for (Field& each : fields) {
    each.offset = stride;
    stride += each.size * each.count;
  }
  bytes.assign(rows * stride, '\0');
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const Field& from = old.fields[i];
      if (i != field || from.is_text()) {
        std::copy_n(&old.bytes[row * old.stride + from.offset], from.size * from.count,
                    &bytes[row * stride + fields[i].offset]);
      } else {
        for (std::size_t k = 0; k < from.count; ++k) set_number(row, i, k, old.number(row, i, k));
      }
    }
  }
}

void Array::select_rows(const std::vector<std::size_t>& sources) {
  std::string selected(sources.size() * stride, '\0');
  for (std::size_t row = 0; row < sources.size(); ++row) {
    if (sources[row] < rows) std::copy_n(&bytes[sources[row] * stride], stride, &selected[row * stride]);
  }
  bytes = std::move(selected);
  rows = sources.size();
}

struct Hdf5File::State {
  State(std::string_view image, std::string name) : bytes(image), path(std::move(name)) {}

  std::lock_guard<std::mutex> lock{library_mutex};
  std::string_view bytes;
  std::string path;
  CrashNote note{path +
                 ": the HDF5 library crashed on this file, which is damaged; restore it, or move it away and "
                 "make it anew from the CSV with deeplabcut.convertcsv2h5"};
  std::string written;
  Handle file;
  Handle group;
  std::uint64_t bytes_read = 0;

  Handle open(const std::string& node) const { return {H5Oopen(group, node.c_str(), link_access()), node}; }

  /// Counts `size` bytes as read, before they are allocated.
  void charge(std::uint64_t size, const std::string& name) {
    constexpr std::uint64_t kBestDeflateRatio = 1100;
    if (size > bytes.size() * kBestDeflateRatio) damaged(name);
    bytes_read += size;
    if (bytes_read <= limits::kTextFileBytes) return;
    throw Error(fmt::format("{}: its data is past the limit of {} MiB", path, limits::kTextFileBytes >> 20));
  }
};

Hdf5File::Hdf5File(std::string_view bytes, const std::string& path, Mode mode)
    : state_(std::make_unique<State>(bytes, path)) {
  link_access();
  // This setting belongs to the thread.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), kFile);
  checked(H5Pset_fapl_core(access, 1 << 16, false), kFile);
  if (mode == Mode::write) keep_image_in(access, state_->written);
  checked(H5Pset_file_image(access, const_cast<char*>(bytes.data()), bytes.size()), kFile);
  // The library wants a name, and one that no file has.
  const hid_t file = H5Fopen("/dev/null/image", mode == Mode::write ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access);
  if (file < 0)
    throw Malformed(
        fmt::format("the HDF5 file is cut short or damaged at {}", counted(bytes.size(), "byte")));
  state_->file = Handle(file, kFile);
}

Hdf5File::~Hdf5File() = default;

std::vector<std::string> Hdf5File::groups_with(const char* attribute) const {
  std::vector<std::string> names;
  checked(H5Literate(state_->file, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_link, &names), "/");
  std::erase_if(names, [&](const std::string& name) {
    return checked(H5Aexists_by_name(state_->file, name.c_str(), attribute, link_access()), name) == 0;
  });
  return names;
}

void Hdf5File::enter(const std::string& group) {
  state_->group = Handle(H5Oopen(state_->file, group.c_str(), link_access()), group);
}

bool Hdf5File::has_attribute(const std::string& node, const std::string& name) const {
  return checked(H5Aexists_by_name(state_->group, node.c_str(), name.c_str(), link_access()), node) > 0;
}

std::string Hdf5File::attribute(const std::string& node, const std::string& name) const {
  const Handle attribute(
      H5Aopen_by_name(state_->group, node.c_str(), name.c_str(), H5P_DEFAULT, link_access()), name);
  const Handle type(H5Aget_type(attribute), name);
  const Handle space(H5Aget_space(attribute), name);
  Array value = describe(type, space, name);
  if (value.rows != 1 || value.form != Array::Form::list || value.stride > state_->bytes.size())
    damaged(name);
  value.bytes.resize(value.stride);
  checked(H5Aread(attribute, type, value.bytes.data()), name);
  return value.text(0);
}

Array Hdf5File::read(const std::string& dataset) const {
  const Handle node = state_->open(dataset);
  // Contiguous data is copied straight from the image, which spares the library's slowest calls.
  const haddr_t offset = H5Dget_offset(node);
  if (offset == HADDR_UNDEF) check_storage(node, dataset);
  const Handle type(H5Dget_type(node), dataset);
  Array array = describe(type, Handle(H5Dget_space(node), dataset), dataset);
  const std::uint64_t size = array.rows * array.stride;
  const std::string_view image = state_->bytes;
  if (offset != HADDR_UNDEF && (offset > image.size() || size > image.size() - offset)) damaged(dataset);
  state_->charge(size, dataset);
  if (offset != HADDR_UNDEF) {
    array.bytes = image.substr(offset, size);
  } else if (size > 0) {
    array.bytes.resize(size);
    checked(H5Dread(node, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.bytes.data()), dataset);
  }
  return array;
}

void Hdf5File::write(const std::string& dataset, const Array& array) {
  const Handle old = state_->open(dataset);
  check_storage(old, dataset);
  const Handle old_type(H5Dget_type(old), dataset);
  if (same_layout(array, describe(old_type, Handle(H5Dget_space(old), dataset), dataset))) {
    checked(H5Dwrite(old, old_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.bytes.data()), dataset);
    return;
  }
  const Handle type = type_of(array);
  const Handle fresh = create_like(state_->file, old, type, array, dataset);
  checked(H5Dwrite(fresh, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.bytes.data()), dataset);
  copy_attributes(old, fresh);
  remove(dataset);
  checked(H5Olink(fresh, state_->group, dataset.c_str(), H5P_DEFAULT, link_access()), dataset);
}

void Hdf5File::set_attribute(const std::string& node, const std::string& name, std::string_view text) {
  const Handle object = state_->open(node);
  // PyTables tells str from bytes by the character set, so the old type is kept.
  const Handle old_type(H5Aget_type(Handle(H5Aopen(object, name.c_str(), H5P_DEFAULT), name)), name);
  const Handle type(H5Tcopy(old_type), name);
  if (H5Tget_class(type) != H5T_STRING) damaged(name);
  checked(H5Tset_size(type, text.size()), name);
  checked(H5Adelete(object, name.c_str()), name);
  create_attribute(object, name, type, Handle(H5Screate(H5S_SCALAR), name), std::string(text).c_str());
}

void Hdf5File::set_attribute(const std::string& node, const std::string& name, std::size_t number) {
  const Handle object = state_->open(node);
  const auto value = static_cast<std::int64_t>(number);
  checked(H5Adelete(object, name.c_str()), name);
  create_attribute(object, name, H5T_NATIVE_INT64, Handle(H5Screate(H5S_SCALAR), name), &value);
}

void Hdf5File::remove(const std::string& node) {
  if (checked(H5Lexists(state_->group, node.c_str(), link_access()), node) == 0) return;
  checked(H5Ldelete(state_->group, node.c_str(), link_access()), node);
}

std::string Hdf5File::close() {
  checked(H5Fflush(state_->file, H5F_SCOPE_LOCAL), kFile);
  const auto size = static_cast<std::size_t>(checked(H5Fget_file_image(state_->file, nullptr, 0), kFile));
  state_->group = {};
  state_->file = {};
  std::string bytes = state_->written;
  bytes.resize(size);
  return bytes;
}

}  // namespace dsvalidate::dlc
