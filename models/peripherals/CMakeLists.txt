maia_library(maia_peripherals SYSTEMC
    SOURCES clint.cpp core_control.cpp finisher.cpp plic.cpp uart.cpp watchdog.cpp
    LINK maia_common)
