#!/bin/sh
# @reconciler-version 1
# Every hook and plugin calls this script, so that their own text never has to change.
# `reconciler install` rewrites it, and `reconciler uninstall` removes it.
__HEADER__
binary=__BINARY__
XDG_STATE_HOME=__STATE_HOME__
export XDG_STATE_HOME

# An upgrade may have deleted the folder that held the binary. An entry of PATH that is not
# absolute is passed over: a hook runs in a checkout, whose files are not to be trusted.
usable() { [ -f "$1" ] && [ -x "$1" ]; }
if ! usable "$binary"; then
	set -f
	IFS=:
	for folder in $PATH; do
		case $folder in /*) usable "$folder/reconciler" && binary=$folder/reconciler && break ;; esac
	done
fi
usable "$binary" && exec "$binary" hook "$@"

# Some agents report a hook that leaves its input unread as failed.
command -p cat >/dev/null 2>&1
exit 0
