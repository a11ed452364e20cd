#include "report/export.hpp"
#include "report/reporter.hpp"

GRAPHRUN_PLUGIN(registrar) {
    registrar.add<graphrun::report::Export>();
    registrar.reporters.emplace_back(graphrun::report::write_results);
}
