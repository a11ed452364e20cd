#pragma once

#include <functional>
#include <graphrun/table.hpp>
#include <memory>
#include <span>

struct sf_private_tag;

namespace graphrun::audio {

/// One manifest row's audio, as mono blocks. Every fault that libsndfile lets pass is an exception
/// here, with its cause and without the file's name.
class SoundFile {
public:
    explicit SoundFile(const Recording& row);

    int rate() const { return rate_; }
    /// A guess at the number of samples, which no header can inflate beyond what the file could
    /// hold.
    std::size_t likely_samples() const;
    /// Only floating-point files can hold samples beyond full scale.
    bool is_floating_point() const;

    float whole_peak();

    void read(const std::function<void(std::span<const float>)>& take);

    static std::string library_version();

private:
    void check_header() const;
    void check_ending(std::int64_t first, std::int64_t position, std::int64_t last) const;

    const Recording& row_;
    std::shared_ptr<sf_private_tag> file_;
    int rate_ = 0;
    int channels_ = 0;
    int format_ = 0;
    std::int64_t declared_frames_ = 0;
};

}  // namespace graphrun::audio
