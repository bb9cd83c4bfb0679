package patchmill;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Comparator;
import java.util.List;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.model.Plugin;
import org.apache.maven.model.PluginExecution;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.util.xml.Xpp3Dom;

/** Leaves of one module's build only what a stage needs. What is left out is never downloaded or loaded. */
final class Trimmer {
    private static final Pattern NO_PART_OF_TESTS = Pattern.compile(
            "(.*-)?(enforcer|checkstyle|pmd|spotbugs|findbugs|rat|license|spotless|formatter|fmt|format|impsort|sortpom"
            + "|prettier|tidy|editorconfig|jacoco|cobertura|clover|coveralls|pitest|javadoc|source|site|gpg|release"
            + "|animal-sniffer|forbiddenapis|modernizer|japicmp|revapi|clirr|dependency-check|duplicate-finder|sonar"
            + "|cyclonedx|spdx|artifact|buildnumber|git-commit-id|remote-resources|toolchains|bundle|bnd|changes"
            + "|versions|rewrite|failsafe|git-build-hook|githook|nexus-staging|central-publishing)(-maven)?(-plugin)?");
    private static final Pattern LINT_ARGUMENT = Pattern.compile("(?s)\\s*(-Werror|-Xplugin:ErrorProne.*|-Xep.*)\\s*");

    private final MavenProject project;
    private final MavenSession session;
    private final Installed installed;

    Trimmer(MavenProject project, MavenSession session, Installed installed) {
        this.project = project;
        this.session = session;
        this.installed = installed;
    }

    void trim(String stage) throws IOException {
        // The others are built only because this folder's module depends on them.
        boolean tested = project.getBasedir().getCanonicalFile().toPath().startsWith(Paths.get("").toRealPath());
        boolean needsTests = tested || anyTestJarIsUsed();
        List<Plugin> plugins = project.getBuild().getPlugins();
        for (Plugin plugin : plugins.toArray(new Plugin[0])) {
            String name = plugin.getArtifactId();
            boolean surefire = name.equals("maven-surefire-plugin");
            List<PluginExecution> executions = plugin.getExecutions();
            if (name.equals("jacoco-maven-plugin")) {
                executions.forEach(execution -> defineEmpty(valueOf(execution, "propertyName")));
            }
            if (surefire ? !tested : stage.equals("test") || NO_PART_OF_TESTS.matcher(name).matches()) {
                plugins.remove(plugin);
                continue;
            }
            executions.removeIf(execution -> !needsTests && isAboutTests(execution) || onlyAnalyses(execution));
            if (installed != null) {
                plugin.setVersion(installed.version(plugin.getGroupId(), name, plugin.getVersion(), ".jar"));
            }
            for (PluginExecution execution : executions) {
                if (surefire) {
                    steerSurefire(execution, stage);
                } else if (name.equals("maven-compiler-plugin")) {
                    steerCompiler(execution, stage);
                }
            }
        }
        project.getBuild().flushPluginMap();
        if (project.getPluginManagement() != null) {
            // Maven would look up a version for each, though the plugin is gone. Their settings are already applied.
            project.getPluginManagement().getPlugins().removeIf(plugin -> plugin.getVersion() == null);
        }
        defineEmpty("argLine");
        if (stage.equals("install") && session.getProjects().size() == 1 && session.getGoals().contains("test")) {
            compileNothing(plugins);
        }
        if (stage.equals("test")) {
            resumeFromBuild();
        } else if (stage.equals("build") && session.getGoals().contains("process-test-classes")) {
            // A later round follows a test that did not compile, and the other sources are the same.
            if ("1".equals(System.getenv("PATCHMILL_ROUND"))) {
                removeOutput(project.getBuild().getOutputDirectory());
            }
            if (needsTests) {
                removeOutput(project.getBuild().getTestOutputDirectory());
            }
        }
    }

