#include "corpus/labels.hpp"
#include "corpus/manifest.hpp"
#include "corpus/split.hpp"

GRAPHRUN_PLUGIN(registrar) {
    using namespace graphrun::corpus;
    registrar.add<Manifest, Labels, Split>();
}
