// Builds the tree from yaml-cpp's events, which lets the limits apply while it grows.

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>

#include "platform/config/files.hpp"
#include "platform/config/quantity.hpp"
#include "platform/config/yaml.hpp"

namespace maia {

namespace {

Place place_of(const Place& source, const YAML::Mark& mark) {
    return mark.is_null() ? source : source.at(mark.line + 1, mark.column + 1);
}

[[noreturn]] void fail_too_deep(const Place& place) {
    place.fail(fmt::format("lists and maps nest deeper than the limit of {}", kMaxYamlDepth));
}

[[noreturn]] void fail_too_large(const Place& place) {
    place.fail(
        fmt::format("with aliases expanded, the file is past the limit of {} values or {} of text",
                    kMaxYamlNodes, format_quantity(kMaxYamlBytes, Quantity::kSize)));
}

/// A quick pass for what yaml-cpp lets by or is slow to reach: the wrong kind of space, and floods
/// of brackets or values, all of which it may buffer before it reports the first. Quotes are not
/// understood here, so the exact limits are left to the builder.
void check_layout(std::string_view text, const Place& source) {
    constexpr unsigned kFlood = 32 * kMaxYamlDepth;
    unsigned open_brackets = 0;
    uint64_t values = 0;
    for (unsigned number = 1; !text.empty(); ++number) {
        std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        const size_t indent = line.find_first_not_of(" \t\r");
        if (indent == std::string_view::npos || line[indent] == '#') {
            continue;
        }
        if (const size_t tab = line.find('\t'); tab < indent && open_brackets == 0) {
            source.at(number, tab + 1).fail("a tab in the indentation; YAML indents with spaces");
        }
        line = line.substr(0, line.find(" #"));
        if (const size_t at = line.find("\u00a0");
            at != std::string_view::npos &&
            (at == indent || line[at - 1] == ':' || line[at - 1] == '-')) {
            source.at(number, at + 1).fail("a no-break space, where YAML needs an ordinary one");
        }
        values += std::max<uint64_t>(std::ranges::count(line, ','), 1);
        if (values > kMaxYamlNodes) {
            fail_too_large(source.at(number, indent + 1));
        }
        for (size_t column = 0; column < line.size(); ++column) {
            const char c = line[column];
            if (c == '[' || c == '{') {
                ++open_brackets;
            } else if ((c == ']' || c == '}') && open_brackets > 0) {
                --open_brackets;
            }
            if (open_brackets > kFlood) {
                fail_too_deep(source.at(number, column + 1));
            }
        }
    }
}

std::string explain(const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::END_OF_MAP_FLOW) {
        return "expected ',' or '}'; inside braces, put quotes around text that has brackets or "
               "colons, as in \"a[0:4]\"";
    }
    if (error.msg == YAML::ErrorMsg::UNKNOWN_TOKEN) {
        return "nothing in YAML can start with this character; remove it, or put it in quotes";
    }
    if (error.msg == YAML::ErrorMsg::END_OF_SEQ_FLOW) {
        return "expected ',' or ']'";
    }
    if (error.msg == YAML::ErrorMsg::END_OF_MAP || error.msg == YAML::ErrorMsg::END_OF_SEQ ||
        error.msg == YAML::ErrorMsg::MAP_VALUE) {
        return fmt::format("not valid YAML ({}); check the indentation", error.msg);
    }
    return fmt::format("not valid YAML: {}", quote(error.msg));
}

}  // namespace

class YamlBuilder : public YAML::EventHandler {
public:
    YamlBuilder(std::deque<YamlNode>& nodes, Place source)
        : nodes_(nodes), source_(std::move(source)) {}

    void OnDocumentStart(const YAML::Mark& mark) override {
        if (!nodes_.empty()) {
            place_of(source_, mark).fail("a second document starts here; a file holds only one");
        }
    }

    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        open(Kind::kNull, mark, "", anchor);
        close();
    }

    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& value) override {
        YamlNode& node = open(Kind::kScalar, mark, tag, anchor);
        if (value.find('\0') != std::string::npos) {
            node.fail("a zero byte; this is not a text file");
        }
        node.text_ = value;
        node.is_merge_key_ = value == "<<" && tag != "!";
        count({0, value.size()}, node.place_);
        close();
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const Place place = place_of(source_, mark);
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) {
            place.fail("an alias cannot stand inside the node that it names");
        }
        const Subtree& subtree = found->second;
        count(subtree.size, place);
        if (open_.size() + subtree.depth > kMaxYamlDepth) {
            fail_too_deep(place);
        }
        attach(subtree);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open(Kind::kList, mark, tag, anchor);
    }

    void OnSequenceEnd() override { close(); }

    void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open(Kind::kMap, mark, tag, anchor);
    }

    void OnMapEnd() override {
        resolve_keys(*open_.back().node);
        close();
    }

