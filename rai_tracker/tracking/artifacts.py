"""A run's or a model's artifacts, moved over a network one file to a call, so that each has its own deadline."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

from rai_tracker.tracking.calls import Guarded
from rai_tracker.tracking.connection import Connection


class Artifacts:
    """Use it within `connection.calling()`."""

    def __init__(self, connection: Connection, location: str) -> None:
        repository = get_artifact_repository(location, tracking_uri=connection.uri)
        self._repository = Guarded(repository, connection.is_remote)
        self._own_folder = Path(repository.artifact_dir) if isinstance(repository, LocalArtifactRepository) else None

    def paths(self, folder: str | None = None) -> list[str]:
        return [entry.path for entry in self._repository.list_artifacts(folder)]

    @contextmanager
    def adding(self) -> Iterator[Path]:
        """A folder to write new artifacts into."""
        if self._own_folder is not None:
            self._own_folder.mkdir(parents=True, exist_ok=True)
            yield self._own_folder
            return
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
            for file in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
                self._repository.log_artifact(str(file), "/".join(file.relative_to(folder).parts[:-1]) or None)

    def download(self, path: str, folder: Path) -> Path:
        file = folder / Path(path).name
        # `download_artifacts` works in a thread pool, which a server that never finishes would keep from exiting.
        self._repository._download_file(path, str(file))
        return file
