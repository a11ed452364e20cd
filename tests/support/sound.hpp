#pragma once

#include <sndfile.h>

#include "support/helpers.hpp"

namespace graphrun::tests {

/// `frames` is samples x channels.
inline fs::path write_sound(const fs::path& file, const Matrix& frames, int rate,
                            int format = SF_FORMAT_WAV | SF_FORMAT_PCM_16) {
    fs::create_directories(file.parent_path());
    SF_INFO info{.samplerate = rate, .channels = static_cast<int>(frames.cols()), .format = format};
    SNDFILE* sound = sf_open(file.c_str(), SFM_WRITE, &info);
    REQUIRE(sound != nullptr);
    CHECK(sf_writef_float(sound, frames.data(), frames.rows()) == frames.rows());
    sf_close(sound);
    return file;
}

}  // namespace graphrun::tests
