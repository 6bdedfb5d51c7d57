import shlex
from pathlib import Path

import click

from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("config", "", "Print the composed config, or write an editable copy.")
@click.option("--init", metavar="DIR", help="Write an editable copy there, to use as --config-dir.")
def command(request: Request, init: str | None) -> None:
    """Print the config that a command with the same preset and overrides would run with."""
    from rai_tracker.config.folders import write_editable_copy
    from rai_tracker.config.logged import shown_config
    from rai_tracker.reporting.documents import yaml_text

    config = shown_config(request.settings)
    if init is None:
        show(request, lambda: config, lambda: [yaml_text(config).rstrip()])
        return
    files = [str(file) for file in write_editable_copy(Path(init).expanduser())]
    advice = f"Wrote {len(files)} files. Edit some, delete the rest if you like, and add: "
    advice += f"--config-dir {shlex.quote(str(Path(init).expanduser()))}"
    show(request, lambda: {"files": files}, lambda: [advice])
