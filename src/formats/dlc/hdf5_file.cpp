#include "formats/dlc/hdf5_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>

#include "dsvalidate/error.h"
#include "formats/dlc/hdf5_types.h"
#include "formats/dlc/table.h"
#include "io/crash_note.h"
#include "model/limits.h"
#include "model/text.h"

namespace dsvalidate::dlc {
namespace {

using hdf5::checked;
using hdf5::damaged;
using hdf5::Handle;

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
  Array value = hdf5::describe(type, space, name);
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
  Array array = hdf5::describe(type, Handle(H5Dget_space(node), dataset), dataset);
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
  if (same_layout(array, hdf5::describe(old_type, Handle(H5Dget_space(old), dataset), dataset))) {
    checked(H5Dwrite(old, old_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.bytes.data()), dataset);
    return;
  }
  const Handle type = hdf5::type_of(array);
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
