# The .deb and .rpm packages. hack/dist.sh runs nfpm in a folder that is laid out as a tarball is.
name: reconciler
arch: ${PACKAGE_ARCH}
version: ${PACKAGE_VERSION}
version_schema: none
maintainer: The reconciler maintainers <reconciler@example.invalid>
section: devel
priority: optional
description: |
  starts coding agents, shows which need you, and lands their work
  Lists Claude Code, Codex, OpenCode and other agents with their state and git
  worktree. Starts, answers and resumes them, and merges their branches.
recommends: [git]
rpm:
  buildhost: localhost # so that a build can be reproduced
contents:
  - {src: bin/reconciler, dst: /usr/bin/reconciler}
  - {src: share/bash-completion/completions/reconciler, dst: /usr/share/bash-completion/completions/reconciler}
  - {src: share/fish/vendor_completions.d/reconciler.fish, dst: /usr/share/fish/vendor_completions.d/reconciler.fish}
  - {src: share/zsh/site-functions/_reconciler, dst: /usr/share/zsh/vendor-completions/_reconciler, packager: deb}
  - {src: share/zsh/site-functions/_reconciler, dst: /usr/share/zsh/site-functions/_reconciler, packager: rpm}
  - {src: share/man/man1/reconciler.1.gz, dst: /usr/share/man/man1/reconciler.1.gz}
  - {src: share/doc/reconciler, dst: /usr/share/doc/reconciler, type: tree}
