import typer

from curation.cli.options import JsonOption, Sandbox, SandboxOption, pass_sandbox_on
from curation.cli.output import emit, say

STYLES = {"ok": "green", "warning": "yellow", "problem": "red"}
INDENT = " " * 23


def doctor(sandbox: SandboxOption = Sandbox.AUTO, json: JsonOption = False) -> None:
    """Check that this machine can mine, and name each cure."""
    from dataclasses import asdict

    from curation.services.doctor import examine

    pass_sandbox_on(sandbox)
    checks = examine()
    for check in checks:
        if json:
            emit(asdict(check))
            continue
        detail = check.detail.replace("\n", f"\n{INDENT}")
        say((f"{check.status:<9}", STYLES[check.status]), (f"{check.name:<14}", "bold"), detail)
        if check.cure:
            say(INDENT, (check.cure, "cyan"))
    healthy = all(check.status != "problem" for check in checks)
    if not json:
        say("\nThis machine can mine." if healthy else "\nMining cannot work until each problem is cured.")
    raise typer.Exit(0 if healthy else 1)
