# {{ mark }}. `make` builds the example for this machine, and `make test` checks the C against Python.

CFLAGS ?= -O2 -Wall -Wextra -Wdouble-promotion -pedantic
REQUIRED = -std=c99{{ " -ffp-contract=off -fno-math-errno" if has_floats else "" }}

listen: main.c {{ name }}.o
	$(CC) $(REQUIRED) $(CFLAGS) $(LDFLAGS) main.c {{ name }}.o{{ " -lm" if has_floats else "" }} -o $@

check: test.c vectors.h {{ name }}.o
	$(CC) $(REQUIRED) $(CFLAGS) $(LDFLAGS) test.c {{ name }}.o{{ " -lm" if has_floats else "" }} -o $@

{{ name }}.o: {{ home }}{{ name }}.c {{ home }}{{ name }}.h
	$(CC) $(REQUIRED) $(CFLAGS) -c {{ home }}{{ name }}.c -o $@

test: check
	./check

clean:
	rm -f listen check {{ name }}.o

.PHONY: test clean
