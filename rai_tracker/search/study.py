"""The sweep's Optuna study: a copy of the records, for Optuna's own analysis tools and dashboard."""

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import optuna
import sqlalchemy
from alembic.script import ScriptDirectory
from optuna.storages import RDBStorage
from optuna.storages._rdb.models import TrialParamModel
from optuna.trial import FrozenTrial, TrialState

from rai_tracker.errors import StoreError, cause_of, without_secrets
from rai_tracker.search.points import Point
from rai_tracker.search.proposer import Proposer
from rai_tracker.store.databases import ensure_database, sqlite_url
from rai_tracker.store.runs import Sweep, Trial

logger = logging.getLogger(__name__)
_SCHEMA_LOCK = 0x524149


class _Storage(RDBStorage):
    """A mirror only adds whole trials. Optuna would look the trial up for each of their attributes and parameters."""

    def _set_trial_param_without_commit(  # type: ignore[override]
        self, session: Any, trial_id: int, name: str, value: float, distribution: Any
    ) -> None:
        text = optuna.distributions.distribution_to_json(distribution)
        session.add(TrialParamModel(trial_id=trial_id, param_name=name, param_value=value, distribution_json=text))

    def _set_trial_attr_without_commit(self, session: Any, model_cls: Any, trial_id: int, key: str, value: Any) -> None:
        session.add(model_cls(trial_id=trial_id, key=key, value_json=json.dumps(value)))


def open_storage(root: Path, url: str | None) -> RDBStorage:
    """The store's own database, kept up to date, or a shared one, which is never upgraded."""
    own = root / "optuna.db"
    revisions = [
        script.revision
        for script in ScriptDirectory(Path(optuna.__file__).parent / "storages/_rdb/alembic").walk_revisions()
    ]
    if url is None or url == sqlite_url(own):
        ensure_database(own, "Optuna", revisions, _migrate)
        url = sqlite_url(own)
    url = url.replace("postgres://", "postgresql://", 1)
    timeouts = {"sqlite": {"timeout": 60}, "postgresql": {"connect_timeout": 5}}
    try:
        arguments = {"connect_args": timeouts.get(sqlalchemy.make_url(url).get_backend_name(), {})}
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, **arguments)
        with engine.connect() as connection:
            if engine.name == "postgresql":  # Two sweeps may find the database empty at once.
                connection.execute(sqlalchemy.select(sqlalchemy.func.pg_advisory_lock(_SCHEMA_LOCK)))
            _refuse_other_schema(connection, revisions, without_secrets(url))
            return _Storage(url, engine_kwargs={**arguments, "pool_pre_ping": True})
    except ImportError as error:
        raise StoreError(
            f"--storage needs a database driver ({error}). For PostgreSQL, run in the project's folder: "
            "pip install '.[postgres]'"
        ) from None
    except (sqlalchemy.exc.SQLAlchemyError, optuna.exceptions.OptunaError, ValueError) as error:
        raise StoreError(f"Optuna's storage {without_secrets(url)} cannot be opened: {cause_of(error)}") from None


def _refuse_other_schema(connection: Any, revisions: Sequence[str], address: str) -> None:
    tables = sqlalchemy.inspect(connection).get_table_names()
    if "alembic_version" not in tables:
        return
    if "studies" not in tables:
        raise StoreError(
            f"{address} holds another program's tables, such as MLflow's, which Optuna cannot share a schema with. "
            "Give Optuna its own database, or a schema of its own: ?options=-csearch_path%3Doptuna"
        )
    found = connection.scalar(sqlalchemy.text("SELECT version_num FROM alembic_version"))
    if found not in (revisions[0], None):
        fix = "Its owner can back it up and run `optuna storage upgrade`" if found in revisions else "Upgrade Optuna"
        raise StoreError(
            f"{address} has Optuna schema {found}, but the installed Optuna needs {revisions[0]}. "
            f"A shared database is never upgraded from here. {fix}."
        )


def _migrate(url: str) -> None:
    file = Path(str(sqlalchemy.make_url(url).database))
    existed = file.exists()
    storage = RDBStorage(url, skip_compatibility_check=True, skip_table_creation=existed)
    if existed:
        storage.upgrade()
    storage.engine.dispose()


def check_study_name(storage: RDBStorage, sweep: Sweep) -> None:
    try:
        study = optuna.load_study(study_name=sweep.name, storage=storage)
    except KeyError:
        return
    if (owner := study.user_attrs.get("rai.key")) != sweep.key and (owner is not None or study.trials):
        raise StoreError(
            f"Optuna's storage already has a study {sweep.name!r} that belongs to another sweep. "
            "Continue that sweep from its own --store, or choose another --name."
        )


class StudyMirror:
    def __init__(self, storage: RDBStorage, sweep: Sweep, proposer: Proposer) -> None:
        self._proposer, directions = proposer, proposer.directions
        study = optuna.create_study(storage=storage, study_name=sweep.name, directions=directions, load_if_exists=True)
        check_study_name(storage, sweep)
        study.set_user_attr("rai.key", sweep.key)
        self._study: optuna.Study | None = study
        self._copied = {trial.user_attrs.get("rai.trial") for trial in study.get_trials(deepcopy=False)}

    def catch_up(self, trials: Mapping[int, Trial], *, past_gaps: bool = False) -> None:
        """Copy new trials in order, so that Optuna numbers them as we do."""
        for number in sorted(trials.keys() - self._copied):
            if self._study is None or not (past_gaps or number == 0 or number - 1 in self._copied):
                return
            try:
                self._study.add_trial(_frozen(trials[number], self._proposer))
            except (sqlalchemy.exc.SQLAlchemyError, optuna.exceptions.OptunaError) as error:
                logger.warning(
                    "Optuna's storage failed (%s). The sweep goes on from its records; run it again to fill the study.",
                    cause_of(error.__cause__ or error),
                )
                self._study = None
            else:
                self._copied.add(number)


def point_of(trial: Trial) -> Point:
    return Point(trial.evaluation.algorithm, trial.proposal)


def _frozen(trial: Trial, proposer: Proposer) -> FrozenTrial:
    evaluation = trial.first_measuring
    failed, constraints = evaluation.status == "failed", proposer.constraints(evaluation)
    return optuna.trial.create_trial(
        state=TrialState.FAIL if failed else TrialState.COMPLETE,
        values=None if failed else proposer.objective.values(evaluation),
        params=proposer.space.params(point_of(trial)),
        distributions=proposer.space.distributions(evaluation.algorithm),
        constraints=constraints,
        system_attrs={"constraints": [max(constraints.values())]},  # optuna-dashboard reads only this older form.
        user_attrs={"rai.trial": evaluation.number, "rai.status": evaluation.status, "rai.params": evaluation.params},
    )
