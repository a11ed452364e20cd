#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <utility>

namespace graphrun {

/// SplitMix64. The standard library's distributions differ between versions; these do not.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    /// An independent generator for each `stream`.
    Random fork(std::uint64_t stream) const {
        return Random(Random(Random(state_).next() ^ stream).next());
    }

    /// An independent generator for each content, for nodes that must not see an item's name.
    Random fork(std::span<const float> content) const {
        std::uint64_t sum = content.size();
        for (const float number : content) {
            sum += std::bit_cast<std::uint32_t>(number);
        }
        return fork(sum);
    }

    std::uint64_t next() {
        std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
        return bits ^ (bits >> 31);
    }

    /// In [low, high).
    double uniform(double low = 0, double high = 1) {
        return low + (high - low) * static_cast<double>(next() >> 11) * 0x1p-53;
    }

    bool chance(double probability) { return uniform() < probability; }

    /// In 0..count-1, for counts below 2^32.
    template <class Integer>
    Integer below(Integer count) {
        return static_cast<Integer>((next() >> 32) * static_cast<std::uint64_t>(count) >> 32);
    }

    double normal() {
        const double radius = std::sqrt(-2 * std::log(1 - uniform()));
        return radius * std::cos(uniform(0, 2 * std::numbers::pi));
    }

    template <class Range>
    void shuffle(Range& range) {
        for (std::size_t count = range.size(); count > 1; --count) {
            std::swap(range[count - 1], range[below(count)]);
        }
    }

private:
    std::uint64_t state_;
};

}  // namespace graphrun
