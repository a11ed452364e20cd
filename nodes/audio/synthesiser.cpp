#include "audio/synthesiser.hpp"

#include <algorithm>
#include <array>
#include <graphrun/random.hpp>
#include <utility>

namespace graphrun::audio {
namespace {

constexpr int samples_a_tick = 40;
constexpr double tick_seconds = static_cast<double>(samples_a_tick) / synthesis_rate;
constexpr double slowing_a_point = 0.028;
constexpr double coupling_a_point = 0.024;
constexpr std::uint64_t passage_seed = 1960;

/// Each runs from 0 to 1. The first three shape vowels; a closure at 1 shuts the tract there.
enum Variable : std::uint8_t {
    openness,
    frontness,
    rounding,
    lips,
    tip,
    body,
    voicing,
    breath,
    variables
};
using Posture = std::array<double, variables>;

struct Voice {
    double pitch;
    double tract_scale;  ///< Of the formants: shorter tracts resonate higher.
    double syllable_seconds;
    double coupling;
    double noise_floor;
};

Voice voice_of(const common::Utterance& utterance, Random& session) {
    Random speaker(utterance.speaker);
    const bool is_high = speaker.chance(0.6);
    const double own_pace = 0.05 * speaker.normal() + 0.03 * session.normal();
    return {.pitch = (is_high ? 205 : 115) * std::exp(0.12 * speaker.normal()),
            .tract_scale = (is_high ? 1.1 : 0.98) + 0.04 * speaker.normal(),
            .syllable_seconds = 0.17 * std::exp(own_pace + slowing_a_point * utterance.hamd),
            .coupling =
                std::clamp(coupling_a_point * utterance.hamd + 0.06 * speaker.normal(), 0.0, 0.9),
            .noise_floor = 5e-4 * std::exp(0.5 * speaker.normal())};
}

/// The targets of every tract variable, tick by tick.
class Score {
public:
    explicit Score(std::size_t ticks) : targets_(ticks) {}

    const std::vector<Posture>& targets() const { return targets_; }

    /// A consonant and its vowel begin together, and so overlap.
    void add_syllable(double start, double length, double coupling, Random& text) {
        const double open = text.uniform();
        const auto tied = [&](double own) { return std::lerp(own, 1 - open, coupling); };
        hold(openness, start, length, open);
        hold(frontness, start, length, tied(text.uniform()));
        hold(rounding, start, length, tied(text.chance(0.3) ? 1 : 0));
        hold(voicing, start, length, 1);
        hold(breath, start, length, text.uniform(0.7, 1));
        const int own_place = text.below(3);
        const int place = text.chance(coupling) ? static_cast<int>(3 * open) : own_place;
        const double closure = length * text.uniform(0.3, 0.45);
        hold(static_cast<Variable>(lips + place), start, closure, text.chance(0.6) ? 1.15 : 0.85);
        if (text.chance(0.5)) {
            hold(voicing, start, closure, 0);
        }
    }

private:
    void hold(Variable variable, double start, double length, double target) {
        const auto end =
            std::min(static_cast<std::size_t>((start + length) / tick_seconds), targets_.size());
        for (auto tick = static_cast<std::size_t>(start / tick_seconds); tick < end; ++tick) {
            targets_[tick][variable] = target;
        }
    }

    std::vector<Posture> targets_;
};

Score compose(const common::Utterance& utterance, const Voice& voice, Random& session) {
    Score score(static_cast<std::size_t>(utterance.seconds / tick_seconds));
    Random text = utterance.is_read ? Random(passage_seed) : session.fork(passage_seed);
    for (double time = session.uniform(0.1, 0.3); time < utterance.seconds;) {
        for (int left = 5 + text.below(10); left > 0; --left) {
            const double length =
                voice.syllable_seconds * text.uniform(0.75, 1.25) * session.uniform(0.92, 1.08);
            score.add_syllable(time, length, voice.coupling, text);
            time += length;
        }
        time += session.uniform(0.15, utterance.is_read ? 0.4 : 0.7);
    }
    return score;
}

/// Critically damped movement towards the targets, as two first-order lags in a row.
class Articulators {
public:
    explicit Articulators(double syllable_seconds) : lag_seconds_(0.09 * syllable_seconds) {}

