#pragma once

#include <hdf5.h>

#include <string_view>
#include <utility>

#include "formats/dlc/array.h"

/// Between the HDF5 library's handles and Array. Only for code that runs inside an Hdf5File.
namespace dsvalidate::dlc::hdf5 {

/// Throws Malformed, saying that `what` is damaged.
[[noreturn]] void damaged(std::string_view what);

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

/// The form, fields and size of what has this type and dataspace, without its bytes.
Array describe(hid_t type, hid_t space, std::string_view what);

/// The type that stores an element of `array`, or one of its records.
Handle type_of(const Array& array);

}  // namespace dsvalidate::dlc::hdf5
