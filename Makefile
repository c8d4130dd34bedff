PREFIX ?= /usr/local
BIN := $(CURDIR)/bin/terasweep
export GOFLAGS += -trimpath

.PHONY: build test test-long test-setup lint demo bench install clean

build:
	@scripts/setup.sh build
	@scripts/engine.sh
	go build -o $(BIN) ./cmd/terasweep

test-setup: build
	@scripts/setup.sh build test
	@scripts/peers.sh >/dev/null || echo "The Python peers could not be installed, so the tests that use them will skip."

test: test-setup
	TERASWEEP_BIN=$(BIN) go test -count=1 -timeout 15m $(TESTFLAGS) ./...

test-long: test-setup
	TERASWEEP_BIN=$(BIN) TERASWEEP_LONG=1 go test -count=1 -timeout 3h $(TESTFLAGS) ./...

lint:
	@scripts/setup.sh build test
	scripts/lint.sh

demo: build
	@scripts/demo.sh

bench: build
	@scripts/bench.sh $(ONLY)

install: build
	install -D $(BIN) $(DESTDIR)$(PREFIX)/bin/terasweep

clean:
	rm -rf bin build demo
