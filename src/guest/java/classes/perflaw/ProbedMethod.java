// SPDX-License-Identifier: MIT
package perflaw;

import static org.objectweb.asm.Opcodes.*;

import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.CodeSizeEvaluator;
import org.objectweb.asm.tree.*;

/**
 * Collects a method, and passes it on as:
 *
 * <pre>{@code
 * int token = enter(number);
 * if (token != 0 && token <= 0) start(give(give(token, first), second));
 * try { BODY } finally { exit(token); }
 * }</pre>
 *
 * The test for 0 never succeeds until the method is retired. So the JIT compiler makes it a trap, and at that moment
 * compiles the method again, without its probe.
 */
final class ProbedMethod extends MethodNode {
    private static final String PROBE = "java/lang/invoke/PerflawProbe";
    /** HotSpot compiles no longer method. */
    private static final int HUGE_BYTES = 8000;
    private static final int MOST_BYTES_ADDED = 32, MOST_BYTES_PER_USE = 8, PROBE_STACK = 3;

    /** What a method may spend time on: nothing to speak of, the program's other methods, or anything. */
    private static final int NOTHING = 0, CALLS = 1, ANYTHING = 2;

    private final Rewriter rewriter;
    private final MethodVisitor output;
    private final Type[] types;
    private int token; // the local that holds it
    private int returns, firstLine;
    private int work;

    ProbedMethod(Rewriter rewriter, MethodVisitor output, int access, String name, String descriptor) {
        super(ASM9, access, name, descriptor, null, null);
        this.rewriter = rewriter;
        this.output = output;
        types = Type.getArgumentTypes(descriptor);
    }

    @Override
    public void visitInsn(int opcode) {
        super.visitInsn(opcode);
        returns += isReturn(opcode) ? 1 : 0;
    }

    @Override
    public void visitLineNumber(int line, Label start) {
        super.visitLineNumber(line, start);
        firstLine = firstLine == 0 ? line : firstLine;
    }

    @Override
    public void visitEnd() {
        work = work();
        AbstractInsnNode superCall = isConstructor() ? superCall() : null;
        if ((superCall != null || !isConstructor()) && (rewriter.takesTrivial || work != NOTHING) && !wouldGetHuge())
            addProbe(superCall);
        accept(output);
    }

    private static boolean isReturn(int opcode) {
        return opcode >= IRETURN && opcode <= RETURN;
    }

    private boolean isConstructor() {
        return name.equals("<init>");
    }

    private boolean isStatic() {
        return (access & ACC_STATIC) != 0;
    }

    private boolean isRecursive(MethodInsnNode call) {
        return call.name.equals(name) && call.desc.equals(desc) && call.owner.equals(rewriter.outline.name);
    }

    private int work() {
        int most = NOTHING;
        for (AbstractInsnNode step : instructions) {
            int opcode = step.getOpcode();
            if (step instanceof JumpInsnNode jump && instructions.indexOf(jump.label) < instructions.indexOf(jump)
                || opcode == INVOKEDYNAMIC || opcode == NEWARRAY || opcode == ANEWARRAY || opcode == MULTIANEWARRAY)
                return ANYTHING;
            if (step instanceof MethodInsnNode call && !(isConstructor() && call.owner.equals("java/lang/Object"))) {
                if (isRecursive(call) || call.owner.startsWith("java") || call.owner.startsWith("["))
                    return ANYTHING;
                most = CALLS;
            }
        }
        return most;
    }

    private boolean wouldGetHuge() {
        CodeSizeEvaluator size = new CodeSizeEvaluator(null);
        instructions.accept(size);
        int after = size.getMaxSize() + MOST_BYTES_ADDED + MOST_BYTES_PER_USE * (returns + types.length);
        return size.getMinSize() <= HUGE_BYTES && after > HUGE_BYTES || after > Short.MAX_VALUE;
    }

    /** The verifier lets no handler cover this call. Null unless all the code after it has a finished `this`. */
    private AbstractInsnNode superCall() {
        AbstractInsnNode found = null;
        int unfinished = 0;
        for (AbstractInsnNode step : instructions) {
            if (found != null && step instanceof FrameNode frame && frame.local.contains(UNINITIALIZED_THIS))
                return null;
            if (step.getOpcode() == NEW)
                unfinished++;
            else if (found == null && step instanceof MethodInsnNode call && call.name.equals("<init>") && unfinished-- == 0)
                found = step;
        }
        return found;
    }

    private String parameterName(int position, int local) {
        for (LocalVariableNode variable : localVariables)
            if (variable.index == local && variable.start == instructions.getFirst())
                return variable.name;
        String given = parameters != null && parameters.size() == types.length ? parameters.get(position).name : null;
        return given != null ? given : "arg" + (position + 1);
    }

