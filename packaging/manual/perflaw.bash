# Completes perflaw's command line. Needs bash-completion.
# shellcheck shell=bash

# _perflaw_offer 'KIND [WORD...]': completes a file, one word or a list with commas; other kinds get nothing
_perflaw_offer() {
    local kind=${1%% *} choices=${1#* } last=${cur##*,}
    case $kind in
    file) _filedir ;;
    word) mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur") ;;
    list) mapfile -t COMPREPLY < <(compgen -P "${cur%"$last"}" -W "$choices" -- "$last") ;;
    esac
}

_perflaw() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split i operands=none
    local -A options=()
    _init_completion -s || return

    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            _command_offset $((i + 1))
            return
        fi
    done
    if ((cword == 1)); then
        [[ $cur == -* ]] && _perflaw_offer 'word --help --version' && return
        _perflaw_offer 'word @COMMANDS@'
        return
    fi
    case ${words[1]} in
    # @CASES@
    esac

    if [[ ${options[${prev:- }]:-none} != none ]]; then
        _perflaw_offer "${options[$prev]}"
    elif [[ $cur == -* ]]; then
        _perflaw_offer "word ${!options[*]}"
    else
        _perflaw_offer "$operands"
    fi
}

complete -F _perflaw perflaw
