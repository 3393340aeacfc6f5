# Writes index.html to PAGE, with the style sheets, the modules and the files CHART_JS and WASM inside it.
# An import map gives each module as a data: URL, so the browser links them and no bundler is needed.
file(READ ${CHART_JS} CHART)
file(READ ${CMAKE_CURRENT_LIST_DIR}/chart-licence.txt CHART_LICENCE)
execute_process(COMMAND base64 ${WASM} OUTPUT_VARIABLE EVALUATOR COMMAND_ERROR_IS_FATAL ANY)

file(GLOB sheets ${CMAKE_CURRENT_LIST_DIR}/*.css)
foreach(sheet IN LISTS sheets)
  file(READ ${sheet} text)
  string(APPEND STYLE "${text}")
endforeach()

file(GLOB modules RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/*.js)
foreach(module IN LISTS modules)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${module} text)
  string(REPLACE "%" "%25" text "${text}")
  string(REPLACE "\n" "%0A" text "${text}")
  string(REPLACE "\"" "%22" text "${text}")
  string(REPLACE "#" "%23" text "${text}")
  string(REPLACE "<" "%3C" text "${text}")
  string(REPLACE "\\" "%5C" text "${text}")
  string(APPEND IMPORTS "${separator}\"${module}\": \"data:text/javascript,${text}//%23 sourceURL=${module}\"")
  set(separator ",\n")
endforeach()

file(READ ${CMAKE_CURRENT_LIST_DIR}/index.html page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE ${PAGE} "${page}")
