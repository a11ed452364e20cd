#include "spec/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <format>
#include <graphrun/errors.hpp>
#include <graphrun/text.hpp>
#include <map>
#include <set>
#include <sstream>

namespace graphrun::spec {
namespace {

constexpr std::size_t max_file_bytes = 1 << 20;
constexpr std::size_t max_depth = 32;
constexpr std::size_t max_values = 50'000;
constexpr std::size_t max_expanded_bytes = 4 * max_file_bytes;

/// Builds our tree from parser events, which is where duplicates and alias bombs can be caught.
class TreeBuilder : public YAML::EventHandler {
public:
    explicit TreeBuilder(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

    Yaml take_root() { return std::move(root_); }
    Position at(const YAML::Mark& mark) const { return {source_, mark.line, mark.column}; }

    void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        add_leaf({.position = at(mark)}, anchor);
    }

    void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  const std::string& text) override {
        add_leaf(Yaml::scalar(text, at(mark)), anchor);
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto target = anchors_.find(anchor);
        if (target == anchors_.end()) {
            throw InvalidInput(at(mark).explain("an alias may not refer to what contains it"));
        }
        count(target->second, open_.size(), at(mark));
        add(target->second, YAML::NullAnchor);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open({.kind = Yaml::Kind::list, .position = at(mark)}, anchor);
    }

    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open(Yaml::map(at(mark)), anchor);
    }

    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct Open {
        Yaml value;
        YAML::anchor_t anchor;
        std::set<std::string> keys;
        bool awaits_value = false;
    };

    void count(const Yaml& value, std::size_t depth, const Position& position) {
        bytes_ += value.text.size();
        if (++values_ > max_values || bytes_ > max_expanded_bytes) {
            throw InvalidInput(position.explain(
                std::format("too large with its aliases expanded: the limit is {} values and {} MB",
                            max_values, max_expanded_bytes >> 20)));
        }
        if (depth > max_depth) {
            throw InvalidInput(
                position.explain(std::format("nested more than {} levels deep", max_depth)));
        }
        for (const Yaml& item : value.items) {
            count(item, depth + 1, position);
        }
        for (const Entry& entry : value.entries) {
            bytes_ += entry.key.size();
            count(entry.value, depth + 1, position);
        }
    }

    void add_leaf(Yaml value, YAML::anchor_t anchor) {
        count(value, open_.size(), value.position);
        add(std::move(value), anchor);
    }

    void open(Yaml value, YAML::anchor_t anchor) {
        count(value, open_.size(), value.position);
        open_.push_back({.value = std::move(value), .anchor = anchor});
    }

    void close() {
        Open closed = std::move(open_.back());
        open_.pop_back();
        add(std::move(closed.value), closed.anchor);
    }

    void add(Yaml value, YAML::anchor_t anchor) {
        if (anchor != YAML::NullAnchor) {
            anchors_[anchor] = value;
        }
        if (open_.empty()) {
            add_document(std::move(value));
        } else if (Open& parent = open_.back(); parent.value.is_list()) {
            parent.value.items.push_back(std::move(value));
        } else if (std::exchange(parent.awaits_value, !parent.awaits_value)) {
            Entry& entry = parent.value.entries.back();
            // The parser places an empty value at whatever follows it.
            value.position = value.is_null() ? entry.position : value.position;
            entry.value = std::move(value);
        } else {
            add_key(parent, value);
        }
    }

    void add_document(Yaml value) {
        if (root_.is_null()) {
            root_ = std::move(value);
        } else if (!value.is_null()) {
            throw InvalidInput(value.position.explain("a graph file holds only one YAML document"));
        }
    }

    static void add_key(Open& parent, const Yaml& key) {
        if (!key.is_scalar() || key.text.empty()) {
            throw InvalidInput(key.position.explain("a key must be a name"));
        }
        if (key.text == "<<") {
            throw InvalidInput(key.position.explain("merge keys are not supported",
                                                    "use 'include' to share settings"));
        }
        if (!parent.keys.insert(key.text).second) {
            throw InvalidInput(key.position.explain(std::format("'{}' is given twice", key.text)));
        }
        parent.value.entries.push_back({.key = key.text, .position = key.position});
    }

    std::shared_ptr<const Source> source_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, Yaml> anchors_;
    Yaml root_;
    std::size_t values_ = 0;
    std::size_t bytes_ = 0;
};

