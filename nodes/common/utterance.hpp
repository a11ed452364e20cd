#pragma once

#include <format>
#include <optional>
#include <sstream>

namespace graphrun::common {

/// A synthetic recording. Its description takes the place of a file's path and content.
struct Utterance {
    int speaker = 0;
    int visit = 0;
    int hamd = 0;
    bool is_read = false;
    double seconds = 0;

    static constexpr std::string_view prefix = "builtin:speech ";

    std::string source() const {
        return std::format("{}{} {} {} {:d} {:.2f}", prefix, speaker, visit, hamd, is_read,
                           seconds);
    }

    static std::optional<Utterance> from_source(const std::string& source) {
        if (!source.starts_with(prefix)) {
            return std::nullopt;
        }
        Utterance parsed;
        std::istringstream(source.substr(prefix.size())) >> parsed.speaker >> parsed.visit >>
            parsed.hamd >> parsed.is_read >> parsed.seconds;
        return parsed;
    }
};

}  // namespace graphrun::common
