#include "new_plugin.hpp"

#include <format>
#include <graphrun/engine.hpp>
#include <graphrun/text.hpp>

namespace graphrun::cli {

namespace fs = std::filesystem;

namespace {

std::string shell_word(const fs::path& path) {
    const std::string text = path.string();
    const bool is_plain = std::ranges::all_of(text, [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("/._-").contains(static_cast<char>(letter));
    });
    return is_plain ? text : "'" + join(split(text, '\''), R"('\'')") + "'";
}

}  // namespace

std::string write_plugin_project(const fs::path& folder) {
    if (fs::exists(folder) && (!fs::is_directory(folder) || !fs::is_empty(folder))) {
        throw InvalidInput(std::format("{} already has files; name a new folder", folder.string()));
    }
    fs::create_directories(folder);
    for (const fs::directory_entry& file : fs::directory_iterator(share_folder() / "template")) {
        if (file.is_regular_file()) {
            const fs::path copy = folder / file.path().filename();
            fs::copy_file(file, copy);
            fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
        }
    }
    const fs::path prefix = share_folder().parent_path().parent_path();
    const bool is_build_tree = fs::exists(prefix / "graphrunConfig.cmake");
    return std::format(
        "Wrote a plugin project. Build it, test it and run its graph with:\n\n"
        "  cmake -S {0} -B {0}/build -Dgraphrun_DIR={1}\n"
        "  cmake --build {0}/build\n"
        "  ctest --test-dir {0}/build\n"
        "  {2} {0}/graph.yaml\n",
        shell_word(folder), shell_word(is_build_tree ? prefix : prefix / "lib/cmake/graphrun"),
        shell_word(prefix / "bin/graphrun"));
}

}  // namespace graphrun::cli
