"""What a contestant is handed: a folder of data, and the numbers that say how much to do."""

from dataclasses import dataclass, field
from pathlib import Path

BENCHES = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Job:
    name: str
    folder: Path
    sizes: dict[str, int]
    repeats: int
    threads: int
    # For the wide suite: code that prepares, followed by the code of each row.
    code: list[str] = field(default_factory=list)

    def __getitem__(self, size: str) -> int:
        return self.sizes[size]

    def files(self, suffix: str) -> list[Path]:
        return sorted(self.folder.glob(f"*{suffix}"))
