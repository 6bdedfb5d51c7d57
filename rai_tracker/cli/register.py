import shlex

from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("register", "RUN NAME", "Put a run's model in MLflow's model registry.")
def command(request: Request, reference: str, name: str) -> None:
    """Register RUN's model as a new version of NAME, with its scores and findings. A rejected model is refused."""
    from rai_tracker.api.models import load_model
    from rai_tracker.api.publishing import published
    from rai_tracker.comparison.references import model_run, scored
    from rai_tracker.errors import RunError

    alias = request.settings.registry.alias
    with request.connection.environment():
        from rai_tracker.tracking.registry import check_names, register

        check_names(name, alias)
        request.connection.registry.check_uri()
        run = model_run(request.catalog, request.run(reference))
        evaluation = scored(run)
        if evaluation.status != "ok":
            faults = "; ".join(violation.message for violation in evaluation.violations) or evaluation.error
            raise RunError(f"{run.name} is {evaluation.status} ({faults}), so it cannot be registered.")
        files = load_model(request, run).to_files()
        run = published(request, run)
        version = register(request.connection, run, files, name, alias)
    uri = f"models:/{name}@{alias}" if alias else f"models:/{name}/{version}"
    document = {"name": name, "version": version, "alias": alias, "model_uri": uri, "run_id": run.run_id}
    document["registry_uri"] = request.connection.registry.address
    lines = [f"Registered {run.name} ({evaluation.title}) as {name}, version {version}."]
    lines += [f"! {finding.message}" for finding in evaluation.findings]
    lines.append(f"Load it as {shlex.quote(uri)} with {request.connection.assignments(with_registry=True)}")
    show(request, lambda: document, lambda: lines)
