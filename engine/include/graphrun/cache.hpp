#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

/// Looking after a cache. All of it is safe beside a running job, which computes again whatever
/// it finds gone. Each function returns its report.
namespace graphrun {

/// $GRAPHRUN_CACHE, or else .graphrun-cache in the working folder.
std::filesystem::path default_cache_folder();

std::string list_cache(const std::filesystem::path& folder);

struct Verification {
    std::string report;
    std::size_t damaged = 0;
};

/// Reads every entry, and deletes those that are damaged.
Verification verify_cache(const std::filesystem::path& folder);

struct TrimOptions {
    std::optional<std::uintmax_t> max_bytes;
    std::optional<double> max_age_days;
    bool dry_run = false;
};

/// Deletes entries, least recently used first, and temporary files that killed runs left.
std::string trim_cache(const std::filesystem::path& folder, const TrimOptions& options);

}  // namespace graphrun
