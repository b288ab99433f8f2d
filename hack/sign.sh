#!/bin/sh
# sign.sh BINARY
# Signs a binary for macOS with SIGN_IDENTITY, or else with the first code signing identity in the
# keychain. macOS ties the permissions of any other binary to its hash, so each upgrade loses them.
set -eu
identity=${SIGN_IDENTITY:-$(security find-identity -v -p codesigning | awk '$1 == "1)" { print $2 }')}
if [ -z "$identity" ]; then
  echo "Not signed, since you have no code signing identity. macOS will ask for its permissions again after each upgrade."
elif codesign --force --sign "$identity" --identifier local.reconciler "$1"; then
  echo "Signed with your code signing identity, so macOS keeps its permissions across upgrades."
else
  echo "Not signed, since codesign failed. macOS will ask for its permissions again after each upgrade."
fi
