"""The commands. Each imports what it needs only when it runs, so that `--help` is quick."""

import shlex
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show
from rai_tracker.errors import TrackingError
from rai_tracker.forks import can_fork


@options.command("sweep", "[FILE]", "Search a table for its most responsible clustering.")
def sweep(request: Request) -> int:
    """Search algorithms and hyperparameters for the most responsible clustering, with every trial in MLflow.

    Without a FILE: scikit-learn's diabetes table, auditing sex. Exits with 1 if no trial meets the limits.
    """
    import rai_tracker.search.study  # noqa: F401 (For the SQLAlchemy that MLflow needs too.)
    from rai_tracker.api.multirun import is_multirun
    from rai_tracker.cli.sweep import multirun, single
    from rai_tracker.search.pool import import_for_trials, spare_workers
    from rai_tracker.tracking.publisher import publishing_fork

    import_for_trials()  # A sweep needs every core, so its forks wait for the imports that they can share.
    _fork(publishing_fork, spare_workers)
    return multirun(request) if is_multirun(request) else single(request)


def _fork(*reserves: Callable[[], AbstractContextManager[None]]) -> None:
    """Until the command ends, where this process may fork."""
    context = click.get_current_context()
    for reserve in reserves if context.obj.owns_process and can_fork() else ():
        context.with_resource(reserve())


@options.command("inspect", "FILE", "Show how a file is read and which columns are used.")
def inspect(request: Request) -> None:
    """Show how a file is read: each column's kind and role, the groups, and every choice made. Clusters nothing."""
    from rai_tracker.api.inspecting import run_inspection
    from rai_tracker.reporting.terminal.results import inspection_lines

    inspection = run_inspection(request)
    show(request, inspection, inspection_lines(inspection))


@options.command("evaluate", "[FILE]", "Score and log one model, existing labels, or an earlier model on new data.")
def evaluate(request: Request) -> None:
    """Score and log one clustering: of an --algorithm, of existing --labels, or of an earlier --model."""
    from rai_tracker.tracking.publisher import publishing_fork

    _fork(publishing_fork)  # At once, as an evaluation has a core to spare.
    from rai_tracker.api.evaluating import run_evaluation
    from rai_tracker.cli.progress import watching
    from rai_tracker.comparison.policy_checks import own_verdict
    from rai_tracker.reporting.documents import evaluated_document, policy_field, preparation_fields
    from rai_tracker.reporting.terminal.results import evaluation_lines
    from rai_tracker.reporting.terminal.runs import policy_lines

    with watching() as observer:
        run, _labels = run_evaluation(request, observer)
    policy = own_verdict(run)
    show(
        request,
        evaluated_document(run) | preparation_fields(run.setup) | policy_field(policy),
        [*evaluation_lines(run), *policy_lines(policy)],
    )


@options.command("compare", "RUN [RUN]...", "Compare runs, or rank one sweep's trials again.")
def compare(request: Request, *references: str) -> None:
    """Set runs side by side. Given one sweep, rank its trials by an --objective, new weights or new limits.

    RUN is an MLflow run id or its start, a name, NAME:17, NAME:k=4, NAME:fair, latest, previous or best.
    """
    from rai_tracker.api.comparing import run_comparison
    from rai_tracker.comparison.leaderboard import Leaderboard
    from rai_tracker.reporting.documents import leaderboard_document, side_by_side_document
    from rai_tracker.reporting.terminal.runs import leaderboard_lines, side_by_side_lines

    result = run_comparison(request, references)
    if isinstance(result, Leaderboard):
        show(request, leaderboard_document(result), leaderboard_lines(result, request.settings.output.rows))
    else:
        show(request, side_by_side_document(result), side_by_side_lines(result))


@options.command("history", "", "Show an experiment's winners and evaluations over time.")
def history(request: Request) -> None:
    """Show an experiment's winners and evaluations over time: what was changed, and whether it helped.

    The trend is drawn as SVG to --output, or else into the store's charts/.
    """
    from rai_tracker.api.comparing import run_history
    from rai_tracker.reporting.documents import history_document
    from rai_tracker.reporting.terminal.runs import history_lines

    steps, chart = run_history(request, chart_in_store=True)
    ending = f"Trend chart: {chart}" if chart else "For a trend chart, add --output trend.svg"
    show(request, history_document(steps), [*history_lines(steps, request.settings.output.rows), ending])


