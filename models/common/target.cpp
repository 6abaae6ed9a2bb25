#include "models/common/target.hpp"

namespace maia {

Target::Target(const sc_module_name& name) : Component(name) {
    socket.register_b_transport(this, &Target::transport);
    socket.register_transport_dbg(this, &Target::debug);
    socket.register_get_direct_mem_ptr(this, &Target::grant_dmi);
}

Target::~Target() = default;

}  // namespace maia
