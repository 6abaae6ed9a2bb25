// Lets Ctrl-C, or a polite kill, end a run in good order. A second one ends it at once.
#pragma once

namespace maia {

class Interruption {
public:
    Interruption();

    /// If a signal came, the process now dies of it, so that a calling script stops as well.
    ~Interruption();

    Interruption(const Interruption&) = delete;
    Interruption& operator=(const Interruption&) = delete;

    static bool has_come();
};

}  // namespace maia
