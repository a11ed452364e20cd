#pragma once

#include <chrono>
#include <graphrun/engine.hpp>
#include <mutex>

namespace graphrun::cli {

/// Messages and progress on standard error: bars on a terminal, plain lines anywhere else.
class Console {
public:
    Console();
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;
    ~Console();

    Observer observer();

private:
    using Clock = std::chrono::steady_clock;

    struct Tracked {
        Activity activity;
        Clock::time_point start;
        double start_fraction = 0;  ///< Above 0 for resumed work.
        Clock::time_point last_line;
    };

    void update(const Activity& activity);
    void print_above_bars(const std::string& line);
    static std::string time_left(const Tracked& tracked);
    std::string bars() const;

    bool is_terminal_;
    std::mutex mutex_;
    std::map<int, Tracked> running_;
    std::ptrdiff_t drawn_lines_ = 0;
    Clock::time_point last_drawn_;
};

}  // namespace graphrun::cli
