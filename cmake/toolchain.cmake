# Builds with the compiler and libraries in .toolchain/, with nothing activated.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH checkout)
set(toolchain ${checkout}/.toolchain)

set(CMAKE_C_COMPILER ${toolchain}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${toolchain}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CXX_COMPILER_LAUNCHER ${toolchain}/bin/ccache)
set(CMAKE_PREFIX_PATH ${toolchain})
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${toolchain}/include)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
# This linker looks for a library's own dependencies inside its sysroot, unless told otherwise.
set(CMAKE_EXE_LINKER_FLAGS_INIT "\"-Wl,-rpath-link,${toolchain}/lib\"")
