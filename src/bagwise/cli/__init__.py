"""The command line. A command imports what it needs only when it runs, so that ``--help`` is quick."""

from __future__ import annotations

import atexit
import gc
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import bagwise
from bagwise.cli import demo, evaluate, fit, info, predict, reproduce
from bagwise.core.errors import InputError

USER_MISTAKE, INTERRUPTED = 2, 130

# Help in Rich's boxes would take twice as long to appear.
app = typer.Typer(
    add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
)
for command in (demo.demo, info.info, fit.fit, predict.predict, evaluate.evaluate, reproduce.reproduce):
    app.command()(command)


# Typer's own --help flag would import Pydantic before every command's help.
@app.callback(invoke_without_command=True, add_help_option=False)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", description="Show the version.")] = False,
    help_wanted: Annotated[bool, typer.Option("--help", "-h", description="Show this message.")] = False,
) -> None:
    """Learn when labels sit on groups of rows, called bags. Start with `bagwise demo`."""
    if version:
        print(f"bagwise {bagwise.__version__}")
        raise typer.Exit
    if help_wanted or context.invoked_subcommand is None:
        print(context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake is one sentence on standard error."""
    if arguments is None:  # the process is ours, and searching the libraries for garbage wastes half a second
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    try:
        return typer.main.get_command(app).main(arguments, "bagwise", standalone_mode=False) or 0
    except typer.TyperException as error:
        mistake = error.format_message()
    except (InputError, ImportError) as error:  # the latter says which extra to install
        mistake = str(error)
    except OSError as error:
        mistake = f"Cannot use {error.filename}: {error.strerror}." if error.filename else str(error)
    except SystemError as error:  # what Ctrl-C becomes when it reaches compiled code
        cause: BaseException = error
        while cause.__cause__ is not None:
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            return INTERRUPTED
        raise
    except MemoryError:
        mistake = "There is not enough memory for this data; try a sample of the bags, or a linear method."
    print("Error:", "".join(c if c.isprintable() else " " for c in mistake), file=sys.stderr)
    return USER_MISTAKE
