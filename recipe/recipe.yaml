# The conda package: the program and the Python package. `scripts/package conda` builds it.
context:
  version: 0.1.0

package:
  name: dsvalidate
  version: ${{ version }}

source:
  path: ..

build:
  number: 0
  skip: not linux
  script:
    env:
      CMAKE_GENERATOR: Ninja
      # For a quick trial of the recipe: SKBUILD_CMAKE_DEFINE=CMAKE_CXX_FLAGS_RELEASE=-O0
      SKBUILD_CMAKE_DEFINE: ${{ env.get("SKBUILD_CMAKE_DEFINE", default="") }}
    content:
      - $PYTHON -m pip install . --no-build-isolation --no-deps --no-index --verbose
      - mkdir -p $PREFIX/share/man/man1 $PREFIX/share/bash-completion/completions $PREFIX/share/zsh/site-functions
      - $PREFIX/bin/dsvalidate man >$PREFIX/share/man/man1/dsvalidate.1
      - $PREFIX/bin/dsvalidate completion bash >$PREFIX/share/bash-completion/completions/dsvalidate.bash
      - $PREFIX/bin/dsvalidate completion zsh >$PREFIX/share/zsh/site-functions/_dsvalidate

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
    - pkg-config
  host:
    - cli11
    - expat
    - fmt
    - fontconfig
    - freetype
    - geos
    - hdf5
    - isa-l
    - libabseil
    - libiconv
    - libjpeg-turbo
    - libopencv 4.* headless*
    - libpng
    - libprotobuf
    - libraqm
    - libwebp-base
    - libzip
    - nlohmann_json
    - tinyxml2
    - xxhash
    - yaml-cpp
    - zlib
    - python
    - pip
    - scikit-build-core
  run:
    - python

tests:
  - python:
      imports: [dsvalidate]
  - files:
      source: [sample_data/yolo]
    script:
      - dsvalidate --version | grep -Fx "dsvalidate ${{ version }}"
      - dsvalidate lint sample_data/yolo/healthy
      - python -c "import dsvalidate; assert dsvalidate.lint('sample_data/yolo/broken', select=['label-unknown']).findings"

about:
  summary: A linter and fixer for object detection and pose datasets
