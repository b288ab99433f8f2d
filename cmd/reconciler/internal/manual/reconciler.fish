# Completion of reconciler for fish.

function __reconciler_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    set -e words[1]
    set -l lines ($program completion words -- $words "$word" 2>/dev/null)
    set -l path (string replace -r '^--[^=]*=' '' -- "$word")
    set -l flag (string match -r -- '^--[^=]*=' "$word")
    switch "$lines[1]"
        case :files
            string join \n -- "$flag"(__fish_complete_path "$path")
        case :folders
            string join \n -- "$flag"(__fish_complete_directories "$path")
        case :programs
            __fish_complete_command
        case '*'
            string join \n -- $lines
    end
end

complete -c reconciler -e
complete -c reconciler -f -k -a '(__reconciler_complete)'
