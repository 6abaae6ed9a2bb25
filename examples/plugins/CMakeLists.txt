# cmake -S . -B build -D CMAKE_PREFIX_PATH=/where/maia-vp/is/installed && cmake --build build
cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE Release CACHE STRING "How to optimise")
project(word_dma LANGUAGES CXX)

find_package(maia-vp 0.1 REQUIRED)

maia_add_rtl_plugin(word_dma TOP word_dma SOURCES word_dma.sv PARAMETERS BURST_BEATS=16 SAVABLE)
maia_add_tlm_plugin(word_dma_model SOURCES word_dma_model.cpp)

add_custom_command(
    OUTPUT driver.elf
    COMMAND riscv64-unknown-elf-gcc -B ${MAIA_SDK_DIR} -specs=tcp.specs -O2 -g -Wall -Wextra
            ${PROJECT_SOURCE_DIR}/driver.c -o driver.elf
    DEPENDS driver.c word_dma.h
    VERBATIM)
add_custom_target(driver ALL DEPENDS driver.elf)
