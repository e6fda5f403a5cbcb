"""What the `biaslab` and `biasgrade` commands share."""

import argparse
import io
import sys

from biaslab.errors import LabError


def run_command(parser: argparse.ArgumentParser, argv: list[str] | None) -> int:
    """Run the chosen subcommand. A fault that the user can mend is one message, with no traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A name in another script must not end a run on a Windows console.
            stream.reconfigure(errors="backslashreplace")
    args = parser.parse_args(argv)
    try:
        args.run(args)
    except LabError as error:
        print(error, file=sys.stderr)
        return 1
    except OSError as error:
        print(f"{error}. Check the path, and close the file if another program has it open.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. Run the same command to go on.", file=sys.stderr)
        return 130
    return 0
