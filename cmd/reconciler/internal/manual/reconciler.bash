# Completion of reconciler for bash 3.2 and later.

_reconciler() {
	local line word=${COMP_WORDS[COMP_CWORD]} kind=
	COMPREPLY=()
	while IFS= read -r line; do
		case $line in
		:files) kind=-f ;;
		:folders) kind=-d ;;
		:programs) kind=-c ;;
		*) COMPREPLY+=("${line%%$'\t'*}") ;;
		esac
	done < <("${1/#\~\//$HOME/}" completion words -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
	if [[ $kind ]]; then
		compopt -o filenames 2>/dev/null
		while IFS= read -r line; do COMPREPLY+=("$line"); done < <(compgen "$kind" -- "${word#=}")
	fi
}

complete -F _reconciler reconciler
