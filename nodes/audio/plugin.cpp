#include "audio/augmentation.hpp"
#include "audio/feature_reader.hpp"
#include "audio/normalizer.hpp"
#include "audio/reader.hpp"
#include "audio/segmenter.hpp"

GRAPHRUN_PLUGIN(registrar) {
    using namespace graphrun::audio;
    registrar.add<Reader, FeatureReader, Segmenter, Normalizer, Perturb, Degrade>();
}
