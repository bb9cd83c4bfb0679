package patchmill;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import org.apache.maven.eventspy.AbstractEventSpy;
import org.apache.maven.execution.ExecutionEvent;
import org.apache.maven.execution.MavenExecutionRequest;
import org.apache.maven.execution.MavenExecutionResult;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.model.Plugin;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.PlexusContainer;
import org.eclipse.aether.RepositoryEvent;
import org.eclipse.aether.RepositorySystem;

/** The Maven extension. It trims the build for the current stage, and writes what happened to $PATCHMILL_RECORD. */
public class Spy extends AbstractEventSpy {
    private static final Pattern CRASH = Pattern.compile("The forked VM terminated|There was an? [\\w ]+ in the fork");

    private final String stage = System.getenv("PATCHMILL_STAGE");
    private PlexusContainer container;
    private Installed installed;

    @Override
    public void init(Context context) {
        container = (PlexusContainer) context.getData().get("plexus");
    }

    @Override
    public void onEvent(Object event) throws Exception {
        if (event instanceof MavenExecutionRequest && !stage.equals("install")) {
            MavenExecutionRequest request = (MavenExecutionRequest) event;
            installed = new Installed(request.getLocalRepositoryPath());
            request.setWorkspaceReader(installed);
        } else if (event instanceof RepositoryEvent && stage.equals("install")) {
            RepositoryEvent resolved = (RepositoryEvent) event;
            if (resolved.getType().name().endsWith("_RESOLVED") && resolved.getFile() != null) {
                record("used", resolved.getFile().getPath());
            }
        } else if (event instanceof ExecutionEvent) {
            onExecution((ExecutionEvent) event);
        } else if (event instanceof MavenExecutionResult) {
            for (Throwable failure : ((MavenExecutionResult) event).getExceptions()) {
                record(kindOf(failure), wordsOf(failure).replaceAll("\\n\\tat .*", ""));
            }
            record("finished", "");
        }
    }

    private void onExecution(ExecutionEvent event) throws Exception {
        MavenSession session = event.getSession();
        if (event.getType() == ExecutionEvent.Type.SessionStarted) {
            for (MavenProject project : session.getProjects()) {
                new Trimmer(project, session, installed).trim(stage);
            }
            if (stage.equals("install")) {
                for (MavenProject project : session.getAllProjects()) {
                    String group = project.getGroupId().replace('.', '/');
                    record("own", group + "/" + project.getArtifactId() + "/" + project.getVersion());
                }
                new Extras(container.lookup(RepositorySystem.class), session).fetch();
            } else if (stage.equals("warm")) {
                Warm.compile();
            }
        } else if (event.getType() == ExecutionEvent.Type.MojoStarted && stage.equals("install")) {
            Plugin plugin = event.getMojoExecution().getPlugin();
            record("plugin", plugin.getGroupId().replace('.', '/') + "/" + plugin.getArtifactId() + " " + plugin.getVersion());
        } else if (event.getType() == ExecutionEvent.Type.ProjectSucceeded && stage.equals("build")) {
            new Trimmer(event.getProject(), session, installed).saveProperties();
        }
    }

    private static String kindOf(Throwable failure) {
        String words = wordsOf(failure);
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            String type = cause.getClass().getSimpleName();
            if (type.equals("SurefireBooterForkException") || CRASH.matcher(words).find()) {
                return "crashed";
            }
            if (type.endsWith("ResolutionException") || type.endsWith("NotFoundException") && words.contains("offline")) {
                return "unresolved";
            }
            // Without a place in a source file, it is the compiler that cannot work here.
            if (type.matches("\\w*Compil\\w*Exception") && words.matches("(?s).*\\.(java|kt|groovy|scala)\\b.*")) {
                return words.matches("(?s)[^\\n]*:(testC|test-c)ompile .*") ? "uncompiled tests" : "uncompiled main";
            }
        }
        return words.contains("for the individual test results") ? "judged" : "failed";
    }

    private static String wordsOf(Throwable failure) {
        StringBuilder words = new StringBuilder();
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            String message = cause.getMessage();
            if (cause instanceof org.apache.maven.plugin.AbstractMojoExecutionException) {
                String longer = ((org.apache.maven.plugin.AbstractMojoExecutionException) cause).getLongMessage();
                message = longer == null ? message : longer;
            }
            if (message != null && words.indexOf(message.trim()) < 0) {
                words.append(message.trim()).append('\n');
            }
        }
        return words.toString().trim();
    }

    private static synchronized void record(String kind, String detail) throws IOException {
        try (OutputStream file = new FileOutputStream(new File(System.getenv("PATCHMILL_RECORD")), true)) {
            file.write((kind + " " + detail.replaceAll("\\R", "\f") + "\n").getBytes(StandardCharsets.UTF_8));
        }
    }
}
