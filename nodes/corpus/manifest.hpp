#pragma once

#include <graphrun/node.hpp>

namespace graphrun::corpus {

struct Manifest {
    File path;
    Choices where;
    Choices defaults;
    std::string item = "session";

    static void describe(Description<Manifest>& node);
    Table tabulate(Table table, const Context& context) const;
};

/// A session's one value in a column. If its rows disagree, adds a problem and gives the first.
std::string agreed_cell(const Table& table, const Item& item, const std::string& column,
                        Problems& problems);

/// A cell as it compares: without letter case, and a number by its value.
std::string canonical(const std::string& cell);

/// Numbers by value, before any text.
bool precedes(const std::string& cell, const std::string& other);

}  // namespace graphrun::corpus
