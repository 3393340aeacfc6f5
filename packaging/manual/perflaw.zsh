#compdef perflaw

local -a subcommands=(
    # @COMMANDS@
)
local dashes=${words[(i)--]}

if (( dashes < CURRENT )); then
    shift $dashes words
    (( CURRENT -= dashes ))
    _normal
    return
elif (( CURRENT == 2 )); then
    _arguments '--help[List the commands]' '--version[Print the version]' '1: :{_describe command subcommands}'
    return
fi

shift words
(( CURRENT-- ))
local curcontext=${curcontext%:*:*}:perflaw-$words[1]:
case $words[1] in
# @CASES@
esac
