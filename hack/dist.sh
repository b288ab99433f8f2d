#!/bin/sh
# hack/dist.sh [VERSION]
# Builds the release files into dist/: a tarball per platform, a .deb and an .rpm per Linux one, and
# checksums. It needs GNU tar, and fetches nfpm through the Go module proxy.
set -eu
cd "$(dirname "$0")/.."
umask 022

nfpm=github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.46.3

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
cp -R README.md CHANGELOG.md docs "$share/doc/reconciler"

GOBIN=$stage go install "$nfpm"

packages() ( # TREE ARCH RPM_ARCH
  repo=$PWD
  cd "$1"
  gzip -9n share/man/man1/reconciler.1
  find . -exec touch -d "@$SOURCE_DATE_EPOCH" {} + # nfpm keeps the times of a tree's files
  # Neither format allows a hyphen here. With a plus, a later commit sorts after its release.
  PACKAGE_VERSION=$(echo "$version" | tr - +)
  export PACKAGE_VERSION PACKAGE_ARCH="$2"
  for file in "$2.deb" "$3.rpm"; do
    "$stage/nfpm" package --config "$repo/hack/nfpm.yaml" --target "$repo/dist/reconciler_${version}_$file" >/dev/null
  done
)

for os in linux darwin; do
  for arch in amd64 arm64; do
    name=reconciler_${version}_${os}_$arch
    (export GOOS=$os GOARCH=$arch && build "$stage/$name/bin/reconciler")
    cp -R "$share" "$stage/$name/share"
    tar -C "$stage" --sort=name --owner=0 --group=0 --mtime="@$SOURCE_DATE_EPOCH" -czf "dist/$name.tar.gz" "$name"
  done
done
packages "$stage/reconciler_${version}_linux_amd64" amd64 x86_64
packages "$stage/reconciler_${version}_linux_arm64" arm64 aarch64
(cd dist && sha256sum -- reconciler_* >SHA256SUMS && cat SHA256SUMS)
