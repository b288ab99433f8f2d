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
        agent:
          files: ["**/reconcile/agent/*.go", "!$test"]
          deny:
            - {pkg: reconciler, desc: the vocabulary imports nothing of ours}
        catalogue:
          files: ["**/resources/catalogue/*.go", "!$test"]
          list-mode: lax
          allow: [reconciler/reconcile/agent]
          deny:
            - {pkg: reconciler, desc: the catalogue imports only agent}
        pass:
          files: ["**/reconcile/*.go", "!$test"]
          list-mode: lax
          allow:
            - reconciler/reconcile/agent
            - reconciler/reconcile/process
            - reconciler/reconcile/fileio
            - reconciler/reconcile/worktree
          deny:
            - {pkg: reconciler, desc: "the pass imports no observer, installer or follower; cmd wires them"}
        observers:
          files: ["**/observers/**/*.go", "!$test"]
          list-mode: lax
          allow: [reconciler/observers/records, reconciler/observers/scan, reconciler/observers/tail]
          deny:
            - {pkg: reconciler/observers, desc: no observer imports another}
            - {pkg: reconciler/install, desc: observers only observe}
        product:
          files: ["!**/hack/**/*.go", "!$test"]
          deny:
            - {pkg: charm.land/lipgloss, desc: "its initialiser probes the terminal and runs tmux, in every command"}
            - {pkg: reconciler/hack, desc: hack is for development}
            - {pkg: github.com/nats-io/nats-server, desc: the server is for tests and is never linked in}
            - {pkg: github.com/go-git/go-git/v5$, desc: its root package is slow to start and misreads checkouts}
