#include <unistd.h>

#include <cstring>
#include <graphrun/testing.hpp>
#include <graphrun/text.hpp>

#include "audio/feature_files.hpp"
#include "cache/entry.hpp"
#include "cache/key.hpp"
#include "common/inversion_model.hpp"
#include "corpus/labels.hpp"
#include "corpus/manifest.hpp"
#include "corpus/split.hpp"
#include "plan/checked_graph.hpp"
#include "spec/graph_file.hpp"

/// libFuzzer's entry to each reader of users' files. A reader may refuse, but not crash or hang.
namespace graphrun {
namespace {

std::string as_file(std::string_view bytes, const char* extension) {
    const std::string path = "input-" + std::to_string(getpid()) + extension;
    write_file(path, bytes);
    return path;
}

void read_graph(std::string_view bytes) {
    static const loader::Registry registry = [] {
        loader::Registry standard;
        standard.load_standard_plugins();
        return standard;
    }();
    const spec::Yaml document =
        spec::read_graph(as_file(bytes, ".yaml"), share_folder() / "graphs");
    const plan::CheckedGraph graph = plan::check_graph(document, registry, {});
    spec::emit_yaml(plan::flat_document(graph.arms.front(), graph.document), 2);
}

void read_manifest(std::string_view bytes) {
    const std::string file = as_file(bytes, bytes.starts_with("PK") ? ".xlsx" : ".csv");
    const Table table = testing::harness<corpus::Manifest>("{path: " + file + "}").tabulate();
    testing::harness<corpus::Split>().tabulate(testing::harness<corpus::Labels>().tabulate(table));
}

void read_features(std::string_view bytes) {
    if (bytes.starts_with('\x93')) {
        audio::parse_npy(bytes);
    } else {
        audio::parse_feature_table(bytes);
    }
}

/// The checksum is made right, or nothing behind it would ever be reached.
void read_model(std::string_view bytes) {
    std::string sealed(bytes);
    if (sealed.size() >= sizeof(cache::Key)) {
        const std::size_t body = sealed.size() - sizeof(cache::Key);
        const cache::Key checksum = cache::hash_bytes(bytes.substr(0, body));
        std::memcpy(&sealed[body], &checksum, sizeof(checksum));
    }
    const cache::Entry entry = cache::decode(std::move(sealed));
    cache::encode(entry);
    common::compact_layers(entry.value);
}

}  // namespace
}  // namespace graphrun

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    using namespace graphrun;
    static const auto reader = std::map<std::string, void (*)(std::string_view)>{
        {"graph", read_graph},
        {"manifest", read_manifest},
        {"features", read_features},
        {"model", read_model}}.at(std::getenv("GRAPHRUN_FUZZ"));
    try {
        reader({data, size});
    } catch (const std::exception&) {
        return 0;
    }
    return 0;
}
