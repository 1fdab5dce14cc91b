# All that builds dsvalidate on Linux without apt or root. The wheel is built in it too. See docs/install.md.
name: dsvalidate
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64
  - gxx_linux-64
  # The oldest glibc that the program will run on: that of RHEL 8.
  - sysroot_linux-64=2.28
  - ccache
  - cmake
  - ninja
  - pkg-config

  - cli11
  - expat
  - fmt
  - fontconfig
  - freetype
  - geos
  - isa-l
  - libiconv
  - libjpeg-turbo
  - libopencv=4.*=headless*
  - libpng
  - libprotobuf
  - libprotobuf-static
  - libraqm
  - libwebp-base
  - libzip
  - nlohmann_json
  - tinyxml2
  - xxhash
  - yaml-cpp
  - zlib
  # These keep out libraries that would be loaded at every start and never called: the AWS client behind
  # HDF5 2, the ICU behind a later curl, and OpenBLAS, with its threads, behind OpenCV.
  - hdf5=1.14.*=nompi*
  - libcurl<8.21
  - libblas=*=*netlib

  - python=3.12
  - pip
  - scikit-build-core
  # scripts/bundle-wheel imports this version's modules.
  - auditwheel=6.6
  - patchelf
