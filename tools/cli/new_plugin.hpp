#pragma once

#include <filesystem>
#include <string>

namespace graphrun::cli {

/// Copies the plugin template into a new or empty folder, and returns the next steps.
std::string write_plugin_project(const std::filesystem::path& folder);

}  // namespace graphrun::cli
