package shop.text;

import java.io.File;
import java.net.*;
import java.util.*;
import java.util.jar.*;

/** Has the JVM verify each class in each jar that is named, and prints those that fail. */
final class Verify {
    public static void main(String[] jars) throws Exception {
        for (String jar : jars) {
            URL[] path = { new File(jar).toURI().toURL() };
            ClassLoader loader = new URLClassLoader(path, ClassLoader.getPlatformClassLoader());
            int verified = 0;
            for (JarEntry entry : Collections.list(new JarFile(jar).entries())) {
                if (!entry.getName().endsWith(".class"))
                    continue;
                try {
                    String name = entry.getName().replaceAll("\\.class$", "").replace('/', '.');
                    Class.forName(name, false, loader).getDeclaredConstructors();
                    verified++;
                } catch (LinkageError | ClassNotFoundException | SecurityException failure) {
                    System.out.println(entry + ": " + failure);
                }
            }
            System.out.println(verified);
        }
    }
}
