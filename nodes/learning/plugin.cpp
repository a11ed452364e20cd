#include "learning/classifiers.hpp"
#include "learning/embedding_cache.hpp"
#include "learning/inversion_trainer.hpp"

GRAPHRUN_PLUGIN(registrar) {
    using namespace graphrun::learning;
    registrar.add<DilatedCnn, BaselineCnn, Lstm, EmbeddingCache, InversionTrainer>();
}
