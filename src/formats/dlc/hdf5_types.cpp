#include "formats/dlc/hdf5_types.h"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "formats/dlc/table.h"
#include "model/text.h"

namespace dsvalidate::dlc::hdf5 {
namespace {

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

}  // namespace

void damaged(std::string_view what) {
  throw Malformed(fmt::format("the HDF5 file is damaged: {} is missing or cannot be read", in_quotes(what)));
}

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

}  // namespace dsvalidate::dlc::hdf5
