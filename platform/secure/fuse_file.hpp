// The format of the file that keeps an XPU's fuses. Free of SystemC.
#pragma once

#include <string>
#include <string_view>

#include "models/security/fuse_values.hpp"
#include "platform/config/place.hpp"

namespace maia {

constexpr std::string_view kFuseFileMagic = "MAIAFUSE";

std::string encode_fuses(const FuseValues& values);

/// Throws InputError at `file` unless it is a whole fuse file of our version.
FuseValues decode_fuses(std::string_view contents, const Place& file);

/// In lower-case hexadecimal, as fuses.key_hash takes it.
std::string hash_text(const Sha256& hash);

}  // namespace maia
