PREFIX ?= /usr/local
# Not every shell expands the tilde in PREFIX=~/.local.
INSTALLED := $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
BIN := $(CURDIR)/bin/terasweep
export GOFLAGS += -trimpath
# Property tests draw the same cases every time. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1

.PHONY: build test test-race test-long test-container test-mpich test-setup lint api demo bench install uninstall deb clean

build:
	@scripts/setup.sh build
	@scripts/engine.sh
	scripts/go.sh build -o "$(BIN)" ./cmd/terasweep

test-setup: build
	@scripts/setup.sh build test
	@scripts/peers.sh >/dev/null || echo "The Python peers could not be installed, so the tests that use them will skip."

test: test-setup
	TERASWEEP_BIN="$(BIN)" scripts/go.sh test -count=1 -timeout 15m $(TESTFLAGS) ./...

# First the packages whose own tests share memory, then every command. The skipped tests are too large for the detector.
test-race: test-setup
	TERASWEEP_BIN="$(BIN)" scripts/go.sh test -count=1 -race -skip 'QuarterMillion|BeyondThose' $(TESTFLAGS) \
		./mpi ./jobs ./reproject ./tiles ./internal/files/... ./internal/planes/memo ./internal/record/journal
	scripts/go.sh test -count=1 -race -run 'SameBits|OneRanks' $(TESTFLAGS) ./multigrid
	scripts/go.sh build -race -o "$(CURDIR)/build/race/terasweep" ./cmd/terasweep
	TERASWEEP_BIN="$(CURDIR)/build/race/terasweep" GORACE="halt_on_error=1 atexit_sleep_ms=0" \
		scripts/go.sh test -count=1 -run ReleasedFolders $(TESTFLAGS) ./internal/testkit/release

test-long: test-setup
	TERASWEEP_BIN="$(BIN)" TERASWEEP_LONG=1 scripts/go.sh test -count=1 -timeout 3h $(TESTFLAGS) ./...

test-container:
	scripts/test-container.sh

test-mpich:
	@scripts/setup.sh build
	scripts/test-mpich.sh

lint:
	@scripts/setup.sh build test
	scripts/lint.sh

api:
	scripts/go.sh test ./internal/testkit/release -run ExportedAPI -update

demo: build
	@scripts/demo.sh

bench: build
	@scripts/bench.sh $(ONLY)

install: build
	scripts/install.sh "$(INSTALLED)"

uninstall:
	cd "$(INSTALLED)" && rm -rf bin/terasweep share/doc/terasweep share/man/man1/terasweep.1 share/man/man1/terasweep-*.1 \
		share/bash-completion/completions/terasweep share/zsh/site-functions/_terasweep \
		share/fish/vendor_completions.d/terasweep.fish

deb: build
	@scripts/setup.sh deb
	@scripts/deb.sh

clean:
	rm -rf bin build demo
