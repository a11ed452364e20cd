#include <format>

#include "corpus/labels.hpp"
#include "corpus/layouts.hpp"
#include "corpus/manifest.hpp"
#include "corpus/split.hpp"
#include "nodes/signals.hpp"

namespace graphrun::tests {
namespace {

using namespace corpus;

class Manifests : public TempFolder {
public:
    static Table read_file(const fs::path& file, const std::string& settings = "") {
        return harness<Manifest>(std::format("{{path: '{}', {}}}", file.string(), settings))
            .tabulate();
    }

    Table read(const std::string& text, const std::string& settings = "") const {
        return read_file(write("m.csv", text), settings);
    }

    Table labelled(const std::string& text, const std::string& settings = "{}") const {
        return harness<Labels>(settings).tabulate(read(text));
    }

    std::string refusal(const std::string& text) const {
        return message_of([&] { harness<Split>().tabulate(labelled(text)); });
    }
};

/// "id/speaker/class: path@start path ..." for each item.
std::string digest(const Table& table) {
    std::vector<std::string> items;
    for (const Item& item : table.items) {
        items.push_back(std::format("{}/{}/{}:", item.id, item.speaker,
                                    item.label < 0 ? "" : table.classes[item.label]));
        for (const Recording& row : item.recordings) {
            items.back() += " " + row.path + (row.start ? std::format("@{}", *row.start) : "");
        }
    }
    return join(items, "; ");
}

std::string classes_of(const Table& table) {
    std::string letters;
    for (const Item& item : table.items) {
        letters += table.classes[item.label][0];
    }
    return letters;
}

/// One session a score, each of its own speaker.
std::string scored(const std::string& header, const std::vector<std::string>& scores) {
    std::string text = "path,speaker," + header + "\n";
    for (int number = 10; const std::string& score : scores) {
        text += std::format("{0}.wav,p{0},{1}\n", number++, score);
    }
    return text;
}

TEST_CASE_FIXTURE(Manifests, "a manifest reads the same however it was saved") {
    const std::string expected =
        "s1/007/normal: audio/a.wav audio/b.wav@1.5; s2/8/severe: audio/c.wav";
    for (const char* text :
         {"path,speaker,session,hamd,start\naudio/a.wav,007,s1,3,\naudio/b.wav,007,s1,3,1.5\naudio/"
          "c.wav,8,s2,20,\n",
          "\ufeffsep=;\r\nStudy, 2026\r\n;;;;\r\n Path "
          ";SPEAKER;Session;HAM-D;Start\r\naudio\\a.wav; 007 ;s1;3,0;\r\n\r\n"
          "audio\\b.wav;007;s1;3;1,5\r\naudio\\c.wav;8;s2;20\r\n;;;;\r\n",
          "\"\"\t\"path\"\t\"speaker\"\t\"session\"\t\"hamd\"\t\"start\"\n\"1\"\t\"audio/"
          "c.wav\"\t\"8\"\t\"s2\"\t20\tNA\n"
          "\"2\"\t\"audio/a.wav\"\t\"007\"\t\"s1\"\t3\tNA\n\"3\"\t\"audio/"
          "b.wav\"\t\"007\"\t\"s1\"\t3\t1.5",
          "note, path, speaker, session, hamd, start\r\"a \"\"b\"\",\nc\", audio/a.wav, 007, s1, "
          "3\r, audio/b.wav, 007, s1, 3, 1.5\r, audio/c.wav, 8, s2, 20"}) {
        CHECK(digest(labelled(text)) == expected);
    }
    for (const char* workbook : {"inline-strings.xlsx", "shared-strings.xlsx"}) {
        CHECK(digest(harness<Labels>().tabulate(
                  read_file(source_folder() / "tests/data" / workbook))) == expected);
    }
    CHECK(message_of([&] { read_file(write("text.xlsx", "path")); }) ==
          Has("not a readable .xlsx"));
}

TEST_CASE_FIXTURE(Manifests, "a bad cell is named by row and column, and never read as 0") {
    const std::string scores = refusal(scored("hamd", {"3", "", "53", "high", "NA"}));
    for (const char* part : {"m.csv:3: column 'hamd' is blank",
                             "m.csv:4: column 'hamd': '53' is not a score from 0 to 52",
                             "m.csv:5: column 'hamd': 'high'", "m.csv:6: column 'hamd' is blank"}) {
        CHECK(scores == Has(part));
    }
    CHECK(labelled(scored("hamd", {"3", "", "30"}), "{missing: skip}").dropped.size() == 1);
    CHECK(refusal("path,speaker,session,hamd\na,p,s,3\nb,p,s,4\n") ==
          Has("m.csv:3: column 'hamd': session 's' has '4' here, but '3' on line 2"));
    CHECK(refusal("path,speaker,session\na,p,1\nb,q,1\n") == Has("column 'speaker': session '1'"));
    CHECK(refusal("path,speaker\na,P07\nb,P7\n") == Has("leading zeros"));
    CHECK(refusal("path,speaker\na,P1\nb,p1\n") == Has("letter case"));
    CHECK(refusal("path,speaker\na,\n") == Has("m.csv:2: column 'speaker' is blank"));
    CHECK(refusal("path,hamd\na,3,5\n") == Has("3 cells, but the header has 2"));
    CHECK(refusal("path,start\na,\"1,234\"\n") == Has("thousands"));
    CHECK(refusal("path,start,end\na,5,4\n") == Has("not after the start"));
    CHECK(refusal("path,channel\na,0\n") == Has("first channel is 1"));
    CHECK(refusal("path,session\na,s\na,s\n") == Has("already has this recording"));
    CHECK(refusal("path,Label,label\n") == Has("comes twice"));
    CHECK(refusal("file,speaker\na,p\n") == Has("no header with a column 'path'"));
    CHECK(refusal("path\n\"a\n") == Has("never closed"));
    CHECK(refusal("path,label\na,x\nb,y\n") == Has("needs a `speaker` column"));
}

TEST_CASE_FIXTURE(Manifests, "rows can be filtered, and be items of their own") {
    const std::string text = "path,session,task\na.wav,s,Read\nb.wav,s,free\nc.wav,t,free\n";
    CHECK(digest(read(text, "where: {task: FREE}")) == "s//: b.wav; t//: c.wav");
    CHECK(digest(read(text, "item: row")) == "s#1//: a.wav; s#2//: b.wav; t//: c.wav");
    CHECK(digest(read("path\nx/a.wav\ny/a.wav\nb.wav\n",
                      "defaults: {task: free}, where: {task: free}")) ==
          "b//: b.wav; x/a.wav//: x/a.wav; y/a.wav//: y/a.wav");
    CHECK(message_of<Skip>([&] { read(text, "where: {task: sung}"); }) == Has("Read;free"));
    CHECK(message_of<InvalidInput>([&] { read(text, "where: {tsak: free}"); }) ==
          Has("did you mean 'task'?"));
}

TEST_CASE_FIXTURE(Manifests, "each scale's cut-offs are the documented ones") {
    CHECK(classes_of(labelled(scored("hamd", {"7", "8", "18", "19"}))) == "nmms");
    CHECK(classes_of(labelled(scored("qids", {"5", "6", "15", "16"}))) == "nmms");
    CHECK(classes_of(labelled(scored("PHQ-8", {"9", "10"}))) == "cd");
    CHECK(classes_of(labelled(scored("phq9", {"9", "10"}))) == "cd");
    CHECK(classes_of(labelled(scored("BDI-II", {"13", "14"}))) == "cd");
    CHECK(classes_of(labelled(scored("sds", {"52.5", "53"}))) == "cd");
    CHECK(classes_of(labelled(scored("hamd", {"7", "8", "19", "20"}), "{rule: paper2}")) == "cd");
    CHECK(classes_of(labelled(scored("madrs", {"6", "7"}),
                              "{from: madrs, cutoffs: 7, classes: [well, ill]}")) == "wi");
    // Mild against moderate is a disagreement, though both are in one class.
    const Table both = labelled(scored("hamd,qids", {"7,5", "13,11", "19,", ",6"}));
    CHECK(classes_of(both) == "nsm");
    CHECK(both.dropped.at(0).reason == Has("different severity levels"));
    CHECK(refusal(scored("phq9,bdi", {"1,1"})) == Has("choose one with `from`"));
}

TEST_CASE_FIXTURE(Manifests, "labels ignore letter case, and come before scores") {
    const Table table =
        labelled(scored("label,hamd", {"Severe,0", "mild,0", "SEVERE,0", "Severe,0"}));
    CHECK(table.classes == std::vector<std::string>{"mild", "Severe"});
    CHECK(classes_of(table) == "SmSS");
    CHECK(labelled(scored("label", {"10", "2.0", "2", "2"})).classes ==
          std::vector<std::string>{"2", "10"});
    CHECK(refusal(scored("label", {"a", "A"})) == Has("two classes are needed"));
}

Table demo() { return harness<Labels>().tabulate(Manifests::read_file("builtin:demo")); }

TEST_CASE("any split keeps speakers apart and classes in proportion") {
    const Table table = demo();
    std::set<std::vector<Role>> distinct;
    for (int seed = 0; seed < 10; ++seed) {
        const bool is_kfold = seed % 2 == 0;
        const Table divided = harness<Split>(std::format("{{seed: {}, folds: {}, repeats: 2}}",
                                                         seed, is_kfold ? 5 : 0))
                                  .tabulate(table);
        REQUIRE(divided.folds.size() == (is_kfold ? 10 : 2));
        std::vector<int> times_tested(table.items.size());
        for (const Fold& fold : divided.folds) {
            std::map<std::string, std::set<Role>> roles;
            Eigen::Array33d counts = Eigen::Array33d::Zero();
            for (std::size_t i = 0; i < table.items.size(); ++i) {
                roles[table.items[i].speaker].insert(fold.roles[i]);
                ++counts(table.items[i].label, static_cast<Index>(fold.roles[i]));
                times_tested[i] += fold.roles[i] == Role::test ? 1 : 0;
            }
            CHECK(
                std::ranges::all_of(roles, [](const auto& own) { return own.second.size() == 1; }));
            CHECK(((counts.colwise() / counts.rowwise().sum()).rowwise() -
                   Eigen::Array3d(0.6, 0.2, 0.2).transpose())
                      .abs()
                      .maxCoeff() < 0.06);
            distinct.insert(fold.roles);
        }
        CHECK((!is_kfold || times_tested == std::vector<int>(table.items.size(), 2)));
    }
    CHECK(distinct.size() == 60);
    const Table one_out = harness<Split>("{method: loso}").tabulate(table);
    CHECK(one_out.folds.size() == 90);
    CHECK(std::ranges::count(one_out.folds[7].roles, Role::train) == 356);
}

TEST_CASE_FIXTURE(Manifests, "the manifest's own split is followed, unless it leaks") {
    const std::string text = scored("label,split", {"a,Train", "b,train", "a,dev", "b,test"});
    CHECK(harness<Split>().tabulate(labelled(text)).folds.at(0).roles ==
          std::vector{Role::train, Role::train, Role::validation, Role::test});
    CHECK(refusal(text + "20.wav,p10,a,test\n") == Has("have the same speaker, 'p10'"));

    Table copied = labelled(text);
    for (const int item : {0, 3}) {
        copied.items[item].recordings[0].content = "same";
        copied.items[item].recordings[0].bytes = 100'000;
    }
    CHECK(message_of<InvalidInput>([&] { harness<Split>().tabulate(copied); }) ==
          Has("hold the same audio"));
    copied.items[0].recordings[0].end = copied.items[3].recordings[0].start = 10;
    CHECK_NOTHROW(harness<Split>().tabulate(copied));
}

TEST_CASE(
    "shuffling moves labels among speakers, and the synthetic corpora have their stated size") {
    const Table shuffled =
        harness<Labels>("{shuffle: true}").tabulate(Manifests::read_file("builtin:demo"));
    CHECK(classes_of(shuffled) != classes_of(demo()));
    CHECK(std::ranges::is_permutation(classes_of(shuffled), classes_of(demo())));
    const Table large = Manifests::read_file("builtin:paper-size");
    CHECK(large.items.size() == 1225);
    CHECK(large.items.back().speaker == "s140");
}

class Layouts : public Manifests {
public:
    void audio(const fs::path& name) const { write(name, std::string(2000, 'x')); }

