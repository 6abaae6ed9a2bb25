#include "platform/gdb/connection.hpp"

namespace maia::gdb {

std::optional<std::string> Connection::receive() {
    if (read_ == unread_.size()) {
        unread_ = socket_.read_available();
        read_ = 0;
    }
    while (read_ < unread_.size()) {
        switch (reader_.take(unread_[read_++])) {
            case PacketReader::Event::kPacket: acknowledge("+"); return reader_.packet();
            case PacketReader::Event::kDamaged: acknowledge("-"); break;
            case PacketReader::Event::kRejection: acknowledge(last_sent_); break;
            case PacketReader::Event::kInterrupt: is_interrupted_ = true; break;
            case PacketReader::Event::kNothing: break;
        }
    }
    return std::nullopt;
}

void Connection::send(std::string_view body) {
    last_sent_ = frame(body);
    socket_.send(last_sent_);
}

void Connection::acknowledge(std::string_view mark) const {
    if (acknowledges_) {
        socket_.send(mark);
    }
}

}  // namespace maia::gdb
