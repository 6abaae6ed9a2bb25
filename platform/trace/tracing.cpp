#include "platform/trace/tracing.hpp"

#include <algorithm>
#include <deque>
#include <optional>

#include "platform/trace/core_follower.hpp"
#include "platform/trace/coverage.hpp"
#include "platform/trace/register_log.hpp"
#include "platform/trace/timeline.hpp"

namespace maia {

struct Tracing::Parts {
    Parts(const TraceOptions& options, CoreSources& sources);

    trace::LogFile* open(const std::optional<std::string>& path, const char* option) {
        return path ? &files.emplace_back(*path, option) : nullptr;
    }

    void follow_cores(const TraceOptions& options, const CoreSources& sources);

    std::vector<Component*> components = trace::built_components();
    trace::Selection selection;
    std::deque<trace::LogFile> files;
    std::optional<trace::Timeline> timeline;
    std::optional<trace::RegisterLog> register_log;

    trace::LogFile* coverage_file = nullptr;
    trace::LogFile* profile_file = nullptr;
    std::optional<trace::Programs> programs;
    trace::Profile profile;
    std::deque<trace::CoreFollower> followers;
};

Tracing::Parts::Parts(const TraceOptions& options, CoreSources& sources)
    : selection(options.only, components) {
    if (trace::LogFile* file = open(options.timeline, "--trace")) {
        timeline.emplace(*file, selection);
    }
    if (trace::LogFile* file = open(options.register_log, "--register-log")) {
        register_log.emplace(*file, selection, sources, components);
    }
    if (options.follows_instructions()) {
        follow_cores(options, sources);
    }
}

void Tracing::Parts::follow_cores(const TraceOptions& options, const CoreSources& sources) {
    trace::LogFile* log = open(options.instruction_log, "--instruction-log");
    coverage_file = open(options.coverage, "--coverage");
    profile_file = open(options.profile, "--profile");

    std::vector<Core*> cores;
    for (Component* component : components) {
        auto* core = dynamic_cast<Core*>(component);
        if (core != nullptr && selection.holds(core->name())) {
            cores.push_back(core);
        }
    }
    if (cores.empty()) {
        Place("--trace-only").fail(fmt::format("leaves no core for {}", files.back().option()));
    }
    trace::Programs& known = programs.emplace(cores, sources);
    if (coverage_file != nullptr && std::ranges::none_of(known.all(), trace::has_line_table)) {
        Place("--coverage").fail("the cores have no ELF file with line numbers; compile with -g");
    }
    if (log != nullptr) {
        log->write(trace::InstructionLog::kHeading);
    }
    const trace::CoreFollower::Uses uses{.log = log,
                                         .profile = profile_file != nullptr ? &profile : nullptr,
                                         .coverage = coverage_file != nullptr};
    for (Core* core : cores) {
        followers.emplace_back(*core, known, uses);
    }
}

Tracing::Tracing(const TraceOptions& options, CoreSources& sources)
    : parts_(std::make_unique<Parts>(options, sources)) {}

Tracing::~Tracing() = default;

void Tracing::visit_outputs(
    const std::function<void(const std::filesystem::path&, const char* option)>& visit) const {
    for (const trace::LogFile& file : parts_->files) {
        visit(file.target(), file.option());
    }
}

void Tracing::finish(Time end) {
    if (parts_->timeline) {
        parts_->timeline->finish(end);
    }
    if (parts_->programs && parts_->coverage_file != nullptr) {
        trace::write_coverage(*parts_->programs, *parts_->coverage_file);
    }
    if (parts_->profile_file != nullptr) {
        parts_->profile.write(*parts_->profile_file);
    }
    std::ranges::for_each(parts_->files, &trace::LogFile::close);
    std::ranges::for_each(parts_->files, &trace::LogFile::commit);
}

}  // namespace maia