    /// The digest, with paths relative to this folder.
    std::string imported(const std::string& layout) {
        const Imported result = import_layout(layout, path());
        warnings = join(result.warnings, "\n");
        std::string text = digest(labelled(result.manifest));
        for (std::size_t at = 0; (at = text.find(path().string() + "/")) != std::string::npos;) {
            text.erase(at, path().string().size() + 1);
        }
        return text;
    }

    std::string warnings;
};

TEST_CASE_FIXTURE(Layouts, "import eatd") {
    for (const char* name : {"t_1/positive.wav", "t_1/positive_out.wav", "t_1/neutral.wav",
                             "t_1/._neutral.wav", "v_1/negative.wav"}) {
        audio(name);
    }
    write("t_1/negative.wav", std::string(44, 'x'));
    write("t_1/label.txt", "43\n");
    write("t_1/new_label.txt", "53.75\n");
    write("v_1/new_label.txt", "40.0");
    CHECK(imported("eatd") ==
          "t_1/t_1/depressed: t_1/positive.wav t_1/neutral.wav; v_1/v_1/control: v_1/negative.wav");
    CHECK(warnings == Has("t_1/negative.wav is empty"));
    CHECK(message_of<InvalidInput>([&] { import_layout("androids", path()); }) ==
          Has("expects Reading-Task"));
}

TEST_CASE_FIXTURE(Layouts, "import daic-woz") {
    for (const std::string id : {"318", "409", "500"}) {
        audio(std::format("{0}_P/{0}_AUDIO.wav", id));
        write(std::format("{0}_P/{0}_TRANSCRIPT.csv", id),
              "start_time\tstop_time\tspeaker\tvalue\n1\t2\tEllie\thi, "
              "there\n2.5\t4\tParticipant\twell, fine\n");
    }
    write("train_split_Depression_AVEC2017.csv",
          "Participant_ID,PHQ8_Binary,PHQ8_Score\n409,0,10\n");
    write("full_test_split.csv", "participant_ID,PHQ_Binary,PHQ_Score\n318,0,3\n");
    CHECK(imported("daic-woz") ==
          "318/318/control: 318_P/318_AUDIO.wav@2.5; 409/409/depressed: 409_P/409_AUDIO.wav@2.5");
    CHECK(warnings == Has("318's transcript is known"));
    CHECK(warnings == Has("500 has no score"));
}

TEST_CASE_FIXTURE(Layouts, "import androids") {
    for (const char* name :
         {"Reading-Task/audio/HC/01_CF56_1.wav", "Interview-Task/audio/PT/01_PM40_2.wav",
          "Interview-Task/audio_clip/01_PM40_2/10.wav",
          "Interview-Task/audio_clip/01_PM40_2/2.wav"}) {
        audio(name);
    }
    CHECK(imported("androids") ==
          "01_C-read/01_C/control: Reading-Task/audio/HC/01_CF56_1.wav; 01_P-free/01_P/depressed: "
          "Interview-Task/audio_clip/01_PM40_2/2.wav Interview-Task/audio_clip/01_PM40_2/10.wav");
}

TEST_CASE_FIXTURE(Layouts, "import folders") {
    for (const char* name :
         {"ill/ann/1.WAV", "ill/ann/._1.wav", "ill/ann/notes.txt", "well/bo/1.flac", "stray.wav"}) {
        audio(name);
    }
    CHECK(imported("folders") ==
          "ill/ann/1/ann/ill: ill/ann/1.WAV; well/bo/1/bo/well: well/bo/1.flac");
    CHECK(warnings == Has("stray.wav is not in a class/speaker folder"));
}

}  // namespace
}  // namespace graphrun::tests
