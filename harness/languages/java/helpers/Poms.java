package patchmill;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import org.apache.maven.model.Model;
import org.apache.maven.model.io.DefaultModelReader;

/** Reads POMs without the extensions that only publish, which Maven would fetch and load at every start. */
public class Poms extends DefaultModelReader {
    @Override
    public Model read(File input, Map<String, ?> options) throws IOException {
        return withoutPublishing(super.read(input, options));
    }

    @Override
    public Model read(InputStream input, Map<String, ?> options) throws IOException {
        return withoutPublishing(super.read(input, options));
    }

    private static Model withoutPublishing(Model model) {
        if (model.getBuild() != null) {
            model.getBuild().getPlugins().removeIf(plugin ->
                    String.valueOf(plugin.getArtifactId()).matches("(nexus-staging|central-publishing)-maven-plugin"));
        }
        return model;
    }
}
