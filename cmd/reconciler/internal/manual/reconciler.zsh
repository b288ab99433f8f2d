#compdef reconciler
# Completion of reconciler for zsh. Source it after compinit, or put it in $fpath as _reconciler.

_reconciler() {
	local -a lines
	lines=(${(f)"$(${~words[1]} completion words -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
	[[ $lines[1] == :* ]] && compset -P '--[^=]#='
	case $lines[1] in
	:files) _files ;;
	:folders) _files -/ ;;
	:programs) _command_names -e ;;
	*)
		lines=("${(@)lines//\\/\\\\}")
		lines=("${(@)lines/$'\t'/:}")
		_describe -V reconciler lines
		;;
	esac
}

if [[ $funcstack[1] == _reconciler ]]; then
	_reconciler "$@"
else
	compdef _reconciler reconciler
fi
