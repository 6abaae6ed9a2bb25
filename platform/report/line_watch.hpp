// --pass-on and --fail-on: ends the run at a console line. Free of SystemC.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "platform/node/simulation.hpp"
#include "platform/report/console_lines.hpp"

namespace maia {

class LineWatch {
public:
    /// The expressions have Perl's syntax and may match anywhere in a line. A line that matches
    /// both kinds fails. Throws InputError for a malformed one.
    LineWatch(Simulation& simulation, std::span<const std::string> pass_on,
              std::span<const std::string> fail_on);

    /// What the first line to match has decided.
    const std::optional<RunEnded>& verdict() const { return verdict_; }

private:
    struct Rule {
        Outcome outcome;
        std::string option;
        std::function<bool(std::string_view)> matches;
    };

    void add_rule(Outcome outcome, const std::string& option, const std::string& expression);
    std::optional<RunEnded> judge(const ConsoleLine& line) const;

    std::vector<Rule> rules_;
    std::optional<RunEnded> verdict_;
    Listener<ConsoleLine> listener_;
};

}  // namespace maia
