#include "platform/check/findings.hpp"

#include <fmt/format.h>

#include "models/common/queue_name.hpp"

namespace maia {

namespace {

constexpr std::string_view kHowToChangeDescriptors =
    "write a descriptor before its doorbell, and leave it alone until it has completed";

std::string_view verb_of(Touch::Kind kind) {
    switch (kind) {
        case Touch::Kind::kFetch: return "fetches";
        case Touch::Kind::kRead:
        case Touch::Kind::kLoad: return "reads";
        case Touch::Kind::kAdd: return "adds to";
        default: return "writes";
    }
}

/// One line, which starts with the program's place if there is one.
std::string tell_of(const Touch& touch, const Labels& labels, CoreTracker& cores) {
    const Initiator& who = *touch.initiator;
    const std::string deed = fmt::format("{} {} them", who.name, verb_of(touch.kind));
    if (who.kind == Initiator::Kind::kCore) {
        return fmt::format("  {} at {}", deed, cores.describe(touch.code));
    }
    if (touch.descriptor == 0) {
        return "  " + deed;
    }
    const bool fetches = touch.kind == Touch::Kind::kFetch;
    if (const Place* step = fetches ? nullptr : labels.place_of(who.handle, touch.tag)) {
        return fmt::format("  {}: {}", step->text(), deed);
    }
    if (!fetches && who.unit == maia_io_unit(maia_unit_xpu(who.unit), 0) && touch.tag == 0) {
        return fmt::format("  {}, for the host or the loader", deed);
    }
    std::string text = fmt::format("  {}", deed);
    if (!fetches) {
        text += fmt::format(" for the descriptor at {:#x}, tagged {}", touch.descriptor, touch.tag);
    }
    if (touch.code.core != 0) {
        text += fmt::format("\n    queued by {} at {}", core_name(touch.code.core),
                            cores.describe(touch.code));
    }
    return text;
}

}  // namespace

std::string explain(const Hazard& finding, const Labels& labels, CoreTracker& cores) {
    const std::string when = format_time(now());
    const std::string bytes = labels.bytes(finding.bytes);
    const std::string later = tell_of(finding.access, labels, cores);
    if (!finding.earlier) {
        return fmt::format(
            "error: {}: nothing has written {}\n{}\n  note: memory holds no defined value until "
            "it is written: write it first, or wait for whoever does",
            when, bytes, later);
    }
    const bool is_descriptor =
        finding.access.kind == Touch::Kind::kFetch || finding.earlier->kind == Touch::Kind::kFetch;
    return fmt::format("error: {}: {} {}\n{}\n{}\n  note: {}", when,
                       is_descriptor ? "a descriptor was changed while queued, in" : "race on",
                       bytes, tell_of(*finding.earlier, labels, cores), later,
                       is_descriptor ? kHowToChangeDescriptors
                                     : "nothing orders the two: make one wait for the other");
}

std::string explain(const Tampering& tampering, const Labels& labels, CoreTracker& cores) {
    const CodePlace& doorbell = tampering.doorbell;
    return fmt::format(
        "error: {}: a descriptor was changed while queued, in {}\n  {} has it in its ring, tagged "
        "{}{}\n  note: {}",
        format_time(now()), labels.bytes(tampering.bytes), queue_name(tampering.queue),
        tampering.tag,
        doorbell.core != 0 ? fmt::format("\n    queued by {} at {}", core_name(doorbell.core),
                                         cores.describe(doorbell))
                           : "",
        kHowToChangeDescriptors);
}

}  // namespace maia
