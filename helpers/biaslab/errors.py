"""The one exception that the kit raises on purpose, and the commands that its messages name."""

import os


class LabError(Exception):
    """Something that the user can mend. The message names the cause and the fix."""

    def _render_traceback_(self) -> list[str]:
        # IPython calls this: a notebook then shows the message, without the kit's call stack.
        return [str(self)]


def typed(command: str, program: str = "biasgrade") -> str:
    """A command as this user must type it. run.py says how it was started."""
    return f"`{os.environ.get('BIASLAB_COMMAND', program)} {command}`"
