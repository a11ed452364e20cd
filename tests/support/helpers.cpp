#include "support/helpers.hpp"

#include <algorithm>
#include <cstdlib>

namespace graphrun::tests {

TempFolder::TempFolder() {
    std::string pattern = fs::temp_directory_path() / "graphrun-test-XXXXXX";
    REQUIRE(mkdtemp(pattern.data()) != nullptr);
    path_ = fs::canonical(pattern);
}

TempFolder::~TempFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

fs::path TempFolder::write(const fs::path& name, std::string_view text) const {
    fs::create_directories((path_ / name).parent_path());
    write_file(path_ / name, text);
    return path_ / name;
}

fs::path source_folder() { return SOURCE_FOLDER; }

std::string text_of(const fs::path& file) { return read_file(file, SIZE_MAX); }

std::vector<CsvRow> read_csv(const fs::path& file) {
    std::vector<std::string> header;
    std::vector<CsvRow> rows;
    for (const std::string& line : split(trim(text_of(file)), '\n')) {
        std::vector<std::string> cells(1);
        bool is_quoted = false;
        for (const char letter : line) {
            if (letter == '"') {
                is_quoted = !is_quoted;
            } else if (letter == ',' && !is_quoted) {
                cells.emplace_back();
            } else {
                cells.back() += letter;
            }
        }
        if (header.empty()) {
            header = cells;
            continue;
        }
        REQUIRE(cells.size() == header.size());
        rows.emplace_back();
        for (std::size_t i = 0; i < cells.size(); ++i) {
            rows.back()[header[i]] = cells[i];
        }
    }
    return rows;
}

std::vector<CsvRow> where(std::vector<CsvRow> rows, const CsvRow& cells) {
    std::erase_if(rows, [&](const CsvRow& row) { return !std::ranges::includes(row, cells); });
    return rows;
}

std::vector<fs::path> files_below(const fs::path& folder, const std::string& extension) {
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        if (entry.path().extension() == extension) {
            files.push_back(entry.path());
        }
    }
    std::ranges::sort(files);
    return files;
}

const NodeRecord& record_of(const Outcome& outcome, const std::string& node) {
    const auto found = std::ranges::find(outcome.nodes, node, &NodeRecord::name);
    REQUIRE(found != outcome.nodes.end());
    return *found;
}

std::size_t total_computed(const Outcome& outcome) {
    std::size_t total = 0;
    for (const NodeRecord& node : outcome.nodes) {
        total += node.computed;
    }
    return total;
}

Matrix normal_matrix(Index rows, Index cols, Random& random) {
    return Matrix::NullaryExpr(rows, cols, [&] { return static_cast<float>(random.normal()); });
}

double largest_difference(const Eigen::Ref<const Matrix>& a, const Eigen::Ref<const Matrix>& b) {
    return a.rows() == b.rows() && a.cols() == b.cols()
               ? (a - b).cwiseAbs().maxCoeff<Eigen::PropagateNaN>()
               : HUGE_VAL;
}

}  // namespace graphrun::tests
