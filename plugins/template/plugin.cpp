#include "velocity.hpp"

GRAPHRUN_PLUGIN(registrar) { registrar.add<Velocity>(); }