    private int register() {
        boolean hasThis = !isStatic() && !isConstructor();
        String[] names = new String[types.length + (hasThis ? 1 : 0)];
        int objects = hasThis ? 1 : 0;
        for (int i = 0, local = isStatic() ? 0 : 1; i < types.length; local += types[i++].getSize()) {
            names[i] = parameterName(i, local);
            objects += types[i].getSort() == Type.OBJECT && !types[i].getInternalName().equals("java/lang/String") ? 1 : 0;
        }
        if (hasThis)
            names[types.length] = "this";
        String file = rewriter.outline.sourceFile;
        return Rewriter.addMethod(rewriter.nameOf(this), file == null ? "" : firstLine == 0 ? file : file + ":" + firstLine,
                                  names, objects, work != ANYTHING);
    }

    private void addProbe(AbstractInsnNode superCall) {
        int number = register();
        if (number < 0)
            return;
        rewriter.hasChanged = true;
        token = maxLocals++;
        maxStack = Math.max(maxStack + 1, PROBE_STACK);
        for (AbstractInsnNode step : instructions.toArray()) {
            if (step instanceof FrameNode frame)
                frame.local = withToken(frame.local);
            else if (isReturn(step.getOpcode()))
                instructions.insertBefore(step, exit());
        }
        LabelNode body = new LabelNode(), handler = new LabelNode();
        if (superCall == null)
            instructions.insert(body);
        else
            instructions.insert(superCall, body);
        instructions.insert(entry(number));
        instructions.add(handler);
        addFrame(instructions, new ArrayList<>(), "java/lang/Throwable");
        instructions.add(exit());
        instructions.add(new InsnNode(ATHROW));
        tryCatchBlocks.add(new TryCatchBlockNode(body, handler, handler, null));
    }

    private InsnList entry(int number) {
        InsnList code = new InsnList();
        LabelNode start = new LabelNode(), done = new LabelNode();
        code.add(start);
        if (firstLine != 0)
            code.add(new LineNumberNode(firstLine, start));
        code.add(number <= Short.MAX_VALUE ? new IntInsnNode(SIPUSH, number) : new LdcInsnNode(number));
        code.add(probe("enter", "(I)I"));
        code.add(new InsnNode(DUP));
        code.add(new VarInsnNode(ISTORE, token));
        code.add(new JumpInsnNode(IFEQ, done));
        code.add(new VarInsnNode(ILOAD, token));
        code.add(new JumpInsnNode(IFGT, done));
        code.add(new VarInsnNode(ILOAD, token));
        List<Object> locals = new ArrayList<>();
        if (!isStatic())
            locals.add(isConstructor() ? UNINITIALIZED_THIS : rewriter.outline.name);
        for (int i = 0, local = locals.size(); i < types.length; local += types[i++].getSize())
            locals.add(give(code, types[i], local));
        if (!isStatic() && !isConstructor())
            give(code, Type.getObjectType(rewriter.outline.name), 0);
        code.add(probe("start", "(I)V"));
        code.add(done);
        addFrame(code, locals);
        code.add(new InsnNode(NOP)); // The body may begin with a frame of its own.
        return code;
    }

    /** Returns the argument's type, as a frame has it. */
    private static Object give(InsnList code, Type type, int local) {
        int load = type.getOpcode(ILOAD);
        code.add(new VarInsnNode(load, local));
        if (load != ALOAD && load != DLOAD)
            code.add(new InsnNode(load == ILOAD ? I2D : load == LLOAD ? L2D : F2D));
        code.add(probe("give", load == ALOAD ? "(ILjava/lang/Object;)I" : "(ID)I"));
        return switch (load) {
            case ILOAD -> INTEGER;
            case LLOAD -> LONG;
            case FLOAD -> FLOAT;
            case DLOAD -> DOUBLE;
            default -> type.getInternalName();
        };
    }

    private InsnList exit() {
        InsnList code = new InsnList();
        code.add(new VarInsnNode(ILOAD, token));
        code.add(probe("exit", "(I)V"));
        return code;
    }

    private static MethodInsnNode probe(String name, String descriptor) {
        return new MethodInsnNode(INVOKESTATIC, PROBE, name, descriptor, false);
    }

    private void addFrame(InsnList code, List<Object> locals, Object... stack) {
        Object[] all = withToken(locals).toArray();
        if ((rewriter.outline.version & 0xffff) >= V1_6)
            code.add(new FrameNode(F_NEW, all.length, all, stack.length, stack));
    }

    private List<Object> withToken(List<Object> locals) {
        List<Object> all = new ArrayList<>(locals);
        int used = 0;
        for (Object local : locals)
            used += LONG.equals(local) || DOUBLE.equals(local) ? 2 : 1;
        for (; used < token; used++)
            all.add(TOP);
        all.add(INTEGER);
        return all;
    }
}
