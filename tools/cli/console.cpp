#include "console.hpp"

#include <unistd.h>

#include <format>
#include <iostream>
#include <ranges>

namespace graphrun::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto between_redraws = 100ms;
constexpr auto between_lines = 15s;
constexpr int bar_width = 20;
constexpr int most_bars = 12;

std::string clock_time(double seconds) {
    const long whole = std::lround(seconds);
    return whole >= 3600 ? std::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60)
                         : std::format("{}:{:02}", whole / 60, whole % 60);
}

bool understands_cursor_moves() {
    const char* terminal = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 && terminal != nullptr &&
           std::string_view(terminal) != "dumb";
}

}  // namespace

Console::Console() : is_terminal_(understands_cursor_moves()) {}

Console::~Console() {
    running_.clear();
    print_above_bars("");
}

Observer Console::observer() {
    return {[this](const std::string& message) {
                const std::scoped_lock lock(mutex_);
                print_above_bars(message + "\n");
            },
            [this](const Activity& activity) {
                const std::scoped_lock lock(mutex_);
                update(activity);
            }};
}

void Console::update(const Activity& activity) {
    const Clock::time_point now = Clock::now();
    Tracked& tracked =
        running_.try_emplace(activity.id, activity, now, activity.fraction, now).first->second;
    tracked.activity = activity;
    if (activity.is_finished) {
        const std::chrono::duration<double> elapsed = now - tracked.start;
        running_.erase(activity.id);
        print_above_bars(
            std::format("{}: {}, {:.1f} s\n", activity.label, activity.detail, elapsed.count()));
    } else if (is_terminal_ && now - last_drawn_ > between_redraws) {
        print_above_bars("");
    } else if (!is_terminal_ && now - tracked.last_line > between_lines) {
        tracked.last_line = now;
        print_above_bars(
            std::format("{}: {}{}\n", activity.label, activity.detail, time_left(tracked)));
    }
}

std::string Console::time_left(const Tracked& tracked) {
    const std::chrono::duration<double> elapsed = Clock::now() - tracked.start;
    const double done = tracked.activity.fraction - tracked.start_fraction;
    if (done <= 0) {
        return "";
    }
    return ", " + clock_time(elapsed.count() * (1 - tracked.activity.fraction) / done) + " left";
}

std::string Console::bars() const {
    std::string text;
    for (const Tracked& tracked : running_ | std::views::values | std::views::take(most_bars)) {
        const double fraction = std::clamp(tracked.activity.fraction, 0.0, 1.0);
        text += std::format(
            "[{:<{}}] {}: {}{}\n", std::string(static_cast<std::size_t>(fraction * bar_width), '#'),
            bar_width, tracked.activity.label, tracked.activity.detail, time_left(tracked));
    }
    return text;
}

void Console::print_above_bars(const std::string& line) {
    if (!is_terminal_) {
        std::cerr << line;
        return;
    }
    const std::string erase = drawn_lines_ > 0 ? std::format("\x1b[{}F\x1b[J", drawn_lines_) : "";
    const std::string drawn = bars();
    // Wrapping is off while bars are drawn, so each takes one line on any screen.
    std::cerr << erase + line + (drawn.empty() ? "" : "\x1b[?7l" + drawn + "\x1b[?7h");
    drawn_lines_ = std::ranges::count(drawn, '\n');
    last_drawn_ = Clock::now();
}

}  // namespace graphrun::cli
