// The entry point of every unit test program.

#include <gmock/gmock.h>

#include <cstdlib>
#include <systemc>

int sc_main(int argc, char** argv) {
    testing::InitGoogleMock(&argc, argv);
    return RUN_ALL_TESTS();
}

int main(int argc, char** argv) {
    setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
    setenv("RC_PARAMS", "seed=1", 0);
    return sc_core::sc_elab_and_sim(argc, argv);
}
