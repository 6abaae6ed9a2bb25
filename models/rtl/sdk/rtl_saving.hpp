// Verilator's saving and restoring, to and from memory.
#pragma once

#include <algorithm>
#include <cstring>

#include "rtl_table.hpp"
#include "verilated_save.h"

namespace maia {

class RtlSaver : public VerilatedSerialize {
public:
    RtlSaver(RtlWriter writer, void* reader) : write_(writer), reader_(reader) {}

    void flush() override {
        write_(reader_, reinterpret_cast<const char*>(m_bufp), m_cp - m_bufp);
        m_cp = m_bufp;
    }

private:
    RtlWriter write_;
    void* reader_;
};

class RtlRestorer : public VerilatedDeserialize {
public:
    RtlRestorer(const char* bytes, size_t size) : rest_(bytes), size_(size) {
        m_endp = m_cp = m_bufp;
    }

private:
    void fill() override {
        const size_t kept = m_endp - m_cp;
        const size_t taken = std::min(size_, bufferSize() - kept);
        std::memmove(m_bufp, m_cp, kept);
        std::memcpy(m_bufp + kept, rest_, taken);
        rest_ += taken;
        size_ -= taken;
        m_cp = m_bufp;
        // A buffer that is not full would be filled again at every read.
        m_endp = m_bufp + bufferSize();
    }

    const char* rest_;
    size_t size_;
};

}  // namespace maia