private:
    using Kind = YamlNode::Kind;

    /// With aliases expanded.
    struct Size {
        uint64_t nodes = 0;
        uint64_t bytes = 0;
    };

    struct Subtree {
        const YamlNode* node;
        Size size;
        unsigned depth;
    };

    struct OpenNode {
        YamlNode* node;
        YAML::anchor_t anchor;
        Size total_before;
        unsigned depth;
    };

    YamlNode& open(Kind kind, const YAML::Mark& mark, const std::string& tag,
                   YAML::anchor_t anchor) {
        YamlNode& node = nodes_.emplace_back();
        node.kind_ = kind;
        node.place_ = place_of(source_, mark);
        // yaml-cpp marks a missing value at whatever follows it, which may be lines away.
        if (kind == Kind::kNull && !open_.empty() && open_.back().node->kind_ == Kind::kMap &&
            open_.back().node->children_.size() % 2 == 1) {
            node.place_ = open_.back().node->children_.back()->place_;
        }
        if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
            node.fail(fmt::format("unknown tag {}", quote(tag)));
        }
        const unsigned depth = kind == Kind::kList || kind == Kind::kMap ? 1 : 0;
        if (open_.size() + depth > kMaxYamlDepth) {
            fail_too_deep(node.place_);
        }
        open_.push_back({&node, anchor, total_, depth});
        count({1, 0}, node.place_);
        return node;
    }

    void close() {
        const auto [node, anchor, before, depth] = open_.back();
        open_.pop_back();
        const Subtree subtree{
            node, {total_.nodes - before.nodes, total_.bytes - before.bytes}, depth};
        if (anchor != YAML::NullAnchor) {
            anchors_.insert_or_assign(anchor, subtree);
        }
        attach(subtree);
    }

    void attach(const Subtree& subtree) {
        if (!open_.empty()) {
            open_.back().node->children_.push_back(subtree.node);
            open_.back().depth = std::max(open_.back().depth, subtree.depth + 1);
        }
    }

    void count(Size size, const Place& place) {
        total_.nodes += size.nodes;
        total_.bytes += size.bytes;
        if (total_.nodes > kMaxYamlNodes || total_.bytes > kMaxYamlBytes) {
            fail_too_large(place);
        }
    }

    /// Refuses duplicates, and replaces a merge key by the entries that the map itself lacks.
    static void resolve_keys(YamlNode& map) {
        const std::vector<YamlNode::Entry> written = map.entries("");
        std::unordered_map<std::string_view, const YamlNode*> keys;
        for (const auto& [key, value] : written) {
            const auto [first, is_new] = keys.emplace(key.text("a name as the key"), &key);
            if (!is_new) {
                key.fail(fmt::format("duplicate key {}; the first is on line {}", quote(key.text_),
                                     first->second->place_.line()));
            }
        }
        map.children_.clear();
        for (const auto& [key, value] : written) {
            if (!key.is_merge_key_) {
                map.children_.insert(map.children_.end(), {&key, &value});
                continue;
            }
            for (const YamlNode* source :
                 value.kind_ == Kind::kList ? value.children_ : std::vector{&value}) {
                for (const auto& merged : source->entries("what '<<' merges")) {
                    if (keys.emplace(merged.key.text_, &merged.key).second) {
                        map.children_.insert(map.children_.end(), {&merged.key, &merged.value});
                    }
                }
            }
        }
    }

    std::deque<YamlNode>& nodes_;
    Place source_;
    std::vector<OpenNode> open_;
    std::unordered_map<YAML::anchor_t, Subtree> anchors_;
    Size total_;
};

YamlDocument::YamlDocument(const std::filesystem::path& file)
    : YamlDocument(read_file(file, kMaxYamlBytes, Place()), Place(file.string())) {}

YamlDocument::YamlDocument(std::string text, const Place& source) {
    // YAML lets lines end in a lone CR, but yaml-cpp would take such a file for one line.
    if (text.find('\n') == std::string::npos) {
        std::ranges::replace(text, '\r', '\n');
    }
    check_layout(text, source);
    std::istringstream stream(std::move(text));
    YamlBuilder builder(nodes_, source);
    try {
        YAML::Parser parser(stream);
        while (parser.HandleNextDocument(builder)) {
        }
    } catch (const YAML::Exception& error) {
        place_of(source, error.mark).fail(explain(error));
    }
    if (nodes_.empty()) {
        builder.OnNull(YAML::Mark(), YAML::NullAnchor);
    }
}

}  // namespace maia
