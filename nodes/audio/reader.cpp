#include "audio/reader.hpp"

#include <format>
#include <graphrun/parallel.hpp>
#include <graphrun/text.hpp>

#include "audio/sound_file.hpp"
#include "audio/synthesiser.hpp"
#include "common/audio_input.hpp"
#include "dsp/audio_formats.hpp"
#include "dsp/resample.hpp"

namespace graphrun::audio {
namespace {

constexpr double max_session_hours = 12;
/// A floating-point file that peaks above this was saved on the 16-bit scale.
constexpr float highest_plain_peak = 16;
constexpr float clipping_level = 0.999F;
constexpr double clipped_share = 0.001;
constexpr float silent_peak = 1e-3F;

struct Facts {
    const Recording* row = nullptr;
    int rate = 0;
    double seconds = 0;
    bool is_clipped = false;
    bool is_silent = false;
    std::string error;
};

void inspect(Facts& facts) {
    if (const auto utterance = common::Utterance::from_source(facts.row->source)) {
        facts.rate = synthesis_rate;
        facts.seconds = utterance->seconds;
        return;
    }
    SoundFile file(*facts.row);
    double samples = 0;
    double clipped = 0;
    float peak = 0;
    file.read([&](dsp::Samples block) {
        samples += static_cast<double>(block.size());
        clipped += static_cast<double>((dsp::as_array(block).abs() >= clipping_level).count());
        peak = std::max(peak, dsp::as_array(block).abs().maxCoeff());
    });
    facts.rate = file.rate();
    facts.seconds = samples / file.rate();
    facts.is_clipped = peak <= 1 && clipped > clipped_share * samples;
    facts.is_silent = peak < silent_peak;
}

std::string list_flagged(const std::vector<Facts>& all, bool Facts::* flag, const char* adjective) {
    constexpr std::size_t most_named = 10;
    std::vector<std::string> paths;
    for (const Facts& facts : all) {
        if (facts.*flag) {
            paths.push_back(facts.row->path);
        }
    }
    const std::size_t count = paths.size();
    paths.resize(std::min(count, most_named));
    return std::format("  {} {}{}{}{}\n", count, adjective, count > 0 ? ": " : "", join(paths),
                       count > most_named ? ", ..." : "");
}

/// `all` has the table's recordings in order.
std::string describe_lengths(const Table& table, const std::vector<Facts>& all) {
    constexpr double usual_minimum = 10;
    std::vector<double> lengths;
    for (auto facts = all.begin(); const Item& item : table.items) {
        lengths.push_back(0);
        for (std::size_t row = 0; row < item.recordings.size(); ++row) {
            lengths.back() += facts++->seconds;
        }
    }
    std::ranges::sort(lengths);
    return std::format(
        "  sessions last {:.1f} to {:.1f} s, with a median of {:.1f}; {} under {} s, the "
        "segmenter's default min_length\n",
        lengths.front(), lengths.back(), lengths[lengths.size() / 2],
        std::ranges::lower_bound(lengths, usual_minimum) - lengths.begin(), usual_minimum);
}

/// Appends one row's audio, calling `check` as it grows.
void append_file(const Recording& row, int rate, std::vector<float>& samples,
                 std::map<std::string, float>& peaks, const std::function<void()>& check) {
    SoundFile file(row);
    const std::size_t before = samples.size();
    if (before == 0) {
        const double likely = static_cast<double>(file.likely_samples()) * rate / file.rate();
        samples.reserve(
            static_cast<std::size_t>(std::min(likely, max_session_hours * 3600 * rate)) + rate);
    }
    dsp::Resampler resampler(file.rate(), rate);
    file.read([&](dsp::Samples block) {
        resampler.push(block, samples);
        check();
    });
    resampler.finish(samples);
    Eigen::Map<Eigen::ArrayXf> added(samples.data() + before,
                                     static_cast<Index>(samples.size() - before));
    if (!file.is_floating_point() || added.size() == 0) {
        return;
    }
    // A quiet span says nothing of its file's scale.
    const auto [peak, is_new] = peaks.try_emplace(row.source, added.abs().maxCoeff());
    if (is_new && (row.start || row.end || row.channel > 0)) {
        peak->second = file.whole_peak();
    }
    if (peak->second > highest_plain_peak) {
        added /= dsp::int16_scale;
    }
}

}  // namespace

void Reader::describe(Description<Reader>& node) {
    node.type("reader").output({types::signal}).cheap();
    node.help(
        "Reads each session's audio as one mono signal. It takes any format that libsndfile reads, "
        "averages the channels unless the manifest names one, and resamples with soxr.");
    node.library(SoundFile::library_version()).library(dsp::Resampler::library_version());
    node.input("corpus", types::corpus);
    node.param("rate", &Reader::rate)
        .range(4000, 192'000)
        .unit("Hz")
        .help("The rate to resample to.");
    node.param("max_duration", &Reader::max_duration)
        .at_least(0)
        .unit("s")
        .help("Leaves out sessions of this length or more; 0 keeps all.");
}

Value Reader::compute(const Inputs& inputs, const Context& context) const {
    std::vector<float> samples;
    const auto seconds = [&] { return static_cast<double>(samples.size()) / rate; };
    const auto check = [&] {
        context.throw_if_stopping();
        if (max_duration > 0 && seconds() >= max_duration) {
            throw Skip(std::format("not shorter than max_duration, {} s", max_duration));
        }
        if (seconds() > max_session_hours * 3600) {
            throw std::length_error(
                std::format("the session is longer than the limit of {} hours; "
                            "divide it with `start` and `end`",
                            max_session_hours));
        }
    };
    std::vector<std::string> faults;
    std::map<std::string, float> peaks;
    for (const Recording& row : inputs.item.recordings) {
        try {
            if (const auto utterance = common::Utterance::from_source(row.source)) {
                samples.append_range(dsp::resampled(synthesise(*utterance), synthesis_rate, rate));
            } else {
                append_file(row, rate, samples, peaks, check);
            }
            check();
        } catch (const Skip&) {
            throw;
        } catch (const Stopped&) {
            throw;
        } catch (const std::runtime_error& error) {
            faults.push_back(row.path + ": " + error.what());
        }
    }
    if (!faults.empty()) {
        throw std::runtime_error(join(faults, "; "));
    }
    if (samples.empty()) {
        throw Skip("shorter than one sample");
    }
    if (std::ranges::adjacent_find(samples, std::not_equal_to()) == samples.end()) {
        throw Skip("it is digital silence from start to end");
    }
    Value value{.seconds = seconds()};
    value.segments.push_back(
        {common::as_column(std::move(samples)), static_cast<double>(rate), 0, {"audio"}});
    return value;
}

std::string Reader::survey(const Table& table, Problems& problems) const {
    std::vector<Facts> all;
    for (const Item& item : table.items) {
        for (const Recording& row : item.recordings) {
            all.push_back({&row});
        }
    }
    parallel_for(std::ssize(all), [&](std::ptrdiff_t i) {
        try {
            inspect(all[i]);
        } catch (const std::runtime_error& error) {
            all[i].error = error.what();
        }
    });
    double seconds = 0;
    std::map<int, int> by_rate;
    for (const Facts& facts : all) {
        if (facts.error.empty()) {
            seconds += facts.seconds;
            ++by_rate[facts.rate];
        } else {
            problems.add(
                std::format("{}: {}: {}", table.where(*facts.row), facts.row->path, facts.error));
        }
    }
    std::string text =
        std::format("{}, {:.2f} hours\n", counted(all.size(), "recording"), seconds / 3600);
    text += describe_lengths(table, all);
    for (const auto& [found_rate, count] : by_rate) {
        text += std::format("  {} at {} Hz\n", count, found_rate);
    }
    return text + list_flagged(all, &Facts::is_clipped, "clipped") +
           list_flagged(all, &Facts::is_silent, "silent");
}

}  // namespace graphrun::audio
