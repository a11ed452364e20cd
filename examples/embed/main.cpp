#include <graphrun/engine.hpp>
#include <iostream>

/// Runs a shipped graph, and prints each model's test UAR.
int main() try {
    graphrun::Options options;
    options.graph = "formant_lstm";
    options.settings = {"cnn.max_epochs=20"};
    const graphrun::Outcome outcome = graphrun::run_graph(options);
    // The rows of results.csv: model, split, metric, value, ...
    for (const std::vector<std::string>& row : outcome.summary.rows) {
        if (row[1] == "test" && row[2] == "uar") {
            std::cout << row[0] << ": " << row[3] << "\n";
        }
    }
    return outcome.failures.empty() ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 2;
}
