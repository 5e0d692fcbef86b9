# {{ mark }}. `make` builds the example for this machine, and `make test` checks the C against Python.

CFLAGS ?= -O2 -Wall -Wextra -Wdouble-promotion -pedantic
REQUIRED = -std=c99 -ffp-contract=off -fno-math-errno

listen: main.c {{ name }}.o
	$(CC) $(REQUIRED) $(CFLAGS) $(LDFLAGS) main.c {{ name }}.o -lm -o $@

check: test.c vectors.h {{ name }}.o
	$(CC) $(REQUIRED) $(CFLAGS) $(LDFLAGS) test.c {{ name }}.o -lm -o $@

{{ name }}.o: {{ name }}.c {{ name }}.h
	$(CC) $(REQUIRED) $(CFLAGS) -c {{ name }}.c -o $@

test: check
	./check

clean:
	rm -f listen check {{ name }}.o

.PHONY: test clean
