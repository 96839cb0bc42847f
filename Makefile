LAB_NODES ?= 3
BENCH ?= start timeline drift link upload odd rollout outage rollout2 outage2 scale

# `./...` leaves testdata out, so its packages are named.
LAB_PACKAGES = $(patsubst %,./%/...,$(wildcard testdata/lab testdata/e2e testdata/judge))
PACKAGES = ./... $(patsubst %,./%...,$(sort $(dir $(wildcard testdata/*/*.go))))
SCRIPTS = $(shell git ls-files '*.sh' ':!:*/testdata/*' ':!:*-env.sh') .ci/run $(wildcard testdata/lab/standin/*/bin/yarn)

AS_ROOT = exec $(if $(filter 0,$(shell id -u)),,sudo) env PATH="$$PATH" JAVA_HOME="$$JAVA_HOME" JAVA8_HOME="$$JAVA8_HOME" NMROLL_CORPUS="$(abspath $(NMROLL_CORPUS))" \
	LAB_LAUNCHERS="$(abspath $(LAB_LAUNCHERS))" LAB_HADOOP2_LAUNCHERS="$(abspath $(LAB_HADOOP2_LAUNCHERS))"
LAB = $(AS_ROOT) go run -buildvcs=false ./testdata/lab/cmd/lab
LAB_TEST = $(AS_ROOT) go test -count=1 -p=1

.PHONY: build test e2e e2e-all lab demo bench lint can-run-lab

build:
	CGO_ENABLED=0 go build -trimpath -o nmroll ./cmd/nmroll

test:
	go test -short ./...

e2e: can-run-lab
	go test $(TESTFLAGS) ./cmd/nmroll
	$(LAB_TEST) -short -timeout=20m $(TESTFLAGS) $(LAB_PACKAGES)

e2e-all: can-run-lab
	$(LAB_TEST) -timeout=180m $(TESTFLAGS) $(LAB_PACKAGES)
	NMROLL_SWEEP=all go test -count=1 -timeout=40m $(TESTFLAGS) ./cmd/nmroll ./internal/kerberos ./internal/eventlog

lab: can-run-lab build
	@$(LAB) -nodes=$(LAB_NODES)

demo: can-run-lab
	@$(LAB) -demo

bench: can-run-lab
	$(if $(filter-out scale,$(BENCH)),@$(AS_ROOT) go run -buildvcs=false ./testdata/bench $(BENCHFLAGS) $(filter-out scale,$(BENCH)))
	$(if $(filter scale,$(BENCH)),@go run -buildvcs=false ./testdata/scale)

# The node scripts call functions by name (SC2317) and take their variables from a manifest (SC2153).
lint:
	@unformatted=$$(gofmt -l .) && [ -z "$$unformatted" ] || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet $(PACKAGES)
	go tool -modfile=.ci/lint.mod golangci-lint run $(PACKAGES)
	shellcheck --exclude=SC2317,SC2153 $(SCRIPTS)

# The lab installs the rest by itself: testdata/lab/setup.sh.
can-run-lab:
	@[ "$$(uname)" = Linux ] || { echo "The lab is made of Linux namespaces, and this is $$(uname). Use a Linux VM; 'make test' runs anywhere."; exit 1; }
	@go list -m >/dev/null || { echo "The lab needs Go 1.26, or 1.21 or later, which fetches it: https://go.dev/dl"; exit 1; }
	@[ "$$(id -u)" = 0 ] || command -v sudo >/dev/null || { echo "The lab needs root, and this machine has no sudo. Run it as root."; exit 1; }
