// SPDX-License-Identifier: MIT
package perflaw;

import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Puts probes into the methods of a class, and changes nothing else in it.
 *
 * This runs in the program's threads, perhaps near the end of a stack. It uses no lambda, stream or reflection, since a
 * class of the JDK's that failed to initialise there would stay broken for the program too.
 */
final class Rewriter extends ClassVisitor {
    private static final int MAJOR_VERSION_AT = 7;
    private static final int NOT_WRITTEN = Opcodes.ACC_ABSTRACT | Opcodes.ACC_NATIVE | Opcodes.ACC_BRIDGE;

    final ClassNode outline = new ClassNode();
    final boolean takesTrivial;
    boolean hasChanged;
    private final String scope;

    private Rewriter(ClassReader reader, boolean takesTrivial) {
        super(Opcodes.ASM9);
        reader.accept(outline, ClassReader.SKIP_CODE);
        this.takesTrivial = takesTrivial;
        scope = sourceName(outline.name) + ".";
    }

    /** The class stays as it is if this returns null or throws. */
    static byte[] rewrite(byte[] bytes, ClassLoader loader, boolean takesTrivial) throws ClassNotFoundException {
        // ASM refuses versions that are newer than itself, though the format is the same. It throws if it is not.
        byte version = bytes[MAJOR_VERSION_AT];
        bytes[MAJOR_VERSION_AT] = Opcodes.V17;
        ClassReader reader = new ClassReader(bytes);
        bytes[MAJOR_VERSION_AT] = version;

        Rewriter rewriter = new Rewriter(reader, takesTrivial);
        boolean wantsAny = false;
        for (MethodNode method : rewriter.outline.methods)
            wantsAny |= rewriter.wants(method.access, method.name);
        if (!wantsAny)
            return null;
        Class.forName("java.lang.invoke.PerflawProbe", false, loader); // A sandbox's loader may refuse it.
        ClassWriter writer = new ClassWriter(reader, 0);
        rewriter.cv = writer;
        reader.accept(rewriter, ClassReader.EXPAND_FRAMES);
        return rewriter.hasChanged ? writer.toByteArray() : null;
    }

    private boolean wants(int access, String name) {
        return (access & NOT_WRITTEN) == 0 && mayBeSelected(scope + name);
    }

    @Override
    public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] thrown) {
        MethodVisitor output = cv.visitMethod(access, name, descriptor, signature, thrown);
        return wants(access, name) ? new ProbedMethod(this, output, access, name, descriptor) : output;
    }

    /** Outer$Inner is Outer.Inner, but Outer$1 has no other name. */
    private static String sourceName(String binaryName) {
        char[] name = binaryName.replace('/', '.').toCharArray();
        for (int i = 1; i < name.length - 1; i++)
            if (name[i] == '$' && name[i - 1] != '.' && name[i - 1] != '$' && name[i + 1] >= 'A' && name[i + 1] <= 'Z')
                name[i] = '.';
        return new String(name);
    }

    /** With the types of its parameters, if another method has its name. */
    String nameOf(MethodNode method) {
        int namesakes = 0;
        for (MethodNode other : outline.methods)
            namesakes += other.name.equals(method.name) && (other.access & Opcodes.ACC_BRIDGE) == 0 ? 1 : 0;
        if (namesakes == 1)
            return scope + method.name;
        StringBuilder types = new StringBuilder();
        for (Type type : Type.getArgumentTypes(method.desc)) {
            String name = sourceName(type.getClassName());
            types.append(types.length() == 0 ? "" : ", ").append(name, name.lastIndexOf('.') + 1, name.length());
        }
        return scope + method.name + "(" + types + ")";
    }

    /** HotSpot warns when the natives of a class in java.base are bound, unless a class of the same loader asks. */
    static void linkProbe() {
        bindProbe();
    }

    private static native void bindProbe();
    private static native boolean mayBeSelected(String name);
    /** The method's number, or -1 if there are too many. Of its parameters, {@code objects} may have fields. */
    static native int addMethod(String name, String location, String[] parameters, int objects, boolean isBounded);
}
