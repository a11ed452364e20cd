#pragma once

#include <graphrun/node_type.hpp>

#include "spec/yaml.hpp"

namespace graphrun::plan {

/// Replaces "$name" by the graph parameter's value; "$$" is a literal dollar sign.
/// Throws InvalidInput if there is no such parameter.
spec::Yaml substitute(const spec::Yaml& value, const spec::Yaml& params);

/// Reads a value by the parameter's type and limits. Throws InvalidInput.
Setting read_setting(const Param& param, const spec::Yaml& value, const std::string& owner);

/// An absolute path, from one relative to wherever it was written.
File locate_file(const spec::Yaml& value);

/// What `read_setting` reads back as the same setting.
spec::Yaml to_yaml(const Setting& setting);

/// "a whole number from 1 to 64", and so on.
std::string expectation(const Param& param);

}  // namespace graphrun::plan
