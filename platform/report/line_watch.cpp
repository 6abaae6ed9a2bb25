#include "platform/report/line_watch.hpp"

#include <fmt/format.h>

#include <boost/regex.hpp>

#include "platform/config/place.hpp"

namespace maia {

LineWatch::LineWatch(Simulation& simulation, std::span<const std::string> pass_on,
                     std::span<const std::string> fail_on)
    : listener_([this, &simulation](const ConsoleLine& line) {
          if (verdict_) {
              return;
          }
          verdict_ = judge(line);
          if (verdict_) {
              simulation.end(verdict_->outcome, verdict_->what());
          }
      }) {
    for (const std::string& expression : fail_on) {
        add_rule(Outcome::kGuestFailure, "--fail-on", expression);
    }
    for (const std::string& expression : pass_on) {
        add_rule(Outcome::kSuccess, "--pass-on", expression);
    }
}

void LineWatch::add_rule(Outcome outcome, const std::string& option,
                         const std::string& expression) {
    try {
        rules_.push_back(
            {outcome, option, [regex = boost::regex(expression)](std::string_view text) {
                 return boost::regex_search(text.begin(), text.end(), regex);
             }});
    } catch (const boost::regex_error& error) {
        Place(option).fail(fmt::format("{} is not a valid regular expression: {}",
                                       quote(expression), boost::regex_error(error.code()).what()));
    }
}

std::optional<RunEnded> LineWatch::judge(const ConsoleLine& line) const {
    for (const Rule& rule : rules_) {
        try {
            if (!rule.matches(line.text)) {
                continue;
            }
        } catch (const std::runtime_error&) {
            // Boost gives up on runaway backtracking, where others would hang or overflow the
            // stack.
            return RunEnded(
                Outcome::kBadInput,
                Place(rule.option)
                    .error("the expression takes too long on the line " + quote(line.text)));
        }
        if (rule.outcome == Outcome::kSuccess) {
            return RunEnded(rule.outcome, "");
        }
        return RunEnded(
            rule.outcome,
            fmt::format("error: {} {}: printed a line that matches {}: {}", format_time(line.time),
                        core_name(line.core), rule.option, quote(line.text)));
    }
    return std::nullopt;
}

}  // namespace maia
