# Writes the Markdown file SOURCE as PAGE, perflaw-laws(5).
file(READ ${SOURCE} text)
string(REGEX REPLACE "\\[([^]]+)\\]\\([^)]+\\)" "\\1" text "${text}")
string(REGEX REPLACE "^# [^\n]*" "# DESCRIPTION" text "${text}")
file(WRITE law-files.md "${text}")
execute_process(COMMAND ${LOWDOWN} -Tman --out-no-smarty law-files.md OUTPUT_VARIABLE body COMMAND_ERROR_IS_FATAL ANY)

# Code is bold, as on the other pages, and a table's last column gets the rest of the line.
string(REGEX REPLACE "\\\\f(C|\\(CR)" "\\\\fB" body "${body}")
string(REPLACE " expand allbox;" " allbox;" body "${body}")
string(REPLACE " l.\n" " lx.\n" body "${body}")

file(WRITE ${PAGE} "'\\\" t
.ds AD l
.TH PERFLAW\\-LAWS 5 \"\" \"perflaw ${VERSION}\" \"perflaw manual\"
.nr HY 0
.nh
.ad l
.SH NAME
perflaw\\-laws \\- files of laws, budgets and shapes
${body}.SH SEE ALSO
.BR perflaw (1),
.BR perflaw\\-check (1),
.BR perflaw\\-infer (1)
")
