#include "syntax/hdf5_session.h"

#include <fmt/core.h>
#include <hdf5.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "dsvalidate/error.h"

namespace dsvalidate::hdf5 {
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
  if (kind == H5T_ENUM) {  // As h5py stores a bool.
    const Field base = element_of(Handle(H5Tget_super(type), what), what);
    if (base.size != field.size) damaged(what);
    return base;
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

/// Has the library read the image where it lies, rather than copy it twice.
void lend_image(hid_t access, const char* image) {
  using Operation = H5FD_file_image_op_t;
  H5FD_file_image_callbacks_t callbacks{};
  callbacks.image_malloc = [](std::size_t, Operation, void* lent) { return lent; };
  callbacks.image_memcpy = [](void* to, const void*, std::size_t, Operation, void*) { return to; };
  callbacks.image_free = [](void*, Operation, void*) { return herr_t{0}; };
  callbacks.udata_copy = [](void* lent) { return lent; };
  callbacks.udata_free = [](void*) { return herr_t{0}; };
  callbacks.udata = const_cast<char*>(image);
  checked(H5Pset_file_image_callbacks(access, &callbacks), kFile);
}

/// The elements of a dataset or an attribute, which `read(buffer)` fetches.
template <typename Read>
std::vector<std::string> strings_of(hid_t type, std::size_t count, std::string_view what, const Read& read) {
  std::vector<std::string> strings;
  if (count == 0) return strings;  // NumPy gives an empty list the type float.
  if (H5Tget_class(type) != H5T_STRING) damaged(what);
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> texts(count);
    checked(read(static_cast<void*>(texts.data())), what);
    for (char* text : texts) {
      strings.emplace_back(text != nullptr ? text : "");
      H5free_memory(text);
    }
    return strings;
  }
  Array padded{.fields = {element_of(type, what)}, .rows = count, .stride = H5Tget_size(type)};
  padded.bytes.resize(count * padded.stride);
  checked(read(padded.bytes.data()), what);
  for (std::size_t row = 0; row < count; ++row) strings.push_back(padded.text(row));
  return strings;
}

std::size_t count_of(hid_t type, hid_t space, std::string_view what) {
  const auto count = static_cast<hsize_t>(checked(H5Sget_simple_extent_npoints(space), what));
  if (count > kLargestSize || H5Tget_size(type) > kLargestSize) damaged(what);
  return count;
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

struct Session::State {
  Source source;
  std::string written;
  Handle file;
  Handle group;
  std::uint64_t bytes_read = 0;
  std::pair<std::string, Handle> of_rows;  ///< Kept open, and so its cache of chunks too.

  Handle open(const std::string& node) const { return {H5Oopen(group, node.c_str(), link_access()), node}; }

  /// Counts all `size` bytes of a dataset as read, before they are allocated. A damaged shape claims more
  /// than is stored.
  void charge(hid_t dataset, std::uint64_t size, const std::string& name) {
    constexpr std::uint64_t kBestDeflateRatio = 1100;
    std::uint64_t most = source.size;
    if (H5Dget_offset(dataset) == HADDR_UNDEF) {
      check_storage(dataset, name);
      most = std::min<std::uint64_t>(most, H5Dget_storage_size(dataset));
      if (H5Pget_nfilters(Handle(H5Dget_create_plist(dataset), name)) > 0) most *= kBestDeflateRatio;
    }
    if (size > most) damaged(name);
    bytes_read += size;
    if (bytes_read <= source.most_read) return;
    throw Error(fmt::format("{}: its data is past the limit of {} MiB", source.path, source.most_read >> 20));
  }
};

void Session::prepare() { link_access(); }

Session::Session(const Source& source) : state_(new State{.source = source}) {
  // This setting belongs to the thread.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), kFile);
  const std::string_view image = source.image;
  const bool writes = source.mode == Mode::write;
  if (image.empty()) {
    // Many network file systems have no locks.
    checked(H5Pset_file_locking(access, false, true), kFile);
  } else {
    checked(H5Pset_fapl_core(access, 1 << 16, false), kFile);
    char* const bytes = const_cast<char*>(image.data());
    writes ? keep_image_in(access, state_->written) : lend_image(access, bytes);
    checked(H5Pset_file_image(access, bytes, image.size()), kFile);
  }
  // For an image the library wants a name, and one that no file has.
  const hid_t file = H5Fopen(image.empty() ? source.path.c_str() : "/dev/null/image",
                             writes ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access);
  if (file < 0)
    throw Malformed(fmt::format("the HDF5 file is cut short or damaged at {}", counted(source.size, "byte")));
  state_->file = Handle(file, kFile);
  enter("/");
}

Session::~Session() = default;

std::vector<std::string> Session::groups_with(const std::string& attribute) const {
  std::vector<std::string> names;
  checked(H5Literate(state_->file, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_link, &names), "/");
  std::erase_if(names, [&](const std::string& name) {
    return checked(H5Aexists_by_name(state_->file, name.c_str(), attribute.c_str(), link_access()), name) ==
           0;
  });
  return names;
}

void Session::enter(const std::string& group) {
  state_->group = Handle(H5Oopen(state_->file, group.c_str(), link_access()), group);
}

bool Session::has(const std::string& node) const {
  // It fails where a group on the way is absent.
  const htri_t found = H5Lexists(state_->group, node.c_str(), link_access());
  return (node.find('/') == std::string::npos ? checked(found, node) : found) > 0;
}

bool Session::is_group(const std::string& node) const { return H5Iget_type(state_->open(node)) == H5I_GROUP; }

bool Session::has_attribute(const std::string& node, const std::string& name) const {
  return checked(H5Aexists_by_name(state_->group, node.c_str(), name.c_str(), link_access()), node) > 0;
}

std::string Session::attribute(const std::string& node, const std::string& name) const {
  const Handle attribute(
      H5Aopen_by_name(state_->group, node.c_str(), name.c_str(), H5P_DEFAULT, link_access()), name);
  const Handle type(H5Aget_type(attribute), name);
  const Handle space(H5Aget_space(attribute), name);
  if (H5Tis_variable_str(type) > 0) return join(attribute_texts(node, name), ",");
  Array value = describe(type, space, name);
  if (value.rows != 1 || value.form != Array::Form::list || value.stride > state_->source.size) damaged(name);
  value.bytes.resize(value.stride);
  checked(H5Aread(attribute, type, value.bytes.data()), name);
  return value.text(0);
}

std::vector<std::string> Session::attribute_texts(const std::string& node, const std::string& name) const {
  const Handle attribute(
      H5Aopen_by_name(state_->group, node.c_str(), name.c_str(), H5P_DEFAULT, link_access()), name);
  const Handle type(H5Aget_type(attribute), name);
  const std::size_t count = count_of(type, Handle(H5Aget_space(attribute), name), name);
  if (count * H5Tget_size(type) > state_->source.size) damaged(name);
  return strings_of(type, count, name, [&](void* buffer) { return H5Aread(attribute, type, buffer); });
}

std::vector<std::uint64_t> Session::shape(const std::string& dataset) const {
  const Handle node = state_->open(dataset);
  check_storage(node, dataset);
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  const int rank = H5Sget_simple_extent_dims(Handle(H5Dget_space(node), dataset), sizes.data(), nullptr);
  return {sizes.begin(), sizes.begin() + checked(rank, dataset)};
}

Array Session::read(const std::string& dataset) const {
  const Handle node = state_->open(dataset);
  const haddr_t offset = H5Dget_offset(node);
  if (offset == HADDR_UNDEF) check_storage(node, dataset);
  const Handle type(H5Dget_type(node), dataset);
  Array array = describe(type, Handle(H5Dget_space(node), dataset), dataset);
  const std::uint64_t size = array.rows * array.stride;
  state_->charge(node, size, dataset);
  // Contiguous data is copied straight from an image, which spares the library's slowest calls.
  if (const std::string_view image = state_->source.image; offset != HADDR_UNDEF && !image.empty()) {
    if (offset > image.size() - size) damaged(dataset);
    array.bytes = image.substr(offset, size);
  } else if (size > 0) {
    array.bytes.resize(size);
    checked(H5Dread(node, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.bytes.data()), dataset);
  }
  return array;
}

std::vector<std::string> Session::texts(const std::string& dataset) const {
  const Handle node = state_->open(dataset);
  check_storage(node, dataset);
  const Handle type(H5Dget_type(node), dataset);
  const std::size_t count = count_of(type, Handle(H5Dget_space(node), dataset), dataset);
  state_->charge(node, count * H5Tget_size(type), dataset);
  return strings_of(type, count, dataset,
                    [&](void* buffer) { return H5Dread(node, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer); });
}

std::string Session::row(const std::string& dataset, std::uint64_t number) const {
  if (state_->of_rows.first != dataset) {
    Handle opened = state_->open(dataset);
    check_storage(opened, dataset);
    state_->of_rows = {dataset, std::move(opened)};
  }
  const hid_t node = state_->of_rows.second;
  const Handle type(H5Dget_type(node), dataset);
  const Handle space(H5Dget_space(node), dataset);
  const bool ragged = H5Tget_class(type) == H5T_VLEN;
  std::array<hsize_t, H5S_MAX_RANK> sizes{0, 1};
  if (H5Sget_simple_extent_dims(space, sizes.data(), nullptr) != (ragged ? 1 : 2) || number >= sizes[0] ||
      sizes[1] > state_->source.size + limits::kConfigBytes || sizes[1] > limits::kRecordBytes ||
      (ragged ? H5Tget_size(Handle(H5Tget_super(type), dataset)) : H5Tget_size(type)) != 1) {
    damaged(dataset);
  }
  const std::array<hsize_t, 2> start{number, 0};
  sizes[0] = 1;
  checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, sizes.data(), nullptr), dataset);
  const Handle memory(H5Screate_simple(1, &sizes[1], nullptr), dataset);
  std::string bytes(sizes[1], '\0');
  hvl_t run{};
  void* buffer = ragged ? static_cast<void*>(&run) : bytes.data();
  // By default, each row would clear a megabyte in which to convert its one element.
  constexpr std::size_t kConversionBytes = 4096;
  const Handle transfer(H5Pcreate(H5P_DATASET_XFER), dataset);
  if (ragged) checked(H5Pset_buffer(transfer, kConversionBytes, nullptr, nullptr), dataset);
  checked(H5Dread(node, type, memory, space, transfer, buffer), dataset);
  if (!ragged) return bytes;
  bytes.assign(std::string_view(static_cast<const char*>(run.p), run.len));
  H5free_memory(run.p);
  return bytes;
}

