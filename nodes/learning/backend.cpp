#include "learning/backend.hpp"

#include <dlfcn.h>

#include <graphrun/engine.hpp>

namespace graphrun::learning {
namespace {

const Backend& open_backend() {
    const auto file = builtin_plugin_folder() / backend_file;
    // Lazily bound, since a run calls few of libtorch's many thousand functions.
    void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    void* entry = library != nullptr ? dlsym(library, "graphrun_backend") : nullptr;
    if (entry == nullptr) {
        throw std::runtime_error(std::string("cannot load the networks: ") + dlerror());
    }
    return *reinterpret_cast<const Backend* (*)()>(entry)();
}

}  // namespace

const Backend& backend() {
    static const Backend& opened = open_backend();
    return opened;
}

}  // namespace graphrun::learning
