#pragma once

#include <string>
#include <vector>

/// The defaults are paper 1's, for its tract-variable model.
namespace graphrun::learning {

struct TrainingSettings {
    int max_epochs = 300;
    int patience = 15;
    int batch_size = 128;
    double learning_rate = 2e-5;
    int min_updates = 25;
    int halve_every = 0;
    double min_rate = 0;
    std::string stop_on = "loss";
    std::string device = "cpu";
};

struct DilatedCnnSettings : TrainingSettings {
    int filters = 16;
    int c6_filters = 8;
    int c6_kernel = 4;
    int embedding = 64;
    int d2_units = 16;
    float dropout = 0.5F;
    float l2 = 0.01F;
};

struct BaselineCnnSettings : TrainingSettings {
    std::vector<double> filters{256, 128};
    std::vector<double> dropout{0.5, 0.7};
    int kernel = 8;
    int pool = 8;
    int embedding = 64;
    float l2 = 0.01F;
    double seconds = 10;
};

struct LstmSettings : TrainingSettings {
    LstmSettings()
        : TrainingSettings{
              .learning_rate = 2e-4, .min_updates = 5, .halve_every = 10, .min_rate = 2e-5} {}

    std::vector<double> units{64, 64};
    std::vector<double> recurrent_dropout{0.4, 0.3};
    int d3_units = 32;
};

struct InversionSettings {
    int channels = 96;
    int steps = 11'000;
    int batch_size = 8;
    int crop = 192;
    double learning_rate = 4e-3;
};

}  // namespace graphrun::learning
