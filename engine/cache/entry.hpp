#pragma once

#include <filesystem>
#include <graphrun/value.hpp>

namespace graphrun::cache {

/// A segment or an item that a node left out.
struct Omission {
    std::string origin;  ///< Key of the value it was left out of: entries hold no node names.
    std::string reason;
    std::string session;  ///< Set once items are gathered.

    auto operator<=>(const Omission&) const = default;
};

/// A value with the engine's notes on it.
struct Entry {
    Value value;
    /// Each segment's place among those first cut, to match inputs after some were left out.
    std::vector<int> segment_numbers;
    std::vector<Omission> omissions;
    /// Names the channels of the nearest signal behind this value, or that a model was fitted on.
    std::string signal_channels;
    bool skipped = false;  ///< The whole item was left out.

    std::string key;  ///< Empty outside the cache.
    std::string node_type;
    int model_format = 0;
    std::string ingredients;  ///< The version, code and parameters that made it.
};

/// An HDF5 file image followed by its checksum; docs/formats.md has the layout.
std::string encode(const Entry& entry);

/// Throws if the bytes are damaged or from a later format. The arrays share the bytes.
Entry decode(std::string bytes);

/// Also throws unless the file holds this kind of model.
Entry read_model_entry(const std::filesystem::path& path, const std::string& node_type,
                       int model_format);

inline constexpr std::size_t max_entry_bytes = std::size_t{16} << 30;

}  // namespace graphrun::cache
