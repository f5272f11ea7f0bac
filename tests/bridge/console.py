"""An Elixir process that evaluates what it is sent."""

import base64
import json
import os
import subprocess


class Console:
    def __init__(self, command, folder, env, log):
        self.log = log
        self.printed = ""
        with log.open("ab") as errors:
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                env=os.environ | env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        self.eval(":ok")

    def kill(self):
        self._process.kill()
        self._process.communicate()

    def eval(self, code):
        """The value of some Elixir, as JSON if it has that form. `printed` keeps its output."""
        self._process.stdin.write(base64.b64encode(code.encode()) + b"\n")
        self._process.stdin.flush()
        self.printed = ""
        for line in self._process.stdout:
            if line.startswith(b"reply "):
                reply = json.loads(line[6:])
                assert "error" not in reply, reply["error"]
                return reply["value"]
            self.printed += line.decode()
        raise AssertionError(self.log.read_text())
