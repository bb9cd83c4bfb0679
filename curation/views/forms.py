from typing import Any

from django import forms
from pydantic import ValidationError

from curation.services.options import MineOptions
from harness.errors import PatchmillError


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

    def options(self) -> MineOptions:
        values = checked(self)
        paths = tuple(filter(None, map(str.strip, values["paths"].split(","))))
        try:
            return MineOptions(last=values["last"], retry=values["retry"], paths=paths, draft=values["draft"] or None)
        except ValidationError as error:
            raise PatchmillError(f"Folders: {error.errors()[0]['msg']}.") from error


class RepositoryForm(MineForm):
    location = forms.CharField(label="Repository", max_length=2000)


class ExportForm(forms.Form):
    status = forms.ChoiceField(choices=[("accepted", "accepted"), ("verified", "verified")], required=False)
    keep_leaks = forms.BooleanField(required=False)
    keep_exit_code = forms.BooleanField(required=False)

    def clean_status(self) -> str:
        return self.cleaned_data["status"] or "accepted"
