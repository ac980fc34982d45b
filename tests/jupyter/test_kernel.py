"""The kernel, as the real Jupyter client and nbconvert meet it.

Usage: python tests/jupyter/test_kernel.py PATH_OF_MLS [unittest's options]
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zmq
from jupyter_client.manager import start_new_kernel
from jupyter_client.session import Session

PATIENCE = 60
ENDLESS = 'print("started")\nwhile true { }'

Json = dict[str, Any]


@dataclass
class Cell:
    """The reply to a cell, and each output's message type and content."""

    reply: Json
    outputs: list[tuple[str, Json]]

    @property
    def kinds(self) -> list[str]:
        return [kind for kind, _ in self.outputs]

    @property
    def value(self) -> Json:
        data: Json = dict(self.outputs)["execute_result"]["data"]
        return data


class KernelTest(unittest.TestCase):
    def setUp(self) -> None:
        self.manager, self.client = start_new_kernel(kernel_name="mls", startup_timeout=PATIENCE)
        self.addCleanup(self.client.stop_channels)
        self.addCleanup(self.manager.shutdown_kernel, now=True)

    def reply(self, request: str) -> Json:
        while True:
            message = self.client.get_shell_msg(timeout=PATIENCE)
            if message["parent_header"]["msg_id"] == request:
                content: Json = message["content"]
                return content

    def outputs(self, request: str, until: str = "idle") -> list[tuple[str, Json]]:
        outputs: list[tuple[str, Json]] = []
        while True:
            message = self.client.get_iopub_msg(timeout=PATIENCE)
            if message["parent_header"]["msg_id"] != request:
                continue
            kind, content = message["msg_type"], message["content"]
            if kind not in ("status", "execute_input"):
                outputs.append((kind, content))
            if until in (kind, content.get("execution_state")):
                return outputs

    def finish(self, request: str) -> Cell:
        return Cell(self.reply(request), self.outputs(request))

    def cell(self, code: str) -> Cell:
        return self.finish(self.client.execute(code))

    def start_endless_cell(self) -> str:
        """Returns once its first line is printed, which shows that output is streamed."""
        request: str = self.client.execute(ENDLESS)
        self.outputs(request, until="stream")
        return request

    def test_variables_last_and_outputs_keep_their_order(self) -> None:
        self.assertEqual(self.cell("매출 = 21").outputs, [])
        cell = self.cell('print("가")\ntable({a: [1]})\nprint("b")\n매출 * 2')
        self.assertEqual(cell.kinds, ["stream", "display_data", "stream", "execute_result"])
        self.assertEqual(cell.outputs[0][1]["text"], "가\n")
        self.assertEqual(cell.value, {"text/plain": "42"})
        self.assertEqual(cell.reply["execution_count"], 2)

    def test_tables_and_charts_are_rich(self) -> None:
        table = self.cell('table({name: ["<b>"]})').value
        self.assertIn("<td>&lt;b&gt;</td>", table["text/html"])
        self.assertIn("<b>", table["text/plain"])
        chart = self.cell('scatter([1, 2], [3, 4], title = "기온")').value
        self.assertIn("기온", chart["image/svg+xml"])
        self.assertIn("기온", chart["text/plain"])

    def test_many_lines_arrive_whole_in_few_messages(self) -> None:
        outputs = self.cell("for i in range(20000) { print(i) }").outputs
        printed = "".join(content["text"] for _, content in outputs)
        self.assertEqual(printed, "".join(f"{i}\n" for i in range(20000)))
        self.assertLess(len(outputs), 2000)

    def test_a_silent_cell_shows_nothing_but_answers_expressions(self) -> None:
        request = self.client.execute("x = 2; x", silent=True, user_expressions={"y": "x + 1"})
        cell = self.finish(request)
        self.assertEqual((cell.outputs, cell.reply["execution_count"]), ([], 0))
        self.assertEqual(cell.reply["user_expressions"]["y"]["data"], {"text/plain": "3"})

    def test_an_error_has_its_line_and_hint(self) -> None:
        cell = self.cell("meann([1])")
        self.assertEqual((cell.reply["status"], cell.kinds), ("error", ["error"]))
        for words in ("<cell 1>", "did you mean `mean`?"):
            self.assertIn(words, "\n".join(cell.reply["traceback"]))

    def test_an_interrupt_keeps_variables_and_drops_waiting_cells(self) -> None:
        self.cell("x = 1")
        running, waiting = self.start_endless_cell(), self.client.execute("x = 2")
        self.manager.interrupt_kernel()
        self.assertEqual(self.reply(running)["ename"], "Interrupted")
        self.assertEqual(self.reply(waiting)["status"], "aborted")
        self.assertEqual(self.cell("x").value["text/plain"], "1")

    @unittest.skipIf(os.name == "nt", "Windows has no signals")
    def test_a_signal_interrupts_too(self) -> None:
        running = self.start_endless_cell()
        self.manager.signal_kernel(signal.SIGINT)
        self.assertEqual(self.reply(running)["ename"], "Interrupted")

    def test_the_heart_beats_during_long_work(self) -> None:
        self.start_endless_cell()
        with self.manager.connect_hb() as heart:
            heart.send(b"ping")
            self.assertTrue(heart.poll(1000 * PATIENCE))
            self.assertEqual(heart.recv(), b"ping")

    def test_completion_counts_code_points(self) -> None:
        self.cell("표 = table({매출액: [1]})")
        reply = self.reply(self.client.complete('print("😀", 표.매) + 1', cursor_pos=14))
        self.assertEqual(reply["matches"], ["매출액"])
        self.assertEqual((reply["cursor_start"], reply["cursor_end"]), (13, 14))

    def test_help_is_about_the_name_or_the_call_at_the_cursor(self) -> None:
        for code, cursor in [('"😀"; svm(t)', 6), ("svm(t, ", 7)]:
            reply = self.reply(self.client.inspect(code, cursor))
            self.assertIn("support vector", reply["data"]["text/plain"])
        self.assertFalse(self.reply(self.client.inspect("nothing_known"))["found"])
        self.assertIn("support vector", self.cell("?svm").outputs[0][1]["data"]["text/html"])

    def test_it_knows_when_input_is_complete(self) -> None:
        for code, status in [("1 + 1", "complete"), ("f(1,", "incomplete"), ("1 1", "invalid")]:
            self.assertEqual(self.reply(self.client.is_complete(code))["status"], status)

    def test_wrongly_signed_and_repeated_messages_are_not_run(self) -> None:
        self.cell("runs = 0")
        signed, forged = (
            session.serialize(session.msg("execute_request", {"code": "runs += 1"}))
            for session in (self.client.session, Session(key=b"another key"))
        )
        shell: zmq.Socket[bytes] = self.client.shell_channel.socket
        for frames in (forged, [b"no delimiter"], signed, signed):
            shell.send_multipart(frames)
        self.assertEqual(self.cell("runs").value["text/plain"], "1")

    def test_a_restart_forgets_variables(self) -> None:
        self.cell("x = 1")
        self.manager.restart_kernel()
        self.client.wait_for_ready(timeout=PATIENCE)
        self.assertEqual(self.cell("x").reply["status"], "error")

    def test_shutdown_ends_a_busy_kernel(self) -> None:
        self.start_endless_cell()
        self.client.shutdown()
        self.assertEqual(self.client.get_control_msg(timeout=PATIENCE)["content"]["status"], "ok")
        provisioner: Any = self.manager.provisioner
        self.assertEqual(provisioner.process.wait(PATIENCE), 0)


