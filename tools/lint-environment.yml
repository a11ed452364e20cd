# What tools/lint needs. It installs this into .toolchain/lint/.
name: graphrun-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-format 22.*
  - clang-tools 22.*
  - clang 22.*
  - compiler-rt 22.*  # For tools/fuzz.
  - python 3.12.*
  - ruff
  - mypy
  - numpy
