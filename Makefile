PREFIX ?= $(HOME)/.local
GOLANGCI_LINT ?= golangci-lint
# The race detector needs a C compiler.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
PACKAGES ?= ./...
CCUSAGE_VERSION = 20.0.24
CCUSAGE = bin/ccusage-$(CCUSAGE_VERSION)/ccusage
RIPGREP ?= $(or $(shell command -v rg),$(CURDIR)/bin/ripgrep/bin/rg)
# The release that the benchmarks take turns with.
BASELINE_COMMIT = d32dd8e
BASELINE = bin/baseline-$(BASELINE_COMMIT)/reconciler

# A private home, process table and network where the system allows it, with Go's caches kept.
export RECONCILER_TEST_BINARY = $(CURDIR)/bin/reconciler
export GOCACHE := $(shell go env GOCACHE)
export GOMODCACHE := $(shell go env GOMODCACHE)
ISOLATE = "$(CURDIR)/bin/isolate" -if-possible -env PATH -env CI -env GOFLAGS -env GOTOOLCHAIN -env CGO_ENABLED \
	-env GOCACHE -env GOMODCACHE -env RECONCILER_TEST_BINARY

.PHONY: build isolate install smoke demo picture bench dist quick test e2e lint lint-plugins lint-web github-schema

build:
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o bin/reconciler ./cmd/reconciler

# Renamed into place, so a running daemon and a hook that is just starting both see a whole file.
install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/reconciler "$(DESTDIR)$(PREFIX)/bin/.reconciler.new"
	@if [ "$$(uname)" = Darwin ]; then hack/sign.sh "$(DESTDIR)$(PREFIX)/bin/.reconciler.new"; fi
	mv -f "$(DESTDIR)$(PREFIX)/bin/.reconciler.new" "$(DESTDIR)$(PREFIX)/bin/reconciler"

isolate:
	CGO_ENABLED=0 go build -trimpath -o bin/isolate ./hack/isolate

# Without the tests that call fixture.Slow. The flags are the build's, so that all share one cache.
quick: build isolate
	CGO_ENABLED=0 go vet -trimpath $(PACKAGES)
	@CGO_ENABLED=0 go test -exec='$(ISOLATE)' -trimpath -vet=off -short -count=1 $(PACKAGES)

# Each package is isolated by itself, so that it does not see the stand-ins of another.
test: build isolate
	go mod download
	go test -exec='$(ISOLATE)' $(RACE) -count=1 -timeout=30m $(PACKAGES)

# Not isolated, since it checks this machine's own kernel, service manager, desktop and terminal.
smoke: build
	CGO_ENABLED=0 go build -trimpath -o bin/smoke ./hack/smoke
	@bin/smoke

# VIEW=watch opens the live view.
demo: build isolate
	@$(ISOLATE) -env TERM -env NO_COLOR go run -trimpath ./hack/demo $(VIEW)

# The README's picture of the demo's live view. Needs tmux.
picture: build isolate
	@$(ISOLATE) -env TERM=xterm-256color go run -trimpath ./hack/demo picture docs/watch.svg

# On Linux. ONLY="hook who" picks benchmarks. It times an installed copy, as users run one: the file
# that the linker has just written can take a sixth longer to start.
bench: override PREFIX = $(CURDIR)/bin/installed
bench: override DESTDIR =
bench: RECONCILER_TEST_BINARY = $(PREFIX)/bin/reconciler
bench: install isolate $(BASELINE) $(if $(filter usage,$(or $(ONLY),usage)),$(CCUSAGE)) $(if $(filter search,$(or $(ONLY),search)),$(RIPGREP))
	CGO_ENABLED=0 go build -trimpath -o bin/bench ./hack/bench
	@$(ISOLATE) -env CCUSAGE="$(CURDIR)/$(CCUSAGE)" -env RIPGREP="$(RIPGREP)" -env BASELINE="$(CURDIR)/$(BASELINE)" bin/bench $(ONLY)

# The folder's name starts with _ so that no Go pattern finds the old source.
$(BASELINE):
	mkdir -p $(@D)/_source
	git archive -o $(@D)/_source/all.tar $(BASELINE_COMMIT)
	cd $(@D)/_source && tar -xf all.tar && CGO_ENABLED=0 go build -buildvcs=false -trimpath -ldflags='-s -w' -o built ./cmd/reconciler
	install -m 755 $(@D)/_source/built $@
	rm -rf $(@D)/_source

$(CURDIR)/bin/ripgrep/bin/rg:
	micromamba create -q -y -p $(CURDIR)/bin/ripgrep -c conda-forge ripgrep

# The native program, without the launcher that would add Node's start-up to its times.
$(CCUSAGE):
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund ccusage@$(CCUSAGE_VERSION)
	install -m 755 $(@D)/node_modules/@ccusage/*/bin/ccusage $@

# VERSION=1.2.3 overrides the version that git gives.
dist:
	hack/dist.sh $(VERSION)

# Real agents in tmux, on Linux. RUN=TestStory/codex picks tests; E2E_AGENTS is where the agents are kept.
# LATEST=1 runs the newest release of each agent instead of the pinned one.
e2e:
	E2E_LATEST=$(filter-out 0,$(LATEST)) go test -tags e2e -count=1 -timeout=2h -v -run='$(RUN)' ./hack/e2e

# A cache that checkouts share replays findings under the path of another, which may be gone.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint:
	go vet -tags e2e ./...
	$(GOLANGCI_LINT) run
	GOOS=darwin $(GOLANGCI_LINT) run

# Needs npm, mypy and ruff.
lint-plugins:
	cd resources/plugins && npm ci --ignore-scripts --no-audit --no-fund && npm run --silent lint
	cd resources/plugins && mypy --strict hermes testdata/hermes_host.py && ruff check . && ruff format --check .

# Needs npm. It also installs the driver with which `make test` runs most tests of the page.
lint-web:
	cd resources/web && npm ci --ignore-scripts --no-audit --no-fund && npm run --silent lint

# Needs npm. It installs GitHub's schema, against which `make test` checks the queries that go through gh.
github-schema:
	cd hack/fixture/github && npm ci --ignore-scripts --no-audit --no-fund
