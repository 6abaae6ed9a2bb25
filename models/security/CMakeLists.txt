maia_library(maia_cryptography SOURCES cryptography.cpp LINK OpenSSL::Crypto)

maia_library(maia_security SYSTEMC
    SOURCES crypto_block.cpp flash_controller.cpp fuses.cpp nor_flash.cpp
    LINK maia_common maia_cryptography)
