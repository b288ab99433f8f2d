#!/bin/sh
# hack/dist.sh [VERSION]
# Builds the release files into dist/: a tarball per platform, a .deb per Linux one, and checksums.
# It needs GNU tar and dpkg-deb.
set -eu
cd "$(dirname "$0")/.."
umask 022

base=$(sed -n 's/^var version = "\(.*\)"$/\1/p' cmd/reconciler/version.go)
version=${1:-$(git describe --tags --match 'v[0-9]*' 2>/dev/null || echo "$base-g$(git rev-parse --short HEAD)")}
version=${version#v}
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
export SOURCE_DATE_EPOCH CGO_ENABLED=0

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist

build() { go build -trimpath -ldflags="-s -w -X main.version=$version" -o "$1" ./cmd/reconciler; }

# What every package has besides the binary, laid out as under /usr.
share=$stage/share
build "$stage/reconciler"
generate() {
  mkdir -p "$share/$(dirname "$2")"
  "$stage/reconciler" completion "$1" >"$share/$2"
}
generate bash bash-completion/completions/reconciler
generate zsh zsh/site-functions/_reconciler
generate fish fish/vendor_completions.d/reconciler.fish
generate man man/man1/reconciler.1
mkdir -p "$share/doc/reconciler"
cp -R README.md docs "$share/doc/reconciler"

deb() { # ARCH TREE
  root=$stage/deb-$1
  mkdir -p "$root/DEBIAN"
  cp -R "$2" "$root/usr"
  mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
  gzip -9n "$root/usr/share/man/man1/reconciler.1"
  cat >"$root/DEBIAN/control" <<CONTROL
Package: reconciler
Version: $(echo "$version" | tr - +)
Architecture: $1
Maintainer: The reconciler maintainers <reconciler@example.invalid>
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Recommends: git
Section: devel
Priority: optional
Description: shows which coding agents are running, and which need you
 Lists Claude Code, Codex, OpenCode and other agents with their state and git
 worktree, and keeps the hooks and plugins that this takes installed.
CONTROL
  dpkg-deb --root-owner-group -Zgzip --build "$root" "dist/reconciler_${version}_$1.deb" >/dev/null
}

for os in linux darwin; do
  for arch in amd64 arm64; do
    name=reconciler_${version}_${os}_$arch
    (export GOOS=$os GOARCH=$arch && build "$stage/$name/bin/reconciler")
    cp -R "$share" "$stage/$name/share"
    tar -C "$stage" --sort=name --owner=0 --group=0 --mtime="@$SOURCE_DATE_EPOCH" -czf "dist/$name.tar.gz" "$name"
    [ $os = darwin ] || deb $arch "$stage/$name"
  done
done
(cd dist && sha256sum -- reconciler_* >SHA256SUMS && cat SHA256SUMS)
