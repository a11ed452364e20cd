#include "engine/toys.hpp"

namespace graphrun::tests {
namespace {

constexpr auto summed = R"(nodes:
  sum: {type: toy_sum, in: source, add: 1}
  out: {type: toy_collect, in: sum}
)";

std::string first_line(const Outcome& outcome) { return lines_of(outcome).at(0); }

TEST_CASE_FIXTURE(ToyLab, "a misspelt parameter is shown in place, with the nearest name") {
    const std::string message = refusal("nodes:\n  sum: {type: toy_sum, in: source, fial_at: 1}\n");
    CHECK(message == Has("graph.yaml:3:36: node 'sum' (toy_sum) has no parameter 'fial_at'\n"
                         "      sum: {type: toy_sum, in: source, fial_at: 1}\n"
                         "                                       ^ did you mean 'fail_at'?"));
    CHECK_FALSE(fs::exists(path() / "cache"));
}

TEST_CASE_FIXTURE(ToyLab, "every problem of a graph is reported at once") {
    const std::string message = refusal(R"(nodes:
  a: {type: toy_summ, in: source}
  b: {type: toy_sum, in: sorce, add: 101}
  c: {type: toy_sum, in: split, spoil: maybe}
  d: {type: toy_tested, in: {data: source, spilt: split}}
  e: {type: toy_centre, in: source, uses_seed: no}
  f: {type: toy_apply, in: {model: source, data: source}}
  g: {type: toy_sum, in: source, add: $cuont}
)");
    for (const char* part :
         {"did you mean 'toy_sum'?", "did you mean 'source'?",
          "a number from -100 to 100, not '101'",
          "takes signal, but node 'split' (toy_split) gives split", "one of no, nan, shape",
          "did you mean 'split'?", "needs an input on its port 'split'", "true or false, not 'no'",
          "takes model", "did you mean 'count'?"}) {
        CHECK(message == Has(part));
    }
}

TEST_CASE_FIXTURE(ToyLab, "YAML that would be misread is refused") {
    CHECK(refusal("params: {a: 1, a: 2}") == Has("'a' is given twice"));
    CHECK(refusal("params: {<<: {a: 1}}") == Has("merge keys"));
    CHECK(refusal("params: &a {b: *a}") == Has("alias"));
    CHECK(refusal("params: {a: [1, 2}") == Has("not valid YAML"));
    CHECK(refusal("---\nparams: {}") == Has("one YAML document"));
    CHECK(refusal("node: {}") == Has("did you mean 'nodes'?"));
    CHECK(refusal("# caf\xe9") == Has("graph.yaml:2: this is not UTF-8"));
    CHECK(refusal(summed, {"count=2.5"}) == Has("whole number"));
    CHECK(lines_of(run(summed, {"count=010"})).size() == 10);
}

TEST_CASE_FIXTURE(ToyLab, "a graph past a limit is refused") {
    std::string bomb = "params:\n  a0: &a0 [x, x, x, x]\n";
    for (int level = 1; level < 20; ++level) {
        const std::string name = "a" + std::to_string(level);
        bomb += "  " + name + ": &" + name + " [" +
                join(std::vector(4, "*a" + std::to_string(level - 1))) + "]\n";
    }
    CHECK(refusal(bomb) == Has("aliases expanded"));
    CHECK(refusal("params:\n  a: " + std::string(40, '[') + std::string(40, ']')) ==
          Has("levels deep"));
    CHECK(refusal("#" + std::string(2 << 20, 'x')) == Has("larger than the limit"));
    const std::string ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
    CHECK(refusal(summed + ("sweep: {seed: " + ten + ", count: " + ten + ", sum.add: " + ten +
                            ", sum.skip_at: " + ten + "}")) == Has("at most 2000 arms"));
    write("base.yaml", "include: graph.yaml");
    CHECK(refusal(summed) == Has("includes itself"));
}

TEST_CASE_FIXTURE(ToyLab, "cycles and graphs with no output are refused") {
    CHECK(refusal("nodes:\n  a: {type: toy_sum, in: b}\n  b: {type: toy_sum, in: a}") ==
          Has("cycle: a <- b <- a"));
    CHECK(refusal("") == Has("no output"));
}

TEST_CASE_FIXTURE(ToyLab, "settings change parameters, nodes and wires") {
    CHECK(first_line(run(summed)) == "out 0 i0 train: 1 101");
    CHECK(first_line(run(summed, {"sum.add=5"})) == "out 0 i0 train: 5 105");
    CHECK(first_line(run(summed, {"out.in=source"})) == "out 0 i0 train: 0 100");
    CHECK(first_line(run(summed, {"sum.in.terms=[source, source]"})) == "out 0 i0 train: 1 201");
    CHECK(first_line(run(summed, {"sum={type: toy_cheap_sum, in: source}"})) ==
          "out 0 i0 train: 0 100");
    CHECK(refusal(summed, {"cont=2"}) == Has("did you mean 'count'?"));
    CHECK(refusal(summed, {"sun.add=2"}) == Has("did you mean 'sum'?"));
    CHECK(refusal(summed, {"count"}) == Has("KEY=VALUE"));
}

TEST_CASE_FIXTURE(
    ToyLab, "an including file overrides key by key, and paths are relative to their own file") {
    write("parts/numbers.txt", "7\n8\n");
    write("parts/part.yaml", std::string(summed) + "  items: {type: toy_items, file: numbers.txt}");
    write("base.yaml", std::string("include: parts/part.yaml") + toy_base);
    CHECK(lines_of(run("nodes: {sum: {skip_at: 107}}")) ==
          std::vector<std::string>{"out 0 i0 train: 8", "out 0 i1 train: 9 109"});
}

TEST_CASE_FIXTURE(ToyLab, "a sweep is a product of axes, and no setting leaks between arms") {
    const std::string graph =
        summed + std::string("sweep:\n  way: {raised: {sum.add: 9}, plain: {}}\n  count: [1, 2]");
    CHECK(
        lines_of(run(graph)) ==
        std::vector<std::string>{
            "way=raised,count=1 out 0 i0 train: 9 109", "way=raised,count=2 out 0 i0 train: 9 109",
            "way=raised,count=2 out 0 i1 train: 10 110", "way=plain,count=1 out 0 i0 train: 1 101",
            "way=plain,count=2 out 0 i0 train: 1 101", "way=plain,count=2 out 0 i1 train: 2 102"});
    CHECK(lines_of(run(graph, {"count=1", "way=raised", "sum.add=3"})) ==
          std::vector<std::string>{"way=raised,count=1 out 0 i0 train: 3 103"});

    Options one = options(graph);
    one.arm = "plain,count=1";
    CHECK(lines_of(run_graph(one)).size() == 1);
    one.arm = "plane";
    CHECK(message_of<InvalidInput>([&] { run_graph(one); }) == Has("no such arm"));
}

TEST_CASE_FIXTURE(ToyLab, "a run's graph.yaml repeats it from anywhere") {
    write("numbers.txt", "7\n8\n");
    for (const char* sweep : {"", "sweep: {sum.add: [1, 2]}"}) {
        const Outcome first =
            run(summed + std::string("  items: {file: numbers.txt}\n") + sweep, {"sum.skip_at=7"});
        Options again = options("");
        again.graph = first.folder / "graph.yaml";
        const Outcome second = run_graph(again);
        CHECK(lines_of(second) == lines_of(first));
        CHECK(total_computed(second) == 0);
    }
}

TEST_CASE_FIXTURE(ToyLab, "a drawing has the needed nodes and their wires") {
    const std::string dot = draw_graph(options(summed), DrawingFormat::dot);
    CHECK(dot == Has(R"("source" -> "sum";)"));
    CHECK_FALSE(dot.contains("split"));
}

}  // namespace
}  // namespace graphrun::tests
