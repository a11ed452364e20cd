#include "pauses.hpp"

GRAPHRUN_PLUGIN(registrar) { registrar.add<Pauses>(); }
