# The Java extension holds its own classes and those that it uses of ASM. One build serves JDK 17 and all later ones.
find_package(Java 17 QUIET COMPONENTS Development)
find_file(ASM_JAR asm-all.jar PATHS /usr/share/java DOC "ASM, from the package libasm-java")
if(NOT Java_FOUND OR NOT ASM_JAR)
  message(WARNING "Java methods cannot be recorded; install default-jdk-headless (17 or later) and libasm-java to change that")
  return()
endif()
file(REAL_PATH ${Java_JAVAC_EXECUTABLE} compiler)
cmake_path(SET headers NORMALIZE ${compiler}/../../include)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(probe java/lang/invoke/PerflawProbe)
set(trial ${PROJECT_BINARY_DIR}/lib/perflaw/trial.jar)
file(GLOB rewriter CONFIGURE_DEPENDS classes/perflaw/*.java)
# The probe uses the JDK's internals, which --release hides. A newer javac warns of any other way to aim at 17.
set(javac ${Java_JAVAC_EXECUTABLE} -source 17 -target 17 -Xlint:all,-options -Werror -XDstringConcat=inline)
add_custom_command(OUTPUT embedded.c
  COMMAND ${javac} -d probe --patch-module java.base=${here}/classes ${here}/classes/${probe}.java
  COMMAND ${javac} -d rewriter -cp ${ASM_JAR} ${rewriter} ${here}/tools/Embed.java
  COMMAND ${Java_JAVA_EXECUTABLE} -cp rewriter:${ASM_JAR} Embed probe/${probe}.class embedded.c
  DEPENDS classes/${probe}.java ${rewriter} tools/Embed.java ${ASM_JAR} VERBATIM)
add_custom_command(OUTPUT ${trial}
  COMMAND ${javac} -d trial ${here}/tools/Trial.java
  COMMAND ${Java_JAR_EXECUTABLE} --create --file ${trial} --main-class Trial -C trial Trial.class
  DEPENDS tools/Trial.java VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(perflaw-java MODULE ${sources} embedded.c ${trial})
target_include_directories(perflaw-java SYSTEM PRIVATE ${headers} ${headers}/linux)
target_compile_definitions(perflaw-java PRIVATE PERFLAW_DISABLE)
target_compile_options(perflaw-java PRIVATE -O2 -fvisibility=hidden -fno-sanitize=all)
target_link_options(perflaw-java PRIVATE -fno-sanitize=all)
set_target_properties(perflaw-java PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/perflaw)
install(TARGETS perflaw-java DESTINATION lib/perflaw)
install(FILES ${trial} DESTINATION lib/perflaw)
