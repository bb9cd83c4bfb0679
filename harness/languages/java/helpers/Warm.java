package patchmill;

import javax.tools.ToolProvider;

/** Loads the compiler's classes, so that they become part of the archive that Maven starts from. */
final class Warm {
    static void compile() {
        String here = System.getProperty("user.dir");
        String source = "src/main/java/Trust.java";
        ToolProvider.getSystemJavaCompiler().run(null, null, null, "-g", "--release", "8", "-d", here, source);
    }
}
