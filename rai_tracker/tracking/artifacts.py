"""A run's or a model's artifacts, moved over a network one file to a call, so that each has its own deadline."""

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
        self._is_folder = not connection.is_remote and isinstance(repository, LocalArtifactRepository)

    def paths(self, folder: str | None = None) -> list[str]:
        return [entry.path for entry in self._repository.list_artifacts(folder)]

    def upload(self, folder: Path) -> None:
        if self._is_folder:
            self._repository.log_artifacts(str(folder))
            return
        for file in sorted(path for path in folder.rglob("*") if path.is_file()):
            parent = "/".join(file.relative_to(folder).parts[:-1])
            self._repository.log_artifact(str(file), parent or None)

    def download(self, path: str, folder: Path) -> Path:
        file = folder / Path(path).name
        # `download_artifacts` works in a thread pool, which a server that never finishes would keep from exiting.
        self._repository._download_file(path, str(file))
        return file
