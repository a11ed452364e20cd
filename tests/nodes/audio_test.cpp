#include <graphrun/hdf5.hpp>

#include "audio/augmentation.hpp"
#include "audio/feature_reader.hpp"
#include "audio/normalizer.hpp"
#include "audio/reader.hpp"
#include "audio/segmenter.hpp"
#include "nodes/signals.hpp"
#include "support/sound.hpp"

namespace graphrun::tests {
namespace {

using namespace audio;

Recording row_for(const fs::path& file, std::optional<double> start = {},
                  std::optional<double> end = {}, int channel = 0) {
    return {file.filename(), file, start, end, channel, "", fs::file_size(file)};
}

template <class Node = Reader>
Segment read_rows(const std::vector<Recording>& rows, const std::string& settings = "{}") {
    return harness<Node>(settings).compute({.item = {.recordings = rows}}).segments.at(0);
}

Matrix read(const fs::path& file) { return read_rows({row_for(file)}).frames.view(); }

std::string fault_of(const fs::path& file) {
    return message_of([&] { read(file); });
}

const Matrix& one_second() {
    static const Matrix samples = tone(440, 1, 8000).frames.view();
    return samples;
}

/// A 16-bit WAV whose two size fields are replaced.
std::string with_sizes(std::string wav, std::uint32_t size) {
    for (const std::size_t offset : {4, 40}) {
        wav.replace(offset, sizeof(size), reinterpret_cast<const char*>(&size), sizeof(size));
    }
    return wav;
}

TEST_CASE_FIXTURE(TempFolder, "any format, rate and number of channels gives the same sound") {
    for (const int format : {SF_FORMAT_WAV | SF_FORMAT_ULAW, SF_FORMAT_WAV | SF_FORMAT_ALAW,
                             SF_FORMAT_WAV | SF_FORMAT_PCM_U8, SF_FORMAT_WAV | SF_FORMAT_PCM_24,
                             SF_FORMAT_WAV | SF_FORMAT_PCM_32, SF_FORMAT_WAV | SF_FORMAT_FLOAT,
                             SF_FORMAT_NIST | SF_FORMAT_PCM_16, SF_FORMAT_FLAC | SF_FORMAT_PCM_16,
                             SF_FORMAT_AIFF | SF_FORMAT_PCM_16}) {
        for (const int rate : {8000, 12'345, 48'000}) {
            const Matrix samples = read(write_sound(
                path() / "sound",
                tone(440, 1, rate).frames.view().replicate(1, rate == 8000 ? 1 : 2), rate, format));
            REQUIRE(samples.rows() == 8000);
            CHECK(largest_difference(samples.middleRows(400, 7200),
                                     one_second().middleRows(400, 7200)) < 0.02);
        }
    }
    const int float_wav = SF_FORMAT_WAV | SF_FORMAT_FLOAT;
    Matrix fading = one_second() * 32767;
    fading.bottomRows(4000) /= 10'000;
    CHECK(read_rows({row_for(write_sound(path() / "fading.wav", fading, 8000, float_wav), 0.5)})
              .frames.view()
              .maxCoeff() < 1e-4);
    CHECK_THROWS_AS(read(write_sound(path() / "mute.wav", Matrix::Zero(8000, 1), 8000,
                                     SF_FORMAT_WAV | SF_FORMAT_ALAW)),
                    Skip);
    CHECK(largest_difference(
              read(write_sound(path() / "scaled.wav", one_second() * 32767, 8000, float_wav)),
              one_second()) < 1e-4);
}

TEST_CASE_FIXTURE(TempFolder, "MP3 and Ogg are trusted for the frames that can be read") {
    for (const int format :
         {SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III, SF_FORMAT_OGG | SF_FORMAT_VORBIS}) {
        const fs::path file =
            write_sound(path() / "lossy", white_noise(10, 16'000).frames.view(), 16'000, format);
        CHECK(read(file).rows() == doctest::Approx(80'000).epsilon(0.02));
        fs::resize_file(file, fs::file_size(file) / 2);
        CHECK(read(file).rows() == doctest::Approx(40'000).epsilon(0.3));
    }
}

TEST_CASE_FIXTURE(TempFolder, "a file cut short is reported as truncated") {
    for (const int container : {SF_FORMAT_WAV, SF_FORMAT_AIFF, SF_FORMAT_AU, SF_FORMAT_FLAC,
                                SF_FORMAT_NIST, SF_FORMAT_W64, SF_FORMAT_RF64, SF_FORMAT_CAF}) {
        INFO(container);
        const fs::path file = write_sound(path() / "cut", white_noise(3, 8000).frames.view(), 8000,
                                          container | SF_FORMAT_PCM_16);
        CHECK(read(file).rows() == 24'000);
        fs::resize_file(file, fs::file_size(file) / 2);
        CHECK(fault_of(file) == Has("truncated"));
    }
}

TEST_CASE_FIXTURE(TempFolder, "odd headers are read or named") {
    const std::string wav = text_of(write_sound(path() / "good.wav", one_second(), 8000));
    CHECK(read(write("piped.wav", with_sizes(wav, 0xFFFFFFFF))).rows() == 8000);
    CHECK(read(write("piped.wav", with_sizes(wav, 0x7FFFF000))).rows() == 8000);
    CHECK(fault_of(write("unfinished.wav", with_sizes(wav, 0))) ==
          Has("unfinished.wav: its header gives a length of 0"));
    CHECK(fault_of(write_sound(path() / "bare.wav", Matrix(0, 1), 8000)) == Has("empty"));
    CHECK(fault_of(write("header.wav", wav.substr(0, 44))) == Has("empty"));
    CHECK(fault_of(write("nothing.wav", "")) == Has("empty"));
    CHECK(fault_of(write("text.au", std::string(5000, 't'))) == Has("not audio"));
    CHECK(fault_of(write("phone.wav", std::string("\0\0\0 ftypM4A ", 12) +
                                          std::string(100, '\0'))) == Has("m4a"));
    CHECK(fault_of(write("browser.wav", "\x1a\x45\xdf\xa3" + std::string(100, '\1'))) ==
          Has("WebM audio, which is not read; convert it with: ffmpeg"));
    std::string sphere =
        "NIST_1A\n   1024\nchannel_count -i 1\nsample_rate -i 8000\nsample_n_bytes -i 2\n"
        "sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n";
    sphere.resize(3000, ' ');
    CHECK(fault_of(write("ldc.sph", sphere)) == Has("shorten"));
    Matrix spoilt = one_second();
    spoilt(4000, 0) = NAN;
    CHECK(
        fault_of(write_sound(path() / "nan.wav", spoilt, 8000, SF_FORMAT_WAV | SF_FORMAT_FLOAT)) ==
        Has("sample 4000 (at 0.500 s)"));
}

TEST_CASE_FIXTURE(TempFolder, "spans and channels are joined in order") {
    Matrix stereo(8000, 2);
    stereo << one_second(), white_noise(1, 8000).frames.view();
    const fs::path file =
        write_sound(path() / "stereo.wav", stereo, 8000, SF_FORMAT_WAV | SF_FORMAT_FLOAT);
    Matrix expected(6000, 1);
    expected << stereo.col(1).tail(4000), stereo.col(0).head(2000);
    CHECK(largest_difference(
              read_rows({row_for(file, 0.5, 1.1, 2), row_for(file, {}, 0.25, 1)}).frames.view(),
              expected) == 0);
    CHECK(message_of([&] { read_rows({row_for(file, 2)}); }) == Has("past its end"));
    CHECK(message_of([&] { read_rows({row_for(file, 0, 1000)}); }) == Has("spans are in seconds"));
    CHECK(message_of([&] { read_rows({row_for(file, {}, {}, 3)}); }) == Has("2 channels"));
    CHECK_THROWS_AS(read_rows({row_for(file)}, "{max_duration: 1}"), Skip);
    CHECK_THROWS_AS(harness<Reader>("{rate: 0}"), InvalidInput);
}

std::vector<std::pair<double, double>> cuts(double seconds, Role role,
                                            const std::string& settings = "{}") {
    std::vector<std::pair<double, double>> spans;
    for (const Segment& part :
         harness<Segmenter>(settings)
             .compute(testing::inputs({{silence(seconds, 100)}}, {.role = role}))
             .segments) {
        spans.emplace_back(part.start, part.seconds());
    }
    return spans;
}

TEST_CASE("the segmenter slides for training and tiles for test") {
    using Spans = std::vector<std::pair<double, double>>;
    CHECK(cuts(34, Role::train) == Spans{{0, 20}, {5, 20}, {10, 20}});
    CHECK(cuts(10, Role::train) == Spans{{0, 10}});
    CHECK(cuts(26, Role::test) == Spans{{0, 26}});
    CHECK(cuts(27, Role::test) == Spans{{0, 13.5}, {13.5, 13.5}});
    CHECK(cuts(50, Role::test).size() == 3);
    CHECK(cuts(26, Role::train, "{truncate: 10}") == Spans{{0, 10}, {5, 10}});
    CHECK(message_of<Skip>([] { cuts(9.99, Role::test); }) == Has("shorter than min_length"));
    CHECK_THROWS_AS(harness<Segmenter>("{length: 5}"), InvalidInput);

    Random random(1);
    for (int trial = 0; trial < 50; ++trial) {
        const double seconds = 10 + random.below(20'000) / 100.0;
        const Spans tiles = cuts(seconds, Role::test);
        CHECK(tiles.back().first + tiles.back().second == doctest::Approx(seconds));
        for (int parts = 1; parts < 30; ++parts) {
            CHECK(std::abs(seconds / static_cast<double>(tiles.size()) - 20) <=
                  std::abs(seconds / parts - 20) + 1e-9);
        }
    }
}

TEST_CASE("the normalizer scales the peak, and leaves silence") {
    CHECK(harness<Normalizer>("{peak: 0.5}")(as_audio(Matrix{{0.1F}, {-0.2F}}, 12'345))
              .frames.view() == Matrix{{0.25F}, {-0.5F}});
    CHECK(harness<Normalizer>()(silence(1, 8000)).frames.view().isZero(0));
    CHECK_THROWS_AS(harness<Normalizer>("{peak: 0}"), InvalidInput);
}

TEST_CASE("perturbed copies differ but repeat with the seed, and degrading moves nothing in time") {
    const Inputs voice = testing::inputs({{vowel(120, 2.5, 8000)}});
    const Value copies = harness<Perturb>("{copies: 3}").compute(voice);
    CHECK(copies.segments.at(1).frames.rows() != copies.segments.at(2).frames.rows());
    CHECK(largest_difference(
              copies.segments[2].frames.view(),
              harness<Perturb>("{copies: 3}").compute(voice).segments[2].frames.view()) == 0);
    CHECK(harness<Perturb>()
              .compute(testing::inputs({{silence(0.01, 11'025)}}))
              .segments.at(5)
              .frames.view()
              .isZero(0));

    const Segment spoilt = harness<Degrade>("{share: 1}")(copies.segments[0]);
    CHECK(spoilt.frames.rows() == copies.segments[0].frames.rows());
    CHECK(largest_difference(spoilt.frames.view(), copies.segments[0].frames.view()) > 0.01);
    CHECK(harness<Degrade>("{share: 1}")(silence(0.01, 11'025)).frames.view().isZero(0));
}

template <class Number>
std::string npy(const std::string& fields, const std::vector<Number>& numbers) {
    const std::string header = "{" + fields + ", }\n";
    return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
           std::string(reinterpret_cast<const char*>(numbers.data()),
                       numbers.size() * sizeof(Number));
}

TEST_CASE_FIXTURE(TempFolder, "features read alike from text, .npy and HDF5") {
    const Matrix expected{{1.5, 2}, {3, 4}, {5, -6}};
    {
        SegmentFile file(path() / "x.h5");
        file.add("/group/frames", {expected});
    }
    for (const fs::path& file :
         {write("a.csv", "1.5,2\n3,4\n5,-6\n"),
          write("b.csv", "\ufeffMy tracks\r\n\r\nLA;LP\r\n1,5;2\r\n3;4\r\n5;-6\r\n;\r\n"),
          write("c.csv", ",0,1\n0,1.5,2\n1,3,4\n2,5,-6\n"), write("e.txt", "1.5e0  2\n 3 4\n5 -6"),
          write("f.npy", npy<float>("'descr': '<f4', 'fortran_order': False, 'shape': (3, 2)",
                                    {1.5, 2, 3, 4, 5, -6})),
          write("g.NPY", npy<double>("'descr': '<f8', 'fortran_order': True, 'shape': (3, 2)",
                                     {1.5, 3, 5, 2, 4, -6})),
          path() / "x.h5"}) {
        INFO(file);
        CHECK(largest_difference(read_rows<FeatureReader>({row_for(file)}).frames.view(),
                                 expected) == 0);
    }
    const Segment span = read_rows<FeatureReader>({row_for(path() / "b.csv", 0.5)}, "{rate: 2}");
    CHECK(span.channels == std::vector<std::string>{"LA", "LP"});
    CHECK(span.frames.view() == expected.bottomRows(2));

    const auto fault = [](const fs::path& file) {
        return message_of([&] { read_rows<FeatureReader>({row_for(file)}); });
    };
    const fs::path smile =
        write("smile.csv", "name;frameTime;b;a\n'x';0;2;1.5\n'x';0.01;4;3\n'x';0.02;-6;5\n");
    CHECK(read_rows<FeatureReader>({row_for(smile)}, "{channels: [a, b]}").frames.view() ==
          expected);
    CHECK(fault(smile) == Has("'name' is no feature"));
    CHECK(read_rows<FeatureReader>({row_for(write("numbered.csv", "0,1,2\n0,1,2\n3,4,5\n"))})
              .frames.rows() == 2);
    CHECK(fault(write("either.csv", "0,1\n1,0\n")) == Has("could be a header or a frame"));
    CHECK(fault(write("pitch.csv", "120,5\n118,25\n")) == Has("decimal commas"));
    CHECK(fault(write("blank.csv", "1,2\n,4\n5,6\n")) == Has("line 2, column 1"));
    CHECK(fault(write("ragged.csv", "1,2\n3\n5,6\n")) == Has("line 2 has 1 cell"));
    CHECK(fault(write("short.npy",
                      npy<float>("'descr': '<f4', 'fortran_order': False, 'shape': (3, 2)",
                                 {1}))) == Has("truncated"));
    CHECK(fault(write("object.npy",
                      npy<float>("'descr': '|O', 'fortran_order': False, 'shape': (1,)", {1}))) ==
          Has("save it as float32"));
    CHECK(fault(write("nan.npy", npy<float>("'descr': '<f4', 'fortran_order': False, 'shape': (2,)",
                                            {1, NAN}))) == Has("frame 1 holds NaN"));
}

}  // namespace
}  // namespace graphrun::tests
