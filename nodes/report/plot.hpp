#pragma once

#include <span>
#include <string>
#include <vector>

namespace graphrun::report {

/// Okabe and Ito's colours, which readers with colour blindness can tell apart.
const char* colour(std::size_t number);
inline constexpr auto grey = "#9aa3ad";

struct Axis {
    std::string title;
    double low = 0;
    double high = 1;
    /// In place of numbers: one label for each of 0, 1, 2, ...
    std::vector<std::string> categories{};
    bool has_ticks = true;

    /// Widens the axis to hold these values.
    void cover(std::span<const double> values);
};

/// A small SVG chart that scales with the page. All text is escaped here.
class Plot {
public:
    Plot(Axis x, Axis y);

    void line(std::span<const double> x, std::span<const double> y, const char* stroke,
              double opacity = 1);
    void level(double y);
    void dot(double x, double y, const char* fill);
    void bar(double x, double width, double height, const char* fill, const std::string& tip);
    void legend(const std::string& label, const char* fill);

    std::string html() const;

private:
    double across(double x) const;
    double down(double y) const;
    std::string axes() const;

    Axis x_;
    Axis y_;
    std::string marks_;
    std::string legend_;
};

}  // namespace graphrun::report
