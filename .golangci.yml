version: "2"
run:
  build-tags: [e2e]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [reconciler]
linters:
  default: standard
  enable: [depguard, errorlint, gocognit, gocritic, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
  settings:
    gocognit:
      min-complexity: 30
    misspell:
      locale: UK
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        # The layout in docs/architecture.md: a package imports only from the layers below its own.
        base:
          files: ["${base-path}/reconcile/agent/*.go", "${base-path}/reconcile/system/**/*.go", "!$test"]
          list-mode: lax
          allow: [reconciler/reconcile/agent, reconciler/reconcile/system, reconciler/config, reconciler/resources]
          deny:
            - {pkg: reconciler, desc: the system packages know nothing of the pass}
        resources:
          files: ["${base-path}/resources/**/*.go", "${base-path}/resources/*.go", "!$test"]
          list-mode: lax
          allow: [reconciler/reconcile/agent, reconciler/reconcile/system/fileio]
          deny:
            - {pkg: reconciler, desc: resources import only the base packages}
        config:
          files: ["${base-path}/config/*.go", "!$test"]
          list-mode: lax
          allow: [reconciler/reconcile/agent, reconciler/reconcile/system/fileio, reconciler/reconcile/system/subprocess, reconciler/resources]
          deny:
            - {pkg: reconciler, desc: config imports neither install nor a follower}
        pass:
          files: ["${base-path}/reconcile/*.go", "!$test"]
          list-mode: lax
          allow: [reconciler/reconcile/agent, reconciler/reconcile/system]
          deny:
            - {pkg: reconciler, desc: "the pass knows no tool, observer, installer or follower; cmd wires them"}
        followers:
          files: ["${base-path}/reconcile/**/*.go", "!$test"]
          deny:
            - {pkg: reconciler/cmd, desc: a follower imports no view}
            - {pkg: reconciler/observers, desc: a follower imports no observer}
            - {pkg: reconciler/install, desc: a follower imports no installer}
        enrichers:
          files: ["${base-path}/reconcile/enrich/**/*.go", "!$test"]
          deny:
            - {pkg: reconciler/reconcile/follow, desc: an enricher is below the followers}
            - {pkg: reconciler/reconcile/act, desc: an enricher only reads}
        reactions:
          files: ["${base-path}/reconcile/follow/**/*.go", "!$test"]
          deny:
            - {pkg: reconciler/reconcile/act, desc: a follower acts on no agent}
        row:
          files: ["${base-path}/cmd/reconciler/internal/{app,view}/*.go", "!$test"]
          deny:
            - {pkg: reconciler/cmd/reconciler/internal/table, desc: the backend and the row have no terminal code}
            - {pkg: charm.land, desc: the backend and the row have no terminal code}
        install:
          files: ["${base-path}/install/*.go", "${base-path}/install/**/*.go", "!$test"]
          deny:
            - {pkg: reconciler/cmd, desc: install imports no view}
            - {pkg: reconciler/observers, desc: install imports no observer}
        observers:
          files: ["${base-path}/observers/*/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: reconciler/install, desc: observers only observe}
            - {pkg: reconciler/cmd, desc: observers only observe}
        views:
          files: ["${base-path}/cmd/reconciler/internal/{await,mcpserver,statusline,table,watch}/*.go", "!$test"]
          deny:
            - {pkg: reconciler/reconcile/follow/fleet, desc: a view gets other hosts' agents as rows}
            - {pkg: reconciler/cmd/reconciler/internal/daemon, desc: a view needs no daemon}
        product:
          files: ["!${base-path}/hack/**/*.go", "!$test"]
          deny:
            - {pkg: charm.land/lipgloss, desc: "its initialiser probes the terminal and runs tmux, in every command"}
            - {pkg: reconciler/hack, desc: hack is for development}
            - {pkg: github.com/nats-io/nats-server, desc: the server is for tests and is never linked in}
            - {pkg: github.com/go-git/go-git/v5$, desc: its root package is slow to start and misreads checkouts}
