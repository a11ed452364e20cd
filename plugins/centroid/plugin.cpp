#include "centroid.hpp"

GRAPHRUN_PLUGIN(registrar) { registrar.add<Centroid>(); }
