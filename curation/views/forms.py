from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from pydantic import ValidationError

from curation.services import sites
from curation.services.options import MineOptions
from harness.errors import PatchmillError
from harness.sources.supplied import read_statements

LARGEST_STATEMENTS = 50 << 20


def checked(form: forms.Form) -> dict[str, Any]:
    """The form's values. Raises PatchmillError, naming each field that is wrong."""
    if not form.is_valid():
        raise PatchmillError(" ".join(f"{field.label}: {error}" for field in form for error in field.errors))
    return form.cleaned_data


class MineForm(forms.Form):
    last = forms.IntegerField(label="Last commits", min_value=1, max_value=10**9, required=False)
    paths = forms.CharField(label="Folders", max_length=2000, required=False)
    retry = forms.BooleanField(required=False)
    draft = forms.ChoiceField(label="Drafts", choices=[("tests", "tests"), ("model", "model")], required=False)
    pulls = forms.BooleanField(required=False)
    github = forms.CharField(label="On GitHub", max_length=201, required=False)
    statements = forms.FileField(label="Statements", required=False)

    def options(self) -> MineOptions:
        values = checked(self)
        paths = tuple(filter(None, map(str.strip, values["paths"].split(","))))
        statements = _read(values["statements"]) if values["statements"] else {}
        try:
            return MineOptions(
                # The field always holds a number, which would otherwise hide the file's older commits.
                last=None if statements and not values["pulls"] else values["last"],
                retry=values["retry"],
                paths=paths,
                draft=values["draft"] or None,
                pulls=values["pulls"],
                github=values["github"] or None,
                statements=statements,
            )
        except ValidationError as error:
            problem = error.errors()[0]
            raise PatchmillError(f"{self[str(problem['loc'][0])].label}: {problem['msg']}.") from error


def _read(upload: UploadedFile) -> dict[str, str]:
    if (upload.size or 0) > LARGEST_STATEMENTS:
        raise PatchmillError(f"A file of statements can be at most {LARGEST_STATEMENTS >> 20} MiB. Split it.")
    with NamedTemporaryFile(dir=sites.scratch()) as copy:
        copy.writelines(upload.chunks())
        copy.flush()
        try:
            return read_statements(Path(copy.name))
        except PatchmillError as error:
            raise PatchmillError(str(error).replace(copy.name, upload.name or "the file")) from error


class RepositoryForm(MineForm):
    location = forms.CharField(label="Repository", max_length=2000)


class ExportForm(forms.Form):
    status = forms.ChoiceField(choices=[("accepted", "accepted"), ("verified", "verified")], required=False)
    keep_leaks = forms.BooleanField(required=False)
    keep_exit_code = forms.BooleanField(required=False)
    require_strong = forms.BooleanField(required=False)
    require_fair = forms.BooleanField(required=False)
    one_per_group = forms.BooleanField(required=False)
    format = forms.CharField(required=False)
    release = forms.CharField(required=False)
    bundle = forms.BooleanField(required=False)
    model_hosts = forms.CharField(required=False)

    def clean_status(self) -> str:
        return self.cleaned_data["status"] or "accepted"
