#include "coordination/correlation_matrix.hpp"
#include "coordination/eigenspectrum.hpp"

GRAPHRUN_PLUGIN(registrar) {
    using namespace graphrun::coordination;
    registrar.add<CorrelationMatrix, Eigenspectrum>();
}
