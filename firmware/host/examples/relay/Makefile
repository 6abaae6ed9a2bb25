# make MAIA=/path/to/build
MAIA ?= ../../../../build
CFLAGS ?= -O2 -g -Wall -Wextra

relay: relay.c
	$(CC) $(CFLAGS) -I"$(MAIA)/include" $^ -L"$(MAIA)/lib" -Wl,-rpath,"$$(realpath "$(MAIA)/lib")" \
	    -lmaia -o $@

.PHONY: clean
clean:
	$(RM) relay
