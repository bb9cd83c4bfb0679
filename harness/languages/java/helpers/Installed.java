package patchmill;

import java.io.File;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.apache.maven.artifact.versioning.ComparableVersion;
import org.eclipse.aether.artifact.Artifact;
import org.eclipse.aether.repository.WorkspaceReader;
import org.eclipse.aether.repository.WorkspaceRepository;

/** One environment serves both sides of a fix, so a version that it lacks gives way to the one that it has. */
final class Installed implements WorkspaceReader {
    private final WorkspaceRepository identity = new WorkspaceRepository("patchmill");
    private final File repository;

    Installed(File repository) {
        this.repository = repository;
    }

    /** `wanted` itself if it is installed, or if no version is. */
    String version(String group, String name, String wanted, String ending) {
        String[] versions = folder(group, name).list();
        if (versions == null || file(group, name, wanted, ending).isFile()) {
            return wanted;
        }
        String release = String.valueOf(wanted).replace("-SNAPSHOT", "");
        // A version of which only the POM is here lost to another one.
        return Arrays.stream(versions)
                .filter(version -> file(group, name, version, ending).isFile())
                .max(Comparator.<String, Boolean>comparing(release::equals)
                        .thenComparing(version -> file(group, name, version, ".jar").isFile())
                        .thenComparing(version -> new ComparableVersion(version)))
                .orElse(wanted);
    }

    @Override
    public File findArtifact(Artifact artifact) {
        String group = artifact.getGroupId();
        String name = artifact.getArtifactId();
        String classifier = artifact.getClassifier();
        String ending = (classifier.isEmpty() ? "" : "-" + classifier) + "." + artifact.getExtension();
        String version = version(group, name, artifact.getBaseVersion(), ending);
        return version.equals(artifact.getBaseVersion()) ? null : file(group, name, version, ending);
    }

    @Override
    public List<String> findVersions(Artifact artifact) {
        return Collections.emptyList();
    }

    @Override
    public WorkspaceRepository getRepository() {
        return identity;
    }

    private File folder(String group, String name) {
        return new File(repository, group.replace('.', '/') + "/" + name);
    }

    private File file(String group, String name, String version, String ending) {
        return new File(folder(group, name), version + "/" + name + "-" + version + ending);
    }
}