class NbconvertTest(unittest.TestCase):
    def test_a_notebook_is_executed_into_a_page(self) -> None:
        sources = ['iris = dataset("iris")', "lda(iris, species ~ .)", "line([1, 2], [3, 4])"]
        blank: Json = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        notebook = {
            "cells": [blank | {"source": source} for source in sources],
            "metadata": {"kernelspec": {"name": "mls", "display_name": "mls"}},
            "nbformat": 4,
            "nbformat_minor": 4,
        }
        Path("study.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
        command = [sys.executable, "-m", "nbconvert", "--execute", "--to", "html", "study.ipynb"]
        subprocess.run(command, check=True, timeout=5 * PATIENCE)
        page = Path("study.html").read_text(encoding="utf-8")
        for part in ("<td>setosa</td>", "image/svg+xml"):
            self.assertIn(part, page)


def main() -> int:
    binary, origin = Path(sys.argv[1]).resolve(), Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["JUPYTER_DATA_DIR"] = os.environ["JUPYTER_PATH"] = folder
        subprocess.run([binary, "kernel", "install"], check=True)
        outcome = unittest.main(argv=[sys.argv[0], *sys.argv[2:]], exit=False).result
        os.chdir(origin)
    return int(not outcome.wasSuccessful())


if __name__ == "__main__":
    sys.exit(main())
