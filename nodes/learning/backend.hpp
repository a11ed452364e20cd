#pragma once

#include <graphrun/context.hpp>
#include <graphrun/inputs.hpp>

#include "learning/settings.hpp"

namespace graphrun::learning {

/// The part of the network nodes that needs libtorch. It is a library of its own, opened when a
/// network is first computed, since loading libtorch takes longer than a whole cached run.
class Backend {
public:
    virtual ~Backend() = default;

    virtual Value fit(const DilatedCnnSettings&, Examples train, Examples validation,
                      const Context&) const = 0;
    virtual Value fit(const BaselineCnnSettings&, Examples train, Examples validation,
                      const Context&) const = 0;
    virtual Value fit(const LstmSettings&, Examples train, Examples validation,
                      const Context&) const = 0;
    virtual Value fit(const InversionSettings&, Examples train, const Context&) const = 0;

    /// Always on the CPU, wherever the model was trained.
    virtual Value apply(const DilatedCnnSettings&, const Model&, const Value& item) const = 0;
    virtual Value apply(const BaselineCnnSettings&, const Model&, const Value& item) const = 0;
    virtual Value apply(const LstmSettings&, const Model&, const Value& item) const = 0;

    /// Throws, saying why, unless training can use a GPU.
    virtual void require_gpu() const = 0;
};

/// Relative to this plugin.
inline constexpr auto backend_file = "backend/networks.so";

/// Puts the backend's code, and the build of libtorch, into a node's cache keys.
template <class Description>
void depend_on_backend(Description& node) {
    node.code_file(backend_file);
    // The small core library changes with every build of libtorch.
    if (std::filesystem::exists(GRAPHRUN_TORCH_CORE)) {
        node.code_file(GRAPHRUN_TORCH_CORE);
    }
}

const Backend& backend();

}  // namespace graphrun::learning
