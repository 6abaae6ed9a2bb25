// Where a piece of input came from, and the words that messages about it share.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace maia {

/// A position in a file, a whole file, or a command-line option such as "--timeout".
class Place {
public:
    Place() = default;
    explicit Place(std::string source)
        : source_(std::make_shared<const std::string>(std::move(source))) {}

    /// A position in the same file. Both count from 1.
    Place at(unsigned line, unsigned column) const;

    unsigned line() const { return line_; }

    /// "file:line:col", or as much of it as is known.
    std::string text() const;

    /// "file:line:col: error: cause".
    std::string error(std::string_view cause) const;

    /// Throws `error(cause)` as an InputError.
    [[noreturn]] void fail(std::string_view cause) const;

private:
    std::shared_ptr<const std::string> source_;
    unsigned line_ = 0;
    unsigned column_ = 0;
};

/// Without the spaces and tabs at either end.
std::string_view trim(std::string_view text);

/// A user's text in single quotes, cut short if it is long and with control characters escaped.
std::string quote(std::string_view text);

/// "a, b or c".
std::string one_of(std::span<const std::string_view> choices);

/// "; did you mean 'x'?" for the candidate that `word` may be a slip for, or nothing.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates);

/// `did_you_mean`, or failing that "; expected a, b or c".
std::string suggest_or_list(std::string_view word, std::span<const std::string_view> choices);

}  // namespace maia
