// All the traces, logs and profiles of one run. None of them changes a result or a time.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "models/common/time.hpp"
#include "platform/trace/options.hpp"

namespace maia {

class CoreSources;

class Tracing {
public:
    /// Call it once the node has been built. It checks that the files could be written, and touches
    /// none. `sources` must outlive it. Throws InputError.
    Tracing(const TraceOptions& options, CoreSources& sources);
    ~Tracing();

    Tracing(const Tracing&) = delete;
    Tracing& operator=(const Tracing&) = delete;

    void visit_outputs(
        const std::function<void(const std::filesystem::path&, const char* option)>& visit) const;

    /// Replaces the files, unless any of them could not be written. That is an InputError.
    void finish(Time end);

private:
    struct Parts;

    std::unique_ptr<Parts> parts_;
};

}  // namespace maia
