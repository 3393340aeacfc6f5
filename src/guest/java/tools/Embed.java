// SPDX-License-Identifier: MIT
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedList;
import java.util.Queue;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/**
 * Embed PROBE.class OUTPUT.c writes the table of embedded.h: the probe, the rewriter and all that it uses of ASM. The
 * program may have an ASM of its own, so ours is moved to another package.
 */
final class Embed {
    private static final String ASM = "org/objectweb/asm/", OURS = "perflaw/";

    private final Queue<String> used = new LinkedList<>(Set.of(OURS + "Rewriter"));
    private final Set<String> written = new HashSet<>();
    private final StringBuilder table = new StringBuilder();
    private final PrintWriter output;

    private Embed(PrintWriter output) {
        this.output = output;
    }

    @SuppressWarnings("deprecation") // The constructor that replaces this one is newer than Debian 12's ASM.
    private Remapper mover() {
        return new Remapper() {
            @Override
            public String map(String name) {
                used.add(name);
                return name.replace(ASM, OURS + "asm/");
            }
        };
    }

    /** A class can be defined only after those that it extends. */
    private void add(String name) throws IOException {
        if (!name.startsWith(ASM) && !name.startsWith(OURS) || !written.add(name))
            return;
        try (InputStream file = ClassLoader.getSystemResourceAsStream(name + ".class")) {
            ClassReader reader = new ClassReader(file);
            add(reader.getSuperName());
            for (String implemented : reader.getInterfaces())
                add(implemented);
            ClassWriter writer = new ClassWriter(0);
            reader.accept(new ClassRemapper(writer, mover()), ClassReader.SKIP_DEBUG);
            write(writer.toByteArray());
        }
    }

    private void write(byte[] bytes) {
        String name = new ClassReader(bytes).getClassName(), array = name.replaceAll("[/$]", "_");
        output.print("static const jbyte " + array + "[] = {");
        for (byte each : bytes)
            output.print(each + ",");
        output.println("};");
        table.append("    { \"" + name + "\", " + array + ", sizeof " + array + " },\n");
    }

    public static void main(String[] arguments) throws IOException {
        try (PrintWriter output = new PrintWriter(arguments[1], "UTF-8")) {
            output.println("#include \"guest/java/embedded.h\"");
            Embed embed = new Embed(output);
            embed.write(Files.readAllBytes(Path.of(arguments[0])));
            while (!embed.used.isEmpty())
                embed.add(embed.used.remove());
            output.println("const PlEmbeddedClass pl_java_embedded[] = {\n" + embed.table + "    { 0 },\n};");
        }
    }
}
