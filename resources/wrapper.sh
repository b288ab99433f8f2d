#!/bin/sh
# @reconciler-version 1
# Starts the real __COMMAND__ under `reconciler wrap`. With `wrappers = false` in the config it only
# hands over, and the next pass removes it.
#
# It uses builtins alone, since any other command may be a shim. Its variables have a prefix,
# because setting one that was exported would change the agent's environment.
rc_tool=__TOOL__
rc_command=__COMMAND__
rc_binary=__BINARY__
rc_config=__CONFIG__
rc_state=__STATE__

# What was started last time may be another shim, or a copy of this script, that leads back here.
# If it did so by exec, the process tells. If it forked, it looks like an agent that starts
# another, until that has happened too often.
rc_depth=${__PREFIX__DEPTH-}.
rc_last=${__PREFIX__STARTED-}
rc_back=
case $rc_last in
"$$:"*) rc_back=yes ;;
"$PPID:"*) [ "$PPID" != "${__PREFIX__PID-}" ] || rc_back=yes ;;
esac
if [ -n "$rc_back" ] || [ $((${#rc_depth} % 8)) = 0 ]; then
	export __PREFIX__SHIMS="${__PREFIX__SHIMS-}:${rc_last#*:}"
fi

# A suspect is still better than nothing: an agent may restart itself by way of PATH.
rc_real=
rc_suspect=
rc_rest=${PATH-}:
while [ -n "$rc_rest" ] && [ -z "$rc_real" ]; do
	rc_file=${rc_rest%%:*}
	rc_file=${rc_file:-.}/$rc_command
	rc_rest=${rc_rest#*:}
	# shellcheck disable=SC3013 # dash, bash, ksh and zsh all have -ef, and POSIX since 2024
	if [ -f "$rc_file" ] && [ -x "$rc_file" ] && ! [ "$rc_file" -ef "$0" ]; then
		case ${__PREFIX__SHIMS-}: in
		*":$rc_file:"*) rc_suspect=${rc_suspect:-$rc_file} ;;
		*) rc_real=$rc_file ;;
		esac
	fi
done
rc_real=${rc_real:-$rc_suspect}
if [ -z "$rc_real" ] || [ ${#rc_depth} -gt 32 ]; then
	printf '%s: not found on PATH, other than reconciler'\''s wrapper %s and what leads back to it\n' "$rc_command" "$0" >&2
	exit 127
fi
export __PREFIX__DEPTH="$rc_depth" __PREFIX__STARTED="$$:$rc_real"

if [ -z "$rc_back" ] && [ "${__PREFIX__HOOKS_DISABLED-}" != 1 ] && [ -f "$rc_binary" ] && [ -s "$rc_binary" ] && [ -x "$rc_binary" ]; then
	# If the binary is for another kind of machine, dash runs the trap and bash the next line.
	trap 'exec "$rc_real" "$@"' EXIT
	# shellcheck disable=SC3044 # only bash gets there
	[ -z "${BASH_VERSION-}" ] || shopt -s execfail 2>/dev/null
	# shellcheck disable=SC2093 # see above
	exec "$rc_binary" wrap --tool "$rc_tool" --config "$rc_config" --script-state "$rc_state" -- "$rc_real" "$@"
fi
exec "$rc_real" "$@"
