# make MAIA=/path/to/build
MAIA ?= ../../../build
SDK ?= $(MAIA)/share/maia-vp/sdk
CFLAGS ?= -O2 -g -Wall -Wextra

all: softmax kernel.elf

kernel.elf: kernel.c softmax.h
	riscv64-unknown-elf-gcc -B "$(SDK)" -specs=kernel.specs $(CFLAGS) $< -o $@

softmax: main.c softmax.h
	$(CC) $(CFLAGS) -I"$(MAIA)/include" $< -L"$(MAIA)/lib" -Wl,-rpath,"$$(realpath "$(MAIA)/lib")" \
	    -lmaia -lm -o $@

.PHONY: all clean
clean:
	$(RM) softmax kernel.elf