@options.command("gate", "RUN", "For CI: fail if a run misses a minimum, or is worse than a baseline.")
def gate(request: Request, reference: str) -> int:
    """Exit with 1 if RUN is outside the limits, under a floor, worse than the baseline, or against the policy."""
    from rai_tracker.api.sign_off import run_gate
    from rai_tracker.reporting.terminal.runs import gate_lines

    run, verdict = run_gate(request, reference)
    show(request, verdict.model_dump(mode="json"), gate_lines(run, verdict))
    return 0 if verdict.passed else 1


@options.command("report", "RUN", "Write a report on a run, as one HTML file.")
def report(request: Request, reference: str) -> None:
    """Write one offline page on RUN, for the person who signs it off, to --output or report.html."""
    from rai_tracker.api.sign_off import run_report
    from rai_tracker.reporting.documents import policy_field
    from rai_tracker.reporting.terminal.runs import policy_lines

    run, output, policy = run_report(request, reference)
    document = {"run_id": run.run_id, "output": str(output)} | policy_field(policy)
    show(request, document, [f"Wrote {output} on {run.name}.", *policy_lines(policy)])


@options.command("name", "RUN CLUSTER TEXT [CLUSTER TEXT]...", "Name a run's segments.")
def name(request: Request, reference: str, *words: str) -> None:
    """Name clusters of RUN's model. `predict` then adds a `segment` column. An empty TEXT removes a name.

    A version that is already registered stays as it is: register RUN again to serve the names.
    """
    from rai_tracker.api.naming import name_segments
    from rai_tracker.comparison.references import scored
    from rai_tracker.reporting.terminal.table import aligned

    run = name_segments(request, reference, words)
    names, sizes = scored(run).segment_names, scored(run).sizes
    segments = [{"cluster": number, "name": names.get(number), "rows": rows} for number, rows in sizes.items()]
    unit = "people" if scored(run).cluster_people is None else "rows"
    table = [("", unit, "name"), *((at, rows, names.get(at, "")) for at, rows in sizes.items())]
    show(
        request,
        {"run_id": run.run_id, "segments": segments},
        [f"The segments of {run.name} ({scored(run).title}):", *aligned(table)],
    )


@options.command("predict", "RUN FILE", "Assign new rows to a run's clusters.")
def predict(request: Request, reference: str, file: str) -> None:
    """Assign each row of FILE to a cluster of RUN's model. The --output is .csv, .tsv (also .gz) or .parquet."""
    from rai_tracker.api.predicting import predict_to_file
    from rai_tracker.reporting.terminal.results import prediction_lines

    run, model, summary, output = predict_to_file(request, reference, file)
    document = {"run_id": run.run_id, "output": str(output), "agreement": model.agreement, **asdict(summary)}
    document["findings"] = [finding.model_dump() for finding in summary.findings]
    show(request, document, prediction_lines(run, model, summary, output))


@options.command("export", "RUN", "Write a run's model as one SQL query.")
def export(request: Request, reference: str) -> None:
    """Write RUN's model to --output as one SELECT, which gives the columns of --table and each row's cluster."""
    from rai_tracker.api.predicting import export_to_file

    run, model, output = export_to_file(request, reference)
    dialect, table = request.settings.export.dialect, request.settings.export.table
    document = {"run_id": run.run_id, "output": str(output), "dialect": dialect, "table": table}
    lines = [f"Wrote {run.name} ({model.algorithm}) to {output}, as a {dialect} query of the table {table}."]
    if model.needs_sensitive and not request.settings.predict.ignore_groups:
        lines.append(f"It uses {', '.join(model.needs_sensitive)} to place people; --ignore-groups does without.")
    show(request, document, lines)


