package patchmill;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.project.MavenProject;
import org.eclipse.aether.RepositoryException;
import org.eclipse.aether.RepositorySystem;
import org.eclipse.aether.artifact.Artifact;
import org.eclipse.aether.artifact.DefaultArtifact;
import org.eclipse.aether.collection.CollectRequest;
import org.eclipse.aether.graph.Dependency;
import org.eclipse.aether.repository.RemoteRepository;
import org.eclipse.aether.resolution.ArtifactRequest;
import org.eclipse.aether.resolution.DependencyRequest;

/** Fetches what the POMs may no longer ask for: the files of an earlier lock, and dependencies that a fix drops. */
final class Extras {
    private final RepositorySystem system;
    private final MavenSession session;
    private final List<RemoteRepository> repositories = new ArrayList<>();

    Extras(RepositorySystem system, MavenSession session) {
        this.system = system;
        this.session = session;
        for (MavenProject project : session.getProjects()) {
            repositories.addAll(project.getRemoteProjectRepositories());
            repositories.addAll(project.getRemotePluginRepositories());
        }
    }

    void fetch() throws IOException {
        Path lock = Paths.get(System.getenv("PATCHMILL_ENV"), "lock");
        for (String line : Files.exists(lock) ? Files.readAllLines(lock) : new ArrayList<String>()) {
            try {
                system.resolveArtifact(session.getRepositorySession(), new ArtifactRequest(at(line), repositories, ""));
            } catch (RepositoryException | RuntimeException error) {
                System.out.println("[WARNING] " + error.getMessage());
            }
        }
        for (String name : session.getUserProperties().getProperty("patchmill.also", "").split(",")) {
            try {
                if (!name.isEmpty()) {
                    CollectRequest request = new CollectRequest();
                    request.addDependency(new Dependency(named(name), "runtime")).setRepositories(repositories);
                    system.resolveDependencies(session.getRepositorySession(), new DependencyRequest(request, null));
                }
            } catch (RepositoryException | RuntimeException error) {
                System.out.println("[WARNING] " + error.getMessage());
            }
        }
    }

    /** `group:name:version`, or `group:name` for the version that a parent manages. */
    private Artifact named(String name) {
        for (MavenProject project : session.getProjects()) {
            org.apache.maven.artifact.Artifact managed = project.getManagedVersionMap().get(name + ":jar");
            if (managed != null) {
                return new DefaultArtifact(name + ":" + managed.getVersion());
            }
        }
        return new DefaultArtifact(name);
    }

    private static Artifact at(String line) {
        Path file = Paths.get(line);
        Path folder = file.getParent().getParent();
        String name = folder.getFileName().toString();
        String version = file.getParent().getFileName().toString();
        String[] ending = file.getFileName().toString().substring((name + "-" + version).length()).split("\\.", 2);
        String group = folder.getParent().toString().replace('/', '.');
        return new DefaultArtifact(group, name, ending[0].replaceFirst("^-", ""), ending[1], version);
    }
}