    /** Classes matter to an install only if another plugin may read them, or compiling fetches processors. */
    private void compileNothing(List<Plugin> plugins) {
        boolean needed = plugins.stream().flatMap(plugin -> plugin.getExecutions().stream()).anyMatch(execution ->
                String.valueOf(execution.getPhase()).matches("compile|process-classes|.*test.*")
                        && !execution.getId().startsWith("default-")
                        || settingsOf(execution).getChild("annotationProcessorPaths") != null);
        if (!needed && plugins.stream().allMatch(plugin -> plugin.getExecutions().isEmpty()
                || plugin.getGroupId().matches("org.apache.maven.plugins|org.codehaus.mojo|org.moditect"))) {
            project.getProperties().setProperty("maven.main.skip", "true");
            plugins.stream()
                    .filter(plugin -> plugin.getArtifactId().equals("maven-compiler-plugin"))
                    .forEach(plugin -> plugin.getExecutions().forEach(execution -> set(execution, "skip", "true")));
        }
    }

    private void steerSurefire(PluginExecution execution, String stage) throws IOException {
        // A second try would hide a flaky test, and an ignored failure a crash.
        set(execution, "rerunFailingTestsCount", null);
        set(execution, "skipAfterFailureCount", null);
        set(execution, "testFailureIgnore", "false");
        project.getProperties().keySet().removeIf(key -> key.toString().matches("surefire\\.(rerunF|skipAfterF).*"));
        set(execution, "failIfNoTests", "false");
        set(execution, "failIfNoSpecifiedTests", "false");
        if (stage.equals("install")) {
            // Surefire fetches its provider only once it has found a class to run.
            set(execution, "testClassesDirectory", System.getenv("PATCHMILL_JAVA_TOOLS") + "/nothing");
            set(execution, "test", "Nothing");
            set(execution, "skipTests", "false");
            set(execution, "useModulePath", "false");
        } else if (stage.equals("test")) {
            String folder = project.getArtifactId() + "-" + execution.getId();
            set(execution, "reportsDirectory", System.getenv("PATCHMILL_REPORT") + "/xml/" + folder);
            set(execution, "disableXmlReport", "false");
            set(execution, "statelessTestsetReporter", null);
            set(execution, "reportNameSuffix", null);
            set(execution, "consoleOutputReporter", null);
            set(execution, "statelessTestsetInfoReporter", null);
            set(execution, "printSummary", "true");
            select(execution);
        }
    }

    /** Not by `test`, which would also run what the project excludes. */
    private static void select(PluginExecution execution) throws IOException {
        for (String kind : new String[] {"include", "exclude"}) {
            List<String> classes = Files.readAllLines(Paths.get(System.getenv("PATCHMILL_REPORT"), kind));
            if (classes.isEmpty()) {
                continue;
            }
            Xpp3Dom patterns = new Xpp3Dom(kind + "s");
            Xpp3Dom own = settingsOf(execution).getChild("excludes");
            if (kind.equals("exclude") && own != null) {
                patterns = new Xpp3Dom(own);
            } else if (kind.equals("exclude")) {
                patterns.addChild(leaf(kind, "**/*$*"));
            }
            for (String name : classes) {
                patterns.addChild(leaf(kind, name.replace('.', '/') + ".java"));
                patterns.addChild(leaf(kind, name.replace('.', '/') + "$*.java"));
            }
            set(execution, kind + "s", null);
            settingsOf(execution).addChild(patterns);
        }
    }

    private void steerCompiler(PluginExecution execution, String stage) {
        Xpp3Dom settings = settingsOf(execution);
        removeLint(settings);
        set(execution, "failOnWarning", null);
        project.getProperties().remove("maven.compiler.failOnWarning");
        // The environment serves other commits too, whether or not this one compiles.
        set(execution, "failOnError", String.valueOf(!stage.equals("install")));
    }