/// Characters that look right in an editor.
const char* likely_cause(std::string_view text) {
    if (text.contains("\n\t") || text.contains(" \t")) {
        return "the file is indented with tabs, and YAML needs spaces";
    }
    if (text.contains("\u00a0")) {
        return "the file has a no-break space, as from a web page; retype it";
    }
    return text.contains('\r') && !text.contains('\n')
               ? "save the file with LF or CRLF line endings"
               : "";
}

void emit(YAML::Emitter& out, const Yaml& value, int block_depth) {
    const auto style = block_depth > 0 ? YAML::Block : YAML::Flow;
    if (value.is_null()) {
        out << YAML::Null;
    } else if (value.is_scalar()) {
        out << value.text;
    } else if (value.is_list()) {
        out << YAML::Flow << YAML::BeginSeq;
        for (const Yaml& item : value.items) {
            emit(out, item, 0);
        }
        out << YAML::EndSeq;
    } else {
        out << style << YAML::BeginMap;
        for (const Entry& entry : value.entries) {
            out << YAML::Key << entry.key << YAML::Value;
            emit(out, entry.value, block_depth - 1);
        }
        out << YAML::EndMap;
    }
}

}  // namespace

std::string Position::explain(const std::string& message, const std::string& hint) const {
    constexpr std::size_t widest_echo = 300;
    if (!source) {
        return hint.empty() ? message : message + "; " + hint;
    }
    std::istringstream lines(source->text);
    std::string echo;
    for (int skipped = 0; skipped <= line; ++skipped) {
        std::getline(lines, echo);
    }
    echo = echo.substr(0, std::min(echo.find('\r'), widest_echo));
    const std::string indent(std::min(static_cast<std::size_t>(std::max(column, 0)), widest_echo),
                             ' ');
    return std::format("{}:{}:{}: {}\n    {}\n    {}^{}{}", source->name, line + 1, column + 1,
                       message, echo, indent, hint.empty() ? "" : " ", hint);
}

std::string Position::prefix() const {
    return source ? std::format("{}:{}: ", source->name, line + 1) : "";
}

Yaml Yaml::scalar(std::string text, Position position) {
    return {.kind = Kind::scalar, .position = std::move(position), .text = std::move(text)};
}

Yaml Yaml::map(Position position) { return {.kind = Kind::map, .position = std::move(position)}; }

const Yaml* Yaml::find(const std::string& key) const {
    const auto entry = std::ranges::find(entries, key, &Entry::key);
    return entry == entries.end() ? nullptr : &entry->value;
}

Yaml* Yaml::find(const std::string& key) {
    return const_cast<Yaml*>(std::as_const(*this).find(key));
}

Yaml& Yaml::slot(const std::string& key, const Position& key_position) {
    kind = Kind::map;
    Yaml* found = find(key);
    return found != nullptr ? *found : entries.emplace_back(key, key_position).value;
}

void Yaml::erase(const std::string& key) {
    std::erase_if(entries, [&](const Entry& entry) { return entry.key == key; });
}

std::vector<std::string> Yaml::keys() const {
    std::vector<std::string> names(entries.size());
    std::ranges::transform(entries, names.begin(), &Entry::key);
    return names;
}

std::vector<Yaml> Yaml::as_list() const {
    return is_list() || is_null() ? items : std::vector{*this};
}

Yaml parse_yaml(Source source) {
    std::istringstream stream(source.text);
    TreeBuilder builder(std::make_shared<const Source>(std::move(source)));
    try {
        // On some stray commas the parser yields empty documents without end.
        constexpr int max_documents = 4;
        YAML::Parser parser(stream);
        for (int count = 0; count < max_documents && parser.HandleNextDocument(builder); ++count) {
        }
    } catch (const YAML::Exception& error) {
        throw InvalidInput(
            builder.at(error.mark)
                .explain("not valid YAML: " + error.msg, likely_cause(stream.view())));
    }
    return builder.take_root();
}

Yaml read_yaml(const std::filesystem::path& file) {
    Source source{.name = file.lexically_normal().string(),
                  .folder = std::filesystem::absolute(file).parent_path()};
    try {
        source.text = read_text(file, max_file_bytes);
    } catch (const std::runtime_error& error) {
        throw InvalidInput(error.what());
    }
    return parse_yaml(std::move(source));
}

std::string emit_yaml(const Yaml& value, int block_depth) {
    YAML::Emitter out;
    emit(out, value, block_depth);
    return out.c_str();
}

}  // namespace graphrun::spec
