"""An mls prompt on a pseudo-terminal, and the memory that Linux counts for it."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path
from typing import Self

READY = b"mls> "
PATIENCE_SECONDS = 5


class Prompt:
    def __init__(self, command: list[str], folder: Path) -> None:
        self.terminal, far_end = pty.openpty()
        environment = os.environ | {"TERM": "dumb", "XDG_DATA_HOME": str(folder)}
        self.child = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=far_end, stdout=far_end, stderr=far_end
        )
        os.close(far_end)
        self.process = Path("/proc", str(self.child.pid))

    def __enter__(self) -> Self:
        self._answer()
        return self

    def __exit__(self, *_: object) -> None:
        self.child.kill()
        self.child.wait()
        os.close(self.terminal)

    def enter(self, lines: str) -> str:
        """Types each line, and gives all that was printed."""
        answers = []
        for line in lines.splitlines():
            os.write(self.terminal, f"{line}\n".encode())
            answers.append(self._answer())
        return "".join(answers)

    def megabytes(self, figure: str = "VmRSS") -> float:
        status = (self.process / "status").read_text()
        return int(re.findall(rf"{figure}:\s*(\d+)", status)[0]) / 1024

    def peak_of(self, line: str) -> float:
        (self.process / "clear_refs").write_text("5")
        self.enter(line)
        return self.megabytes("VmHWM")

    def _answer(self) -> str:
        printed = b""
        while not printed.endswith(READY):
            if not select.select([self.terminal], [], [], PATIENCE_SECONDS)[0]:
                raise TimeoutError
            printed += os.read(self.terminal, 1 << 16)
        return printed.decode(errors="replace")
