#include "audio/sound_file.hpp"

#include <fcntl.h>
#include <sndfile.h>

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <format>
#include <fstream>
#include <graphrun/text.hpp>
#include <mutex>

namespace graphrun::audio {
namespace {

constexpr sf_count_t block_samples = 1 << 16;
constexpr int lowest_rate = 1000;
constexpr int highest_rate = 768'000;
/// Transcripts often run a little past the end of their audio.
constexpr double end_tolerance_seconds = 0.5;
constexpr std::uintmax_t largest_bare_header = 1024;
constexpr auto conversion = "convert it with: ffmpeg -i FILE converted.wav";

std::string start_of(const std::string& path) {
    std::string start(largest_bare_header, '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    return start;
}

std::string why_unreadable(const Recording& row, const std::string& library_message) {
    const std::string start = start_of(row.source);
    if (row.bytes == 0) {
        return "it is empty (0 bytes)";
    }
    if (start.starts_with("NIST_1A") && start.contains("shorten")) {
        return std::format("it is SPHERE compressed with shorten, which is not read; {}",
                           conversion);
    }
    if (start.substr(4, 4) == "ftyp") {
        return std::format("it is MP4 (m4a) audio, which is not read; {}", conversion);
    }
    if (start.starts_with("\x1a\x45\xdf\xa3")) {
        return std::format("it is WebM audio, which is not read; {}", conversion);
    }
    return std::format(
        "it is damaged, truncated or not audio in a known format ({}); if a player opens it, {}",
        library_message, conversion);
}

/// libsndfile opens a file that is cut short without complaint, and says so only in its log, as
/// "data : 32000 (should be 15956)".
bool logs_truncation(SNDFILE* file, int container) {
    // Programs that write to a pipe put one of the largest sizes there is in place of the true one.
    constexpr double placeholder_size = 0x7FFF0000;
    // For W64 and RF64 only the whole file's size is remarked on; in WAV that one is often wrong.
    const std::array<std::string_view, 4> audio_sizes{
        "data", "ssnd", "data size", container == SF_FORMAT_W64 ? "riff" : "riff size"};
    std::array<char, 1 << 14> log{};
    sf_command(file, SFC_GET_LOG_INFO, log.data(), log.size());
    for (const std::string& line : split(log.data(), '\n')) {
        const std::size_t colon = line.find(':');
        const std::size_t remark = line.find("(should be");
        const std::string chunk = lower(trim(line.substr(0, colon)));
        if (remark != std::string::npos && colon < remark &&
            std::ranges::contains(audio_sizes, chunk)) {
            const double declared =
                parse_number(trim(line.substr(colon + 1, remark - colon - 1))).value_or(0);
            const double present = std::strtod(&line[remark + sizeof("(should be")], nullptr);
            if (declared > present &&
                (declared < placeholder_size || present > placeholder_size / 2)) {
                return true;
            }
        }
    }
    return false;
}

/// For SPHERE, libsndfile counts frames from the file's size and logs nothing.
bool sphere_is_truncated(const std::string& path, sf_count_t frames) {
    constexpr std::string_view field = "sample_count -i ";
    const std::string header = start_of(path);
    const std::size_t at = header.find(field);
    return at != std::string::npos &&
           std::strtoll(&header[at + field.size()], nullptr, 10) > frames;
}

}  // namespace

SoundFile::SoundFile(const Recording& row) : row_(row) {
    // By descriptor, so that libsndfile cannot take a file with no header for what its name says.
    const int descriptor = open(row.source.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        throw std::runtime_error(std::generic_category().message(errno));
    }
    // The error of a failed open is process-wide.
    static std::mutex open_mutex;
    std::unique_lock lock(open_mutex);
    SF_INFO info{};
    SNDFILE* file = sf_open_fd(descriptor, SFM_READ, &info, SF_TRUE);
    if (file == nullptr) {
        throw std::runtime_error(why_unreadable(row, sf_strerror(nullptr)));
    }
    lock.unlock();
    file_.reset(file, sf_close);
    rate_ = info.samplerate;
    channels_ = info.channels;
    format_ = info.format;
    declared_frames_ = info.frames;
    check_header();
}

void SoundFile::check_header() const {
    if (declared_frames_ == 0) {
        throw std::runtime_error(row_.bytes <= largest_bare_header
                                     ? "it is empty: a header with no audio"
                                     : std::format("its header gives a length of 0 though the file "
                                                   "has {} bytes, as when a recorder "
                                                   "stops uncleanly; repair it with: ffmpeg "
                                                   "-ignore_length 1 -i FILE repaired.wav",
                                                   row_.bytes));
    }
    if (logs_truncation(file_.get(), format_ & SF_FORMAT_TYPEMASK) ||
        ((format_ & SF_FORMAT_TYPEMASK) == SF_FORMAT_NIST &&
         sphere_is_truncated(row_.source, declared_frames_))) {
        throw std::runtime_error("it is truncated: its header promises more audio than it holds");
    }
    if (rate_ < lowest_rate || rate_ > highest_rate) {
        throw std::runtime_error(std::format("its sample rate, {} Hz, is outside {} to {}", rate_,
                                             lowest_rate, highest_rate));
    }
    if (row_.channel > channels_) {
        throw std::runtime_error(std::format("it has {}, but the manifest asks for channel {}",
                                             counted(channels_, "channel"), row_.channel));
    }
}

std::size_t SoundFile::likely_samples() const {
    constexpr double best_compression = 32;
    const double span = (row_.end.value_or(HUGE_VAL) - row_.start.value_or(0)) * rate_;
    return static_cast<std::size_t>(std::min({span, static_cast<double>(declared_frames_),
                                              best_compression * static_cast<double>(row_.bytes)}));
}

bool SoundFile::is_floating_point() const {
    const int encoding = format_ & SF_FORMAT_SUBMASK;
    return encoding == SF_FORMAT_FLOAT || encoding == SF_FORMAT_DOUBLE;
}

float SoundFile::whole_peak() {
    double peak = 0;
    sf_command(file_.get(), SFC_CALC_SIGNAL_MAX, &peak, sizeof(peak));
    return static_cast<float>(peak);
}

void SoundFile::read(const std::function<void(std::span<const float>)>& take) {
    const auto frame_at = [&](double seconds) {
        return std::llround(std::min(seconds * rate_, 1e18));
    };
    const sf_count_t first = frame_at(row_.start.value_or(0));
    const sf_count_t last = frame_at(row_.end.value_or(HUGE_VAL));
    const bool has_start = first == 0 || sf_seek(file_.get(), first, SEEK_SET) == first;
    const sf_count_t block = block_samples / channels_;
    Eigen::ArrayXXf interleaved(channels_, block);
    Eigen::ArrayXf mono;
    sf_count_t position = first;
    while (has_start && position < last) {
        const sf_count_t count =
            sf_readf_float(file_.get(), interleaved.data(), std::min(block, last - position));
        if (count <= 0) {
            break;
        }
        mono = interleaved.row(std::max(row_.channel - 1, 0)).head(count);
        if (row_.channel == 0 && channels_ > 1) {
            for (int channel = 1; channel < channels_; ++channel) {
                mono += interleaved.row(channel).head(count).transpose();
            }
            mono /= static_cast<float>(channels_);
        }
        if (!mono.allFinite()) {
            const auto bad = position + (std::ranges::find_if_not(
                                             mono, [](float x) { return std::isfinite(x); }) -
                                         mono.begin());
            throw std::runtime_error(std::format("sample {} (at {:.3f} s) is NaN or infinite", bad,
                                                 static_cast<double>(bad) / rate_));
        }
        take({mono.data(), static_cast<std::size_t>(count)});
        position += count;
    }
    check_ending(first, position, last);
}

void SoundFile::check_ending(std::int64_t first, std::int64_t position, std::int64_t last) const {
    // MP3 and Ogg only estimate their length, and a FLAC written to a pipe does not know it.
    const int container = format_ & SF_FORMAT_TYPEMASK;
    const bool knows_length = container != SF_FORMAT_MPEG && container != SF_FORMAT_OGG &&
                              declared_frames_ != SF_COUNT_MAX;
    const double seconds = static_cast<double>(knows_length ? declared_frames_ : position) / rate_;
    if (knows_length && position < std::min(last, declared_frames_)) {
        throw std::runtime_error(
            std::format("it is truncated or damaged: only {:.2f} of {:.2f} s can be read",
                        static_cast<double>(position) / rate_, seconds));
    }
    if (position == first && first == 0 && !row_.end) {
        throw std::runtime_error("it is empty: no audio can be read from it");
    }
    if ((position == first && last > first) ||
        row_.end.value_or(0) > seconds + end_tolerance_seconds) {
        throw std::runtime_error(std::format(
            "the manifest's span reaches past its end, at {:.2f} s (spans are in seconds)",
            seconds));
    }
}

std::string SoundFile::library_version() { return sf_version_string(); }

}  // namespace graphrun::audio
