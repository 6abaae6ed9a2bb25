#include "platform/program/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>

#include "platform/config/files.hpp"

namespace maia {

namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr uint32_t kLongestHeader = 1 << 20;

struct Header {
    std::string descr;  ///< "<f4". Empty for a structured dtype.
    bool is_fortran_order = false;
    Shape shape;
};

/// In the text of a Python dictionary: all that follows the key's colon.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
    const size_t colon = dictionary.find(':', dictionary.find(key));
    return colon == std::string_view::npos ? "" : trim(dictionary.substr(colon + 1));
}

std::optional<Shape> parse_tuple(std::string_view text) {
    if (!text.starts_with('(')) {
        return std::nullopt;
    }
    Shape shape;
    text = trim(text.substr(1));
    while (!text.starts_with(')')) {
        const auto [end, error] =
            std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
        if (error != std::errc{}) {
            return std::nullopt;
        }
        // Python 2 wrote its integers with an L.
        text.remove_prefix(std::min(text.find_first_not_of("L, ", end - text.data()), text.size()));
    }
    return shape;
}

std::optional<Header> parse_header(std::string_view text) {
    const std::string_view descr = value_of(text, "descr");
    const std::string_view order = value_of(text, "fortran_order");
    std::optional<Shape> shape = parse_tuple(value_of(text, "shape"));
    if (descr.empty() || !shape || !(order.starts_with("True") || order.starts_with("False"))) {
        return std::nullopt;
    }
    const std::string_view name =
        descr[0] == '[' ? "" : descr.substr(1, descr.find(descr[0], 1) - 1);
    return Header{std::string(name), order.starts_with("True"), std::move(*shape)};
}

std::optional<Dtype> parse_descr(std::string_view descr) {
    descr.remove_prefix(std::min(descr.find_first_not_of("<>|="), descr.size()));
    unsigned size = 0;
    if (descr.find_first_of("uifcb") != 0 ||
        std::from_chars(descr.data() + 1, descr.data() + descr.size(), size).ec != std::errc{}) {
        return std::nullopt;
    }
    return Dtype{descr[0], size};
}

std::string from_fortran_order(const std::string& columns, const Shape& shape, size_t size) {
    std::vector<uint64_t> strides(shape.size(), size);
    for (size_t axis = 1; axis < shape.size(); ++axis) {
        strides[axis] = strides[axis - 1] * shape[axis - 1];
    }
    std::string rows(columns.size(), '\0');
    Shape index(shape.size());
    for (uint64_t from = 0, to = 0; to < rows.size(); to += size) {
        std::memcpy(&rows[to], &columns[from], size);
        for (size_t axis = shape.size(); axis-- > 0;) {
            from += strides[axis];
            if (++index[axis] < shape[axis]) {
                break;
            }
            from -= strides[axis] * shape[axis];
            index[axis] = 0;
        }
    }
    return rows;
}

class Reader {
public:
    Reader(const std::filesystem::path& path, const Place& place)
        : file_(path, place), path_(path), place_(place) {}

    [[noreturn]] void fail(std::string_view what) const {
        place_.fail(fmt::format("{} {}", quote(path_.native()), what));
    }

    std::string read(uint64_t size, std::string_view part) {
        std::string bytes = file_.read(size);
        if (bytes.size() < size) {
            fail(fmt::format("is truncated: it ends after {} of the {} bytes of its {}",
                             bytes.size(), size, part));
        }
        return bytes;
    }

    Header read_header() {
        if (const std::string magic = file_.read(kMagic.size()); magic != kMagic) {
            fail(magic.starts_with("PK") ? "is an .npz archive; save one array with numpy.save"
                                         : "is not a .npy file; write it with numpy.save");
        }
        const uint8_t version = read(2, "version")[0];
        if (version < 1 || version > 3) {
            fail(fmt::format("has .npy format version {}; versions 1 to 3 are read", version));
        }
        uint32_t length = 0;
        const std::string length_bytes = read(version == 1 ? 2 : 4, "header's length");
        std::memcpy(&length, length_bytes.data(), length_bytes.size());
        std::optional<Header> header =
            length <= kLongestHeader ? parse_header(read(length, "header")) : std::nullopt;
        if (!header) {
            fail("has a damaged header");
        }
        return std::move(*header);
    }

private:
    InputFile file_;
    const std::filesystem::path& path_;
    const Place& place_;
};

}  // namespace

std::string Dtype::name() const {
    const char* family = kind == 'u'   ? "uint"
                         : kind == 'i' ? "int"
                         : kind == 'f' ? "float"
                                       : "complex";
    return kind == 'b' ? "bool" : fmt::format("{}{}", family, 8 * size);
}

std::string read_npy(const std::filesystem::path& path, const Shape& shape, Dtype dtype,
                     const Place& place) {
    Reader reader(path, place);
    const Header header = reader.read_header();
    if (const std::optional<Dtype> found = parse_descr(header.descr); found != dtype) {
        const std::string name = found                  ? "dtype " + found->name()
                                 : header.descr.empty() ? "a structured dtype"
                                                        : "dtype " + quote(header.descr);
        reader.fail(fmt::format("has {}, but the buffer needs {}", name, dtype.name()));
    }
    if (header.shape != shape) {
        reader.fail(fmt::format("has shape {}, but the buffer has shape {}",
                                format_shape(header.shape), format_shape(shape)));
    }
    std::string data = reader.read(element_count(shape) * dtype.size, "data");
    if (header.descr.starts_with('>')) {
        for (auto element = data.begin(); element != data.end(); element += dtype.size) {
            std::reverse(element, element + dtype.size);
        }
    }
    if (header.is_fortran_order) {
        return from_fortran_order(data, shape, dtype.size);
    }
    return data;
}

std::string npy_header(const Shape& shape, Dtype dtype) {
    constexpr size_t kAlignment = 64;
    constexpr size_t kPrefix = kMagic.size() + 4;
    std::string text =
        fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                    dtype.size == 1 ? '|' : '<', dtype.kind, dtype.size, fmt::join(shape, ", "),
                    shape.size() == 1 ? "," : "");
    text.append(kAlignment - (kPrefix + text.size()) % kAlignment, ' ');
    text.back() = '\n';
    return fmt::format("{}\x01{:c}{:c}{:c}{}", kMagic, '\0', static_cast<char>(text.size() % 256),
                       static_cast<char>(text.size() / 256), text);
}

}  // namespace maia