    const Posture& move(const Posture& target) {
        for (int i = 0; i < variables; ++i) {
            const double lag = lag_seconds_ * (i < lips ? 1.3 : 0.55);
            const double share = tick_seconds / (tick_seconds + lag);
            drive_[i] += share * (target[i] - drive_[i]);
            position_[i] += share * (drive_[i] - position_[i]);
        }
        return position_;
    }

private:
    double lag_seconds_;
    Posture drive_{};
    Posture position_{};
};

/// A two-pole resonance with unit gain at 0 Hz.
class Resonator {
public:
    void tune(double hertz, double bandwidth) {
        const double radius = std::exp(-std::numbers::pi * bandwidth / synthesis_rate);
        b_ = 2 * radius * std::cos(2 * std::numbers::pi * hertz / synthesis_rate);
        c_ = -radius * radius;
    }

    double operator()(double x) {
        const double y = (1 - b_ - c_) * x + c_ * older_ + b_ * old_;
        older_ = std::exchange(old_, y);
        return y;
    }

private:
    double b_ = 0;
    double c_ = 0;
    double old_ = 0;
    double older_ = 0;
};

/// The vowel's formants, drawn towards each place's locus as it closes.
std::array<double, 3> formants_of(const Posture& p) {
    constexpr std::array<std::array<double, 3>, 3> loci{
        {{220, 900, 2150}, {230, 1750, 2750}, {240, 2000, 2250}}};
    std::array formants{290 + 480 * p[openness],
                        950 + 1250 * p[frontness] * (1 - 0.35 * p[openness]) - 200 * p[rounding],
                        2450 + 350 * p[frontness] - 250 * p[rounding]};
    for (int place = 0; place < 3; ++place) {
        for (int i = 0; i < 3; ++i) {
            formants[i] =
                std::lerp(formants[i], loci[place][i], 0.85 * std::min(p[lips + place], 1.0));
        }
    }
    return formants;
}

/// The derivative of a glottal flow pulse that is open for the first part of each period.
double glottal_pulse(double phase) {
    constexpr double open_share = 0.6;
    constexpr double return_share = 0.12;
    const double t = phase / open_share;
    const double returning = std::max(1 - (phase - open_share) / return_share, 0.0);
    return t < 1 ? t * (2 - 3 * t) : -returning * returning;
}

}  // namespace

std::vector<float> synthesise(const common::Utterance& utterance) {
    constexpr double level = 0.12;
    Random session = Random(utterance.speaker).fork(utterance.visit);
    const Voice voice = voice_of(utterance, session);
    const Score score = compose(utterance, voice, session);
    Articulators articulators(voice.syllable_seconds);
    std::array<Resonator, 3> tract;
    Resonator hiss;
    double phase = 0;
    double intonation = 0;
    std::vector<float> samples;
    samples.reserve(score.targets().size() * samples_a_tick);
    for (const Posture& target : score.targets()) {
        const Posture& p = articulators.move(target);
        const std::array formants = formants_of(p);
        for (int i = 0; i < 3; ++i) {
            tract[i].tune(formants[i] * voice.tract_scale, 80 + 35 * i);
        }
        hiss.tune(p[tip] > std::max(p[lips], p[body]) ? 3300 : formants[1] * voice.tract_scale,
                  900);
        const double closure = std::min(std::max({p[lips], p[tip], p[body]}), 1.0);
        const double voiced =
            p[breath] * std::max(1.25 * p[voicing] - 0.25, 0.0) * (1 - 0.85 * closure * closure);
        // Air hisses through a narrow gap, but not through an open or a shut one.
        const double frication = 0.1 * p[breath] * std::max(1 - std::abs(closure - 0.8) / 0.2, 0.0);
        intonation += 0.008 * session.uniform(-1, 1) - 0.01 * intonation;
        const double step = voice.pitch * (1 + 2 * intonation) / synthesis_rate;
        for (int n = 0; n < samples_a_tick; ++n) {
            phase += phase + step < 1 ? step : step - 1;
            const double noise = session.uniform(-1, 1);
            double sound = voiced * glottal_pulse(phase) + 0.02 * p[breath] * noise;
            for (Resonator& resonance : tract) {
                sound = resonance(sound);
            }
            samples.push_back(static_cast<float>(level * (sound + hiss(frication * noise)) +
                                                 voice.noise_floor * noise));
        }
    }
    return samples;
}

}  // namespace graphrun::audio
