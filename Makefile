# The latest release, whose manual still holds; and the first, whose files still open.
RELEASE := 7c62bde
FIRST := f4e5902

LINT_VERSION := 2.12.2
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)
# These packages start no goroutine.
UNRACED := anonymize frontier frontier/blocklist gnutella gnutella/g2 node icmptrain/listing icmptrain/tally \
	monitor/history monitor/overlay monitor/roster monitor/trends report/internal/document webmap/report webmap/robots \
	internal/compat internal/faults internal/listfile internal/platforms internal/render/page
# Under the race detector, these packages' simulated networks need every core to answer in time.
RACED_ALONE = $(MODULE) $(MODULE)/crawl $(MODULE)/cluster
RACED_TOGETHER = $(filter-out $(RACED_ALONE) $(addprefix $(MODULE)/,$(UNRACED)),$(shell go list ./...))

MODULE := github.com/netcrawl/netcrawl
# Go ignores a folder whose name begins with a dot, so ./... leaves this one out.
CURRENT := .compat/netcrawl

.PHONY: build current cross dist test race lint lint-version faults compat demo targets performance spark

build:
	CGO_ENABLED=0 go build -o netcrawl .

# Unlike "build", this shares its compiled packages with the tests.
current:
	go build -o $(CURRENT) .

cross:
	GOARCH=386 go build ./...
	GOARCH=arm go build ./...
	GOARCH=arm64 go build ./...

# Go takes the version from git, unless GOFLAGS turns that off.
dist:
	rm -rf dist
	for arch in amd64 arm64; do \
		CGO_ENABLED=0 GOOS=linux GOARCH=$$arch \
			go build -buildvcs=auto -trimpath -ldflags='-s -w' -o dist/netcrawl-linux-$$arch . || exit; \
	done
	cd dist && sha256sum netcrawl-* >SHA256SUMS

test:
	go test ./...

# The race detector needs a C compiler. "make test" has run vet.
race:
	go test -race -short -vet=off $(RACED_TOGETHER)
	go test -race -short -vet=off -p 1 $(RACED_ALONE)

lint:
	$(GOLANGCI_LINT) run ./...
	cd tools/colly && $(GOLANGCI_LINT) run ./...

lint-version:
	@echo $(LINT_VERSION)

# Crawls across network namespaces whose path breaks. It skips without root.
faults: current
	NETCRAWL="$(CURDIR)/$(CURRENT)" go test -count=1 -parallel 3 -v ./internal/faults

compat: .compat/$(FIRST)/netcrawl .compat/$(RELEASE)/netcrawl current
	NETCRAWL_FIRST="$(CURDIR)/.compat/$(FIRST)" NETCRAWL_RELEASE="$(CURDIR)/.compat/$(RELEASE)" \
		NETCRAWL_CURRENT="$(CURDIR)/$(CURRENT)" go test -count=1 ./internal/compat

.compat/%/netcrawl:
	@git cat-file -e '$*^{commit}' || \
		{ echo "commit $* is not in this checkout's history; use a full clone, or run: git fetch --unshallow" >&2; exit 1; }
	mkdir -p $(@D)
	git archive $* | tar -x -C $(@D)
	go -C $(@D) build -buildvcs=false -o netcrawl .

demo:
	go run . demo

# Judges the project's speed targets. For some of them: make targets ARGS="-against OLD instant udp"
targets: build
	CGO_ENABLED=0 go build -o .compat/floor ./tools/floor
	go run ./tools/targets -netcrawl ./netcrawl -floor .compat/floor $(ARGS)

# Measures every figure of docs/performance.md. It needs GNU time.
performance: targets
	./netcrawl bench --preset snapshot
	tools/files.sh ./netcrawl

# Needs spark-submit on PATH.
spark:
	examples/spark/check.sh
