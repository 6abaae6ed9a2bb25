// --register-log: each access to a register, by its name and its fields', as CSV.
#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>

#include "models/common/access_events.hpp"
#include "models/common/probe.hpp"
#include "models/common/register_bank.hpp"
#include "platform/debug/core_sources.hpp"
#include "platform/trace/log_file.hpp"
#include "platform/trace/selection.hpp"

namespace maia::trace {

class RegisterLog {
public:
    /// The first three must outlive it.
    RegisterLog(LogFile& file, const Selection& selection, CoreSources& sources,
                std::span<Component* const> components);

private:
    struct Window {
        Address base = 0;
        Address last = 0;
        std::string path;                    ///< In a private system, from its processor on.
        const RegisterBank* bank = nullptr;  ///< A plug-in has none.
    };

    const Window* window_at(Address address) const;
    const std::string& source_of(const Initiator& core);
    void add(const RegisterAccessed& access);

    LogFile& file_;
    const Selection& selection_;
    CoreSources& sources_;
    std::map<Address, Window> windows_;  ///< By their first address.
    std::map<std::pair<Unit, Address>, std::string> known_sources_;
    Listener<RegisterAccessed> listener_{[this](const auto& access) { add(access); }};
};

}  // namespace maia::trace