void Session::write(const std::string& dataset, const Array& array) {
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

void Session::set_attribute(const std::string& node, const std::string& name, std::string_view text) {
  const Handle object = state_->open(node);
  // PyTables tells str from bytes by the character set, so the old type is kept.
  const Handle old_type(H5Aget_type(Handle(H5Aopen(object, name.c_str(), H5P_DEFAULT), name)), name);
  const Handle type(H5Tcopy(old_type), name);
  if (H5Tget_class(type) != H5T_STRING) damaged(name);
  checked(H5Tset_size(type, text.size()), name);
  checked(H5Adelete(object, name.c_str()), name);
  create_attribute(object, name, type, Handle(H5Screate(H5S_SCALAR), name), std::string(text).c_str());
}

void Session::set_attribute(const std::string& node, const std::string& name, std::size_t number) {
  const Handle object = state_->open(node);
  const auto value = static_cast<std::int64_t>(number);
  checked(H5Adelete(object, name.c_str()), name);
  create_attribute(object, name, H5T_NATIVE_INT64, Handle(H5Screate(H5S_SCALAR), name), &value);
}

void Session::remove(const std::string& node) {
  if (checked(H5Lexists(state_->group, node.c_str(), link_access()), node) == 0) return;
  checked(H5Ldelete(state_->group, node.c_str(), link_access()), node);
}

std::string Session::close() {
  checked(H5Fflush(state_->file, H5F_SCOPE_LOCAL), kFile);
  const auto size = static_cast<std::size_t>(checked(H5Fget_file_image(state_->file, nullptr, 0), kFile));
  state_->group = {};
  state_->file = {};
  std::string bytes = state_->written;
  bytes.resize(size);
  return bytes;
}

}  // namespace dsvalidate::hdf5
