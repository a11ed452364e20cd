#include <algorithm>
#include <graphrun/errors.hpp>
#include <graphrun/text.hpp>

namespace graphrun {

void Problems::add(std::string problem) {
    // The arms of a sweep repeat one another's problems.
    if (std::ranges::contains(problems_, problem)) {
        return;
    }
    if (problems_.size() < most_shown) {
        problems_.push_back(std::move(problem));
    } else {
        ++not_shown_;
    }
}

void Problems::throw_if_any() const {
    if (!empty()) {
        const std::string rest = "\nand " + counted(not_shown_, "more problem");
        throw InvalidInput(join(problems_, "\n") + (not_shown_ > 0 ? rest : ""));
    }
}

}  // namespace graphrun