    private static void removeLint(Xpp3Dom parent) {
        for (int index = parent.getChildCount() - 1; index >= 0; index--) {
            Xpp3Dom child = parent.getChild(index);
            Xpp3Dom artifact = child.getChild("artifactId");
            if (child.getName().equals("Werror")
                    || LINT_ARGUMENT.matcher(String.valueOf(child.getValue())).matches()
                    || artifact != null && String.valueOf(artifact.getValue()).matches("error_prone_core|nullaway")) {
                parent.removeChild(index);
            } else {
                removeLint(child);
            }
        }
    }

    /** Plugins set properties while they run, and Surefire's settings may use them. */
    void saveProperties() throws IOException {
        try (OutputStream file = new FileOutputStream(propertiesFile())) {
            project.getProperties().store(file, null);
        }
    }

    private void resumeFromBuild() throws IOException {
        if (propertiesFile().isFile()) {
            Properties saved = new Properties();
            try (InputStream file = new FileInputStream(propertiesFile())) {
                saved.load(file);
            }
            project.getProperties().putAll(saved);
        }
        // So that Maven hands out this module's class folders to those that depend on it.
        project.addLifecyclePhase("compile");
        project.addLifecyclePhase("test-compile");
        File classes = new File(project.getBuild().getOutputDirectory());
        if (classes.isDirectory() && !project.getPackaging().equals("pom")) {
            project.getArtifact().setFile(classes);
        }
    }

    private File propertiesFile() {
        return new File(System.getenv("PATCHMILL_BUILT"), project.getGroupId() + "-" + project.getArtifactId());
    }

    /** Classes that were committed to the repository must not stand in for its sources. */
    private void removeOutput(String folder) throws IOException {
        Path output = Paths.get(folder);
        if (Files.exists(output) && output.startsWith(project.getBuild().getDirectory())) {
            try (Stream<Path> files = Files.walk(output)) {
                files.sorted(Comparator.reverseOrder()).forEach(path -> path.toFile().delete());
            }
        }
    }

    private boolean anyTestJarIsUsed() {
        return session.getProjects().stream()
                .flatMap(each -> each.getDependencies().stream())
                .filter(used -> used.getArtifactId().equals(project.getArtifactId()))
                .anyMatch(used -> "test-jar".equals(used.getType()) || "tests".equals(used.getClassifier()));
    }

    private static boolean isAboutTests(PluginExecution execution) {
        return String.valueOf(execution.getPhase()).contains("test")
                || !execution.getGoals().isEmpty() && execution.getGoals().stream().allMatch(g -> g.startsWith("test"));
    }

    private static boolean onlyAnalyses(PluginExecution execution) {
        return !execution.getGoals().isEmpty()
                && execution.getGoals().stream().allMatch(goal -> goal.matches("check|lint|analyze.*"));
    }

    private void defineEmpty(String property) {
        if (property != null) {
            project.getProperties().putIfAbsent(property, "");
        }
    }

    private static Xpp3Dom settingsOf(PluginExecution execution) {
        if (execution.getConfiguration() == null) {
            execution.setConfiguration(new Xpp3Dom("configuration"));
        }
        return (Xpp3Dom) execution.getConfiguration();
    }

    private static String valueOf(PluginExecution execution, String name) {
        Xpp3Dom setting = settingsOf(execution).getChild(name);
        return setting == null ? null : setting.getValue();
    }

    /** Null restores the default. */
    private static void set(PluginExecution execution, String name, String value) {
        Xpp3Dom old = settingsOf(execution);
        Xpp3Dom settings = new Xpp3Dom("configuration");
        for (Xpp3Dom child : old.getChildren()) {
            if (!child.getName().equals(name)) {
                settings.addChild(new Xpp3Dom(child));
            }
        }
        if (value != null) {
            settings.addChild(leaf(name, value));
        }
        execution.setConfiguration(settings);
    }

    private static Xpp3Dom leaf(String name, String value) {
        Xpp3Dom setting = new Xpp3Dom(name);
        setting.setValue(value);
        return setting;
    }
}