@options.command("register", "RUN NAME", "Put a run's model in MLflow's model registry.")
def register(request: Request, reference: str, name: str) -> int:
    """Register RUN's model as a new version of NAME, with its scores and findings. A rejected model is refused.

    Exits with 1, and registers nothing, if RUN breaks the policy or a line of it cannot be checked.
    """
    from rai_tracker.api.sign_off import run_registration
    from rai_tracker.comparison.references import scored
    from rai_tracker.reporting.documents import policy_field
    from rai_tracker.reporting.terminal.runs import policy_lines

    run, version, policy = run_registration(request, reference, name)
    alias, uri = request.settings.registry.alias, None
    lines = [*policy_lines(policy), f"{run.name} was not registered."]
    if version is not None:
        uri = f"models:/{name}@{alias}" if alias else f"models:/{name}/{version}"
        lines = [f"Registered {run.name} ({scored(run).title}) as {name}, version {version}.", *policy_lines(policy)]
        lines += [f"! {finding.message}" for finding in scored(run).findings]
        lines.append(f"Load it as {shlex.quote(uri)} with {request.connection.assignments(with_registry=True)}")
    document = {"name": name, "version": version, "alias": alias, "model_uri": uri, "run_id": run.run_id}
    document["registry_uri"] = request.connection.registry.address
    show(request, document | policy_field(policy), lines)
    return 1 if version is None else 0


@options.command("ui", "[RUN]", "Open a run's overview in the MLflow UI.")
def ui(request: Request, reference: str = "latest") -> None:
    """Serve the MLflow UI on 127.0.0.1, and print links to the pages of RUN (default: latest).

    With a server as --tracking-uri, only print the links to it.
    """
    from rai_tracker.api.publishing import ui_links

    connection, port = request.connection, request.settings.ui.port
    with connection.environment(), ExitStack() as stack:
        from rai_tracker.tracking.server import HOST, check_port, serving

        if connection.is_server:
            _show_links(request, ui_links(request, reference, connection.address))
            return
        check_port(port)
        links = ui_links(request, reference, f"http://{HOST}:{port}")
        click.echo("Starting the MLflow UI, which takes about ten seconds. Ctrl-C stops it.", err=True)
        server = stack.enter_context(serving(connection, port))
        _show_links(request, links)
        raise TrackingError(f"The MLflow server ended with status {server.wait()}.")


def _show_links(request: Request, links: dict[str, str]) -> None:
    show(request, links, [f"{name.capitalize() + ':':13}{link}" for name, link in links.items()])


@options.command("sync", "", "Send MLflow the runs that it lacks.")
def sync(request: Request) -> None:
    """Publish each local record and page that MLflow lacks, once. Also repairs a store that was moved.

    Each run goes to the MLflow that it was meant for. With --tracking-uri, all of them go there.
    """
    from rai_tracker.api.publishing import run_sync

    synced = run_sync(request)
    where = " and ".join(synced.tracking_uris) or "MLflow"
    if synced.errors:
        raise TrackingError(
            f"{' '.join(synced.errors)} Runs published: {synced.published}; the rest stay in the store."
        )
    show(request, asdict(synced), [f"{where} is up to date. Runs published: {synced.published}."])


@options.command("config", "", "Print all settings, or write an editable copy of them.")
@click.option("--init", metavar="DIR", help="Write an editable config to this folder, for use as --config-dir.")
def config(request: Request, init: str | None) -> None:
    """Print the config that a command with the same preset and overrides would run with."""
    from rai_tracker.config.folders import write_editable_copy
    from rai_tracker.config.logged import shown_config
    from rai_tracker.reporting.documents import yaml_text

    shown = shown_config(request.settings)
    if init is None:
        show(request, shown, [yaml_text(shown).rstrip()])
        return
    files = [str(file) for file in write_editable_copy(Path(init).expanduser())]
    advice = f"Wrote {len(files)} files. Edit some, delete the rest if you like, and add: "
    advice += f"--config-dir {shlex.quote(str(Path(init).expanduser()))}"
    show(request, {"files": files}, [advice])


_DEMO_FLAGS = ("--sensitive", "sex", "--outcome", "left", "--name", "demo")


@click.command(
    "demo", short_help="Write made-up customers, and sweep them.", context_settings={"ignore_unknown_options": True}
)
@click.argument("more", nargs=-1, type=click.UNPROCESSED, metavar="[FLAGS OF SWEEP]...")
@click.pass_context
def demo(context: click.Context, more: tuple[str, ...]) -> Any:
    """Write two tables of made-up shop customers here, customers.csv and next-quarter.csv, and sweep the first."""
    from rai_tracker.data.files.demo import write_customers

    first, later = write_customers()
    arguments = [first, *_DEMO_FLAGS]
    print(f"Wrote {first} and {later}, both made up. Now: rai-tracker sweep {shlex.join(arguments)}", file=sys.stderr)
    with sweep.make_context("sweep", [*arguments, *more], parent=context.parent) as inner:
        return sweep.invoke(inner)
