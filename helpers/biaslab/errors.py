"""The one exception that the kit raises on purpose."""


class LabError(Exception):
    """Something that the user can mend. The message names the cause and the fix."""

    def _render_traceback_(self) -> list[str]:
        # IPython calls this: a notebook then shows the message, without the kit's call stack.
        return [str(self)]
