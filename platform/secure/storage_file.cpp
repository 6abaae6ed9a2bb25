#include "platform/secure/storage_file.hpp"

#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>

namespace maia {

StorageFile::StorageFile(const std::filesystem::path& path)
    : place_(path.string()), creation_(path, place_) {
    if (std::filesystem::is_other(path)) {
        place_.fail("not a regular file");
    }
    if (std::filesystem::exists(path)) {
        open();
    }
}

uint64_t StorageFile::size() const {
    return std::filesystem::file_size(target());
}

std::string StorageFile::read(uint64_t size) const {
    std::string contents(std::min(size, this->size()), '\0');
    if (pread(fileno(file_.get()), contents.data(), contents.size(), 0) != std::ssize(contents)) {
        place_.fail(fmt::format("cannot read it: {}", std::strerror(errno)));
    }
    return contents;
}

void StorageFile::stage(std::string_view contents) {
    creation_.write(contents);
    creation_.close();
}

void StorageFile::commit() {
    creation_.commit();
    open();
}

bool StorageFile::write(uint64_t offset, std::string_view bytes) {
    return std::fseek(file_.get(), static_cast<long>(offset), SEEK_SET) == 0 &&
           std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size() &&
           std::fflush(file_.get()) == 0;
}

void StorageFile::open() {
    file_.reset(std::fopen(target().c_str(), "r+b"));
    if (!file_) {
        place_.fail(fmt::format("cannot open it: {}", std::strerror(errno)));
    }
    if (flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        place_.fail("it is in use, by another run or for another part of this one");
    }
}

}  // namespace maia
