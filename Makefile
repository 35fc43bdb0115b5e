# The release that every later commit stays compatible with.
RELEASE := f4e5902

LINT_VERSION := 2.12.2
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)
APIDIFF ?= go run golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f
# These packages start no goroutine, and their tests are long.
UNRACED := frontier gnutella node icmptrain/tally monitor/history \
	monitor/trends internal/platforms internal/render/page webmap/report
# Under the race detector, these packages' simulated networks need every core to answer in time.
RACED_ALONE = $(MODULE) $(MODULE)/crawl $(MODULE)/cluster
RACED_TOGETHER = $(filter-out $(RACED_ALONE) $(addprefix $(MODULE)/,$(UNRACED)),$(shell go list ./...))

MODULE := github.com/netcrawl/netcrawl
# Go ignores a folder whose name begins with a dot, so ./... leaves this one out.
OLD := .compat/$(RELEASE)
CURRENT := .compat/netcrawl

.PHONY: build current cross dist test race lint lint-version faults compat compat-api compat-run demo targets performance spark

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

compat: compat-api compat-run

# apidiff exits with 0 whatever it finds, so its output decides.
compat-api: $(OLD)/api
	$(APIDIFF) -m -incompatible $(OLD)/api $(MODULE) >.compat/breaks 2>.compat/log || { cat .compat/log >&2; exit 1; }
	@if grep . .compat/breaks; then echo "these changes break programs written for $(RELEASE)" >&2; exit 1; fi

compat-run: $(OLD)/netcrawl current
	NETCRAWL_RELEASE="$(CURDIR)/$(OLD)/netcrawl" NETCRAWL_CURRENT="$(CURDIR)/$(CURRENT)" go test -count=1 ./internal/compat

$(OLD)/api: | $(OLD)
	cd $(OLD) && $(APIDIFF) -m -w api $(MODULE)

$(OLD)/netcrawl: | $(OLD)
	go -C $(OLD) build -buildvcs=false -o netcrawl .

$(OLD):
	@git cat-file -e '$(RELEASE)^{commit}' || \
		{ echo "commit $(RELEASE) is not in this checkout's history; use a full clone, or run: git fetch --unshallow" >&2; exit 1; }
	mkdir -p $@.part
	git archive $(RELEASE) | tar -x -C $@.part
	mv $@.part $@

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
