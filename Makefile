GO ?= go
GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(CURDIR)/.tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
AUDIT := $(GO) run ./cmd/timingaudit audit
# Flags for go test, such as -race.
TESTFLAGS ?=
# The benchmarks to run; all by default.
SUITES ?=

PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64

.PHONY: build dist demo test test-integration soak lint check bench audit-timings audit-test-timings

build:
	$(GO) build -o bin/ ./cmd/...

# git writes both kinds of archive, and adds the programs to the manual of the last commit.
dist:
	rm -rf dist
	for platform in $(PLATFORMS); do \
		name=bridgectl-$$platform os=$${platform%-*} && \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$${platform#*-} $(GO) build -trimpath -buildvcs=auto -ldflags '-s -w' -o dist/$$name/ ./cmd/... && \
		git archive --prefix $$name/ -o dist/$$name.$$([ $$os = windows ] && echo zip || echo tar.gz) \
			$$(printf -- '--add-file %s ' dist/$$name/*) HEAD LICENSE README.md CHANGELOG.md docs examples && \
		rm -r dist/$$name || exit 1; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) bridgectl-* > SHA256SUMS

# The first two examples fail on purpose, so status 1 is what the demo wants of them.
demo: build
	cd examples/audit && ../../bin/bridgectl audit; test $$? -eq 1
	cd examples/verify && ../../bin/bridgectl verify sent.jsonl received.jsonl; test $$? -eq 1
	bin/bridgectl test examples/scenarios/http.yaml

audit-timings:
	$(AUDIT) --only production

audit-test-timings:
	$(AUDIT) --only tests

test: audit-timings audit-test-timings
	$(GO) test $(TESTFLAGS) ./...

test-integration: audit-timings audit-test-timings
	$(GO) test $(TESTFLAGS) -tags integration -count 1 -timeout 30m ./integration/...

soak:
	$(GO) test -tags integration,soak -run Soak -v -count 1 -timeout 20m ./integration

lint: $(GOLANGCI)
	$(GO) vet -tags integration,soak ./...
	$(GOLANGCI) run
	for module in bench integration/golangci; do (cd $$module && $(GO) vet ./... && $(GOLANGCI) run) || exit 1; done

check: audit-timings audit-test-timings lint test

bench: build $(GOLANGCI)
	cd bench && PATH="$(CURDIR)/bin:$(dir $(GOLANGCI)):$$PATH" $(GO) run . $(SUITES)

$(GOLANGCI):
	GOBIN=$(dir $@) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
