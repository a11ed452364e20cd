#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace graphrun::spec {

/// A graph file or a command-line argument.
struct Source {
    std::string name;
    std::filesystem::path folder;  ///< What relative paths start from.
    std::string text;
};

struct Position {
    std::shared_ptr<const Source> source;
    int line = 0;  ///< From 0, as is the column.
    int column = 0;

    /// "file:line:column: message", then the line itself with the hint under the column.
    std::string explain(const std::string& message, const std::string& hint = "") const;
    /// "file:line: ", or nothing for a value that no one wrote.
    std::string prefix() const;
    auto operator<=>(const Position&) const = default;
};

struct Entry;

/// A YAML value that owns its children, so that no override leaks through an alias. Scalars stay
/// text until a parameter's type says how to read them.
struct Yaml {
    enum class Kind : std::uint8_t { null, scalar, list, map };

    Kind kind = Kind::null;
    Position position;
    std::string text;
    std::vector<Yaml> items;
    std::vector<Entry> entries;

    static Yaml scalar(std::string text, Position position = {});
    static Yaml map(Position position = {});

    bool is_null() const { return kind == Kind::null; }
    bool is_scalar() const { return kind == Kind::scalar; }
    bool is_list() const { return kind == Kind::list; }
    bool is_map() const { return kind == Kind::map; }

    const Yaml* find(const std::string& key) const;
    Yaml* find(const std::string& key);
    /// The value of a key, added as null if it is missing.
    Yaml& slot(const std::string& key, const Position& key_position = {});
    void erase(const std::string& key);
    std::vector<std::string> keys() const;
    /// A list's items, or the value itself as the only one; none for null.
    std::vector<Yaml> as_list() const;
};

struct Entry {
    std::string key;
    Position position;
    Yaml value;
};

/// Both throw InvalidInput.
Yaml parse_yaml(Source source);
Yaml read_yaml(const std::filesystem::path& file);

/// Block style down to `block_depth`, flow style below.
std::string emit_yaml(const Yaml& value, int block_depth);

}  // namespace graphrun::spec
