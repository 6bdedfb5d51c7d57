import shlex

from rai_tracker.api.request import Request
from rai_tracker.cli import options
from rai_tracker.cli.output import show


@options.command("register", "RUN NAME", "Put a run's model in MLflow's model registry.")
def command(request: Request, reference: str, name: str) -> int:
    """Register RUN's model as a new version of NAME, with its scores and findings. A rejected model is refused.

    Exits with 1, and registers nothing, if RUN breaks the policy or a line of it cannot be checked.
    """
    from rai_tracker.api.registering import run_registration
    from rai_tracker.comparison.references import scored
    from rai_tracker.reporting.documents import policy_field
    from rai_tracker.reporting.terminal.policy import policy_lines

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
    show(request, lambda: document | policy_field(policy), lambda: lines)
    return 1 if version is None else 0
