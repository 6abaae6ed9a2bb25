maia_test(peripherals_test
    SOURCES clint_test.cpp plic_test.cpp processor_test.cpp uart_test.cpp watchdog_test.cpp
    LINK maia_processor)
